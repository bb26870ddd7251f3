"""Testing events against rules. It does no I/O: a match goes to the store with its event."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from xxhash import xxh3_128_hexdigest

from forwarder.conditions import NEVER, Condition, Entry, Shape
from forwarder.events.content import shown
from forwarder.fields import ALERT, OWN, Event, as_number, getter, to_json
from forwarder.memo import Memo
from forwarder.rules.index import Index
from forwarder.rules.model import PLACEHOLDER, Rule
from forwarder.text import as_text, clip
from forwarder.units import SECOND, parse_time

Role = Literal["match", "after", "unless"]
MAX_SHOWN = 300  # Characters of one value in an alert.
UNIT = 1_000_000  # Weights are whole millionths, so that sums are exact in any order.


@dataclass(slots=True)
class Match:
    """An event that met one of a rule's conditions, cut down to what detection needs. It holds no content."""

    rule: str  # The version of the rule's terms.
    role: Role
    time: int
    number: int  # The event's place in its batch and, once stored, in the log.
    event_id: str
    pairs: dict[str, str]  # For `after` and `unless`, a key for its `same` values, if it has them all.
    key: str = ""  # For the rule and the group.
    group: dict[str, Any] = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=dict)  # For the message.
    user: str | None = None
    conversation: str | None = None
    item: str = ""  # What `distinct` counts.
    weight: int = UNIT
    partner: tuple[str, int] | None = None  # The id and number of the event that it came `after`.


def key_of(*parts: object) -> str:
    return xxh3_128_hexdigest(to_json(parts))


class Watcher:
    """One of a rule's conditions, and how to make a match of an event that meets it."""

    def __init__(self, rule: Rule, role: Role) -> None:
        self.rule, self.role = rule, role
        self.condition: Condition = rule.match if role == "match" else getattr(rule, role).match
        self.exception = rule.except_ if role == "match" else NEVER
        self._version = rule.terms.version
        self._same = {
            stage: (partner.same, [getter(key) for key in partner.same])
            for stage, partner in [("after", rule.after), ("unless", rule.unless)]
            if partner and role in ("match", stage)
        }
        self._group = [(key, getter(key)) for key in sorted(set(rule.group_by))]
        self._shown_group = [(key, getter(key)) for key in rule.group_by]
        self._message = [(key, getter(key)) for key in PLACEHOLDER.findall(rule.message)]

    def make(self, event: Event, number: int) -> Match:
        pairs = {}
        for stage, (keys, getters) in self._same.items():
            if None not in (values := [_identity(get(event)) for get in getters]):
                pairs[stage] = key_of(self.rule.id, stage, keys, values)
        match = Match(self._version, self.role, parse_time(event["time"]), number, clip(event["id"], MAX_SHOWN), pairs)
        if self.role == "match":
            match.key = key_of(self.rule.id, [(key, _identity(get(event))) for key, get in self._group])
            match.group = {key: _brief(shown(get, event)) for key, get in self._shown_group}
            match.values = {key: _in_words(v) for key, get in self._message if (v := shown(get, event)) is not None}
            match.user, match.conversation = _brief(event.get("user")), _brief(event.get("conversation"))
            if self.rule.threshold:
                self._weigh(match, event, self.rule.threshold.distinct, self.rule.threshold.sum)
        return match

    @staticmethod
    def _weigh(match: Match, event: Event, distinct: str | None, summed: str | None) -> None:
        if distinct:
            value = _identity(getter(distinct)(event))
            match.item, match.weight = ("", 0) if value is None else (key_of(value)[:16], UNIT)
        elif summed:
            # A running total would be counted again with every point.
            is_delta = "metric" not in event or event["metric"].get("temporality") == "delta"
            amount = as_number(getter(summed)(event)) if is_delta else None
            match.weight = round(min(max(amount or 0, 0), 1e12) * UNIT)


def _identity(value: Any) -> str | None:
    return None if value is None else as_text(value)


def _brief(value: Any) -> Any:
    return value if isinstance(value, int | float | None) else clip(as_text(value), MAX_SHOWN)


def _in_words(value: Any) -> str:
    return clip(", ".join(map(as_text, value)) if isinstance(value, list) else as_text(value), MAX_SHOWN)


def watchers(rule: Rule) -> list[Watcher]:
    roles: list[Role] = ["match", "after", "unless"]
    return [Watcher(rule, role) for role in roles if getattr(rule, role)]


def visible(condition: Condition, shape: Shape) -> Condition:
    """What is left of a condition for this shape. Forwarder's own events are seen only where they are named."""
    if shape.event.startswith(OWN):
        named = (entries for entries in condition.alternatives if any(map(_names_own_events, entries)))
        condition = NEVER if shape.event == ALERT else Condition(tuple(named))
    return condition.narrowed_to(shape)


def _names_own_events(entry: Entry) -> bool:
    return entry.key == "event" and "forwarder" in f"{entry.spec} {entry.exact_values}" and not entry.holds(None)


@dataclass(slots=True)
class _Candidates:
    """The watchers that events of one shape can matter to."""

    index: Index[Watcher] | None
    pulses: list[Watcher]  # `silent_for` rules that the shape alone decides, group and all.


class Matcher:
    def __init__(
        self, rules: Iterable[Rule], on_error: Callable[[Rule, Exception], None], *, live: bool = True
    ) -> None:
        """When `live`, silence is timed on the receiver's clock, so one sign of life a second is enough."""
        self._watchers = [watcher for rule in rules if rule.enabled for watcher in watchers(rule)]
        conditions = [part for watcher in self._watchers for part in (watcher.condition, watcher.exception)]
        keys = frozenset(entry.key for condition in conditions for entry in condition.entries())
        self._on_error, self._live = on_error, live
        self._pulsed: tuple[int, set[Shape]] = (0, set())  # The shapes seen in this second.
        # Senders can make any number of shapes, but few that differ in keys that a rule reads.
        distinct = Memo(self._candidates_for, lambda shape: 1000 + len(shape.event + shape.agent))
        self._candidates = Memo[Shape, _Candidates](
            lambda shape: distinct[shape._replace(fields=shape.fields & keys)], lambda shape: len(str(shape))
        )

    def _candidates_for(self, shape: Shape) -> _Candidates:
        conditions, pulses = [], []
        for watcher in self._watchers:
            condition, rule = visible(watcher.condition, shape), watcher.rule
            decided = () in condition.alternatives and not watcher.exception.narrowed_to(shape).alternatives
            if self._live and rule.silent_for and decided and set(rule.group_by) <= {"agent", "event"}:
                pulses.append(watcher)
            elif condition.alternatives:
                conditions.append((watcher, condition))
        return _Candidates(Index(conditions, self._failed) if conditions else None, pulses)

    def match(self, events: list[Event], shapes: list[Shape], received: int = 0) -> list[Match]:
        met: list[tuple[Watcher, int]] = []
        candidates = self._candidates
        for number, shape in enumerate(shapes):
            if (index := candidates[shape].index) and (found := index.matching(events[number])):
                met += [(watcher, number) for watcher in found]

        if self._pulsed[0] != received // SECOND:
            self._pulsed = (received // SECOND, set())
        pulsed = self._pulsed[1]
        for shape in set(shapes) - pulsed:
            pulsed.add(shape)
            met += [(watcher, shapes.index(shape)) for watcher in candidates[shape].pulses]

        matches = []
        for watcher, number in met:
            try:
                if not watcher.exception.holds(events[number]):
                    matches.append(watcher.make(events[number], number))
            except Exception as error:
                self._failed(watcher, error)
        return matches

    def _failed(self, watcher: Watcher, error: Exception) -> None:
        self._on_error(watcher.rule, error)
