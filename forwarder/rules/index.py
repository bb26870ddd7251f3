"""Finding which of many conditions hold for an event, without testing each."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

from forwarder.conditions import Condition, Entry
from forwarder.fields import Event, as_number, getter, is_path
from forwarder.yamlfile import as_list

T = TypeVar("T")


class Index(Generic[T]):
    """Each alternative is filed under a field that it needs: by the words it may equal, or else as merely present."""

    def __init__(self, conditions: Iterable[tuple[T, Condition]], on_error: Callable[[T, Exception], None]) -> None:
        self._on_error = on_error
        self._unfiled: list[tuple[T, Condition]] = []
        by_word: dict[str, dict[str, list[tuple[T, Condition]]]] = defaultdict(lambda: defaultdict(list))
        if_present: dict[str, list[tuple[T, Condition]]] = defaultdict(list)
        for owner, condition in conditions:
            for entries in condition.alternatives:
                filed = (owner, Condition((entries,)))
                needed = [entry for entry in entries if not is_path(entry.key) and not entry.holds(None)]
                if wordy := next(filter(_words, needed), None):
                    for word in _words(wordy):
                        by_word[wordy.key][word].append(filed)
                elif needed:
                    if_present[needed[0].key].append(filed)
                else:
                    self._unfiled.append(filed)
        self._fields = [(getter(key), dict(by_word[key]), if_present[key]) for key in {**by_word, **if_present}]

    def matching(self, event: Event) -> list[T]:
        candidates = self._unfiled
        for get, by_word, if_present in self._fields:
            value = get(event)
            if value is None:
                continue
            if if_present:
                candidates = candidates + if_present
            if type(value) is list:
                candidates = candidates + [filed for listed in by_word.values() for filed in listed]
            elif type(value) is str and value in by_word:
                candidates = candidates + by_word[value]
        found: list[T] = []
        for owner, condition in candidates:
            try:
                if condition.holds(event) and owner not in found:
                    found.append(owner)
            except Exception as error:
                self._on_error(owner, error)
        return found


def _words(entry: Entry) -> list[Any]:
    """The values that an entry tests equality with, if each can be spelt in only one way."""
    words = as_list(entry.spec)
    plain = all(isinstance(word, str) and as_number(word) is None and word not in ("true", "false") for word in words)
    return words if plain else []
