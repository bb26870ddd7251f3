"""Conditions, as rules, routes and agents' data files write them: compiled once, then tested against events."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from pydantic import Field, PlainValidator, ValidationInfo, WithJsonSchema

from forwarder import operators
from forwarder.fields import Event, Getter, getter, is_path
from forwarder.operators import Lists, Predicate
from forwarder.yamlfile import MistakeAt, Section


class Shape(NamedTuple):
    """What events have in common before their values are read. Most tests can be settled on this alone."""

    event: str
    agent: str
    fields: frozenset[str]  # Every key that such an event may have.


@dataclass(frozen=True, slots=True)
class Entry:
    """One `key: value` line of a condition."""

    key: str
    spec: Any
    get: Getter
    holds: Predicate
    exact_values: tuple[str, ...]

    def settle(self, shape: Shape) -> bool | None:
        """Whether it holds for every event of this shape, for none, or (None) depends on the event."""
        if self.key in ("event", "agent"):
            return self.holds(getattr(shape, self.key))
        return None if self.key in shape.fields or is_path(self.key) else self.holds(None)


@dataclass(frozen=True, slots=True)
class Condition:
    """Holds if all entries of any one alternative do."""

    alternatives: tuple[tuple[Entry, ...], ...]

    def holds(self, event: Event) -> bool:
        for entries in self.alternatives:
            for entry in entries:
                if not entry.holds(entry.get(event)):
                    break
            else:
                return True
        return False

    def narrowed_to(self, shape: Shape) -> "Condition":
        """What is left to test on events of this shape. It has no alternatives if none of them can match."""
        left = []
        for entries in self.alternatives:
            settled = [entry.settle(shape) for entry in entries]
            if False not in settled:
                left.append(tuple(entry for entry, outcome in zip(entries, settled) if outcome is None))
        return Condition(tuple(left))

    def entries(self) -> Iterator[Entry]:
        return (entry for entries in self.alternatives for entry in entries)

    def __or__(self, other: "Condition") -> "Condition":
        return Condition(self.alternatives + other.alternatives)


ALWAYS = Condition(((),))
NEVER = Condition(())


def compile_condition(spec: Any, lists: Lists) -> Condition:
    alternatives = spec if isinstance(spec, list) else [spec]
    if not alternatives or not all(isinstance(entries, dict) and entries for entries in alternatives):
        raise ValueError("expected `field: value` entries, or a list of such mappings")
    return Condition(
        tuple(
            tuple(_entry(position, key, value, lists) for key, value in entries.items())
            for position, entries in enumerate(alternatives)
        )
    )


def _entry(position: int, key: str, spec: Any, lists: Lists) -> Entry:
    try:
        return Entry(key, spec, getter(key), operators.compile_value(spec, lists), operators.exact_values(spec, lists))
    except ValueError as error:
        raise MistakeAt([position, key, *getattr(error, "location", ())], str(error)) from None


def _validate(spec: Any, info: ValidationInfo) -> Condition:
    return spec if isinstance(spec, Condition) else compile_condition(spec, (info.context or {}).get("lists", {}))


_VALUE_SCHEMA = {
    "anyOf": [
        {"type": ["string", "number", "boolean", "array"]},
        {"type": "object", "properties": {name: {} for name in operators.NAMES}, "additionalProperties": False},
    ]
}
_MAPPING_SCHEMA = {"type": "object", "minProperties": 1, "additionalProperties": _VALUE_SCHEMA}

# A condition in a file. The validation context brings the `lists` that `in` refers to.
When = Annotated[
    Condition,
    PlainValidator(_validate),
    WithJsonSchema({"anyOf": [_MAPPING_SCHEMA, {"type": "array", "items": _MAPPING_SCHEMA}]}),
]


class Narrowed(Section):
    """A section that `match` and `except` apply to."""

    match: When = ALWAYS
    """Only what this condition holds for."""
    except_: When = Field(NEVER, alias="except")
    """But nothing that this condition holds for."""

    def wants(self, event: Event) -> bool:
        return self.match.holds(event) and not self.except_.holds(event)
