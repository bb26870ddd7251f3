"""Common fields: how a data file says where one sits, and reading it from an event."""

import json
import re
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any, Self

import re2
from pydantic import Field, field_validator, model_validator
from pydantic_core import from_json

from forwarder.conditions import ALWAYS, Condition, When
from forwarder.events.redact import mask_text
from forwarder.fields import COMMON, Event, Getter, as_number, attribute_getter
from forwarder.operators import pattern_set
from forwarder.text import as_text
from forwarder.yamlfile import Names, Section

_SURROGATE = re.compile(r"(?i)\\ud[89a-f][0-9a-f]{2}")


class Source(Section):
    """One place where a common field can be found. A bare attribute name is short for `{from: NAME}`."""

    when: When = ALWAYS
    from_: str | None = Field(None, alias="from")
    """An attribute, or `body`, or a metric point's `value`."""
    json_key: Names = Field([], alias="json")
    """Keys to try in the map, or JSON text, that was found. The text may be cut short."""
    pattern: str | None = None
    """An RE2 pattern whose first group is the part to keep."""
    sum: Names = []
    """Attributes to add up."""
    is_: str | None = Field(None, alias="is")
    """A constant."""

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, data: object) -> object:
        return {"from": data} if isinstance(data, str) else data

    @field_validator("pattern")
    @classmethod
    def _has_group(cls, pattern: str) -> str:
        pattern_set([pattern])
        if not re2.compile(pattern).groups:
            raise ValueError("put parentheses around the part to keep")
        return pattern

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if [bool(self.from_), bool(self.sum), bool(self.is_)].count(True) != 1:
            raise ValueError("give exactly one of `from`, `sum` and `is`")
        return self

    @property
    def is_copy(self) -> bool:
        return self.from_ is not None and not self.json_key and not self.pattern

    def may_find(self, keys: Collection[str]) -> bool:
        return bool(self.is_) or self.from_ in keys or any(key in keys for key in self.sum)

    @cached_property
    def read(self) -> Getter:
        if self.from_ is None:
            return _summing(self.sum) if self.sum else lambda _: self.is_
        key = self.from_
        get: Getter = (lambda event: event.get(key)) if key in ("body", "value") else attribute_getter(key)
        return get if self.is_copy else lambda event: self._extract(get(event))

    def _extract(self, value: Any) -> Any:
        if self.json_key:
            try:
                inner = _parse_start(value) if isinstance(value, str) else value
            except (ValueError, RecursionError):
                return None
            value = next(filter(None, map(inner.get, self.json_key)), None) if isinstance(inner, dict) else None
        if self.pattern and (text := _text(value)):
            found = re2.search(self.pattern, text)
            return found and found[1]
        return value


def _parse_start(text: str) -> Any:
    """As much of JSON text as is sound. A cut can leave half an emoji, or a note in the middle of the syntax."""
    try:
        return from_json(text, allow_partial="trailing-strings")
    except ValueError:
        text = _SURROGATE.sub("\ufffd", text)
    try:
        json.loads(text + "\0")  # It cannot parse, and says where the first fault is.
    except json.JSONDecodeError as fault:
        text = text[: fault.pos]
    return from_json(text, allow_partial="trailing-strings")


def _summing(keys: list[str]) -> Getter:
    def get(event: Event) -> Any:
        attributes, total = event["attributes"], None
        for key in keys:
            value = attributes.get(key)
            if type(value) is int or (value := as_number(value)) is not None:
                total = value if total is None else total + value
        return total

    return get


def finder(field: str, sources: list[tuple[Condition, Getter]]) -> Getter:
    """Reads a common field from the first source that applies and has a value."""
    tidy: Callable[[Any], Any] = _number if COMMON[field].numeric else _user if field == "user" else _text
    steps = [(None if () in when.alternatives else when.holds, read) for when, read in sources]

    def find(event: Event) -> Any:
        for applies, read in steps:
            if (applies is None or applies(event)) and (value := tidy(read(event))) is not None:
                return value
        return None

    return find


def _number(value: Any) -> int | float | None:
    number = value if type(value) is int else as_number(value)
    return number if number is not None and -1e18 < number < 1e18 else None


def _text(value: Any) -> str | None:
    if isinstance(value, list):  # A command, as its arguments. Only together do they show which is a password.
        return mask_text(" ".join(map(as_text, value)), set()) or None
    return None if value is None else as_text(value) or None


def _user(value: Any) -> str | None:
    text = _text(value)
    return text.lower() if text and "@" in text else text
