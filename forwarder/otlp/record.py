"""What decoding yields, whichever way a request was encoded, and the limits on a request."""

import math
from typing import Any, Literal

import orjson
from xxhash import xxh3_128_hexdigest

from forwarder.fields import to_json
from forwarder.text import as_text
from forwarder.units import KIB, MIB, format_size

Signal = Literal["logs", "metrics"]

MAX_BYTES = 64 * MIB
MAX_RECORDS = 250_000  # In a request; also the most attributes or items in one record, array or map.
MAX_VALUES = 4_000_000  # Attributes and items in a request; three times what 64 MiB of real records has.
MAX_DEPTH = 64
MAX_SHARED_BYTES = 256 * KIB  # Of what many events repeat: a resource with its scope, or a metric's description.

# An OTLP message as a dict under the field names of the .proto files, less the fields that have their default.
# Attributes are dicts and an AnyValue is a Python value.
Plain = dict[str, Any]


class Budget:
    """The values in one request. A value can be two bytes long, so the limit on bytes does not bound the work."""

    spent = 0

    def spend(self, values: int) -> None:
        self.spent += values
        if self.spent > MAX_VALUES:
            raise TooLarge(f"more than {MAX_VALUES:,} values in a request: send smaller batches")


class Origin:
    """The resource and scope that records share. It is compared by identity, which makes it a cheap cache key."""

    __slots__ = ("cost", "digest", "outline", "resource", "scope", "size")

    def __init__(self, resource: Plain, scope: Plain, values_read: int = 0) -> None:
        self.resource: dict[str, Any] = resource.get("attributes", {})
        self.scope = scope
        text = shared_text([self.resource, scope])
        self.size, self.digest, self.cost = len(text), xxh3_128_hexdigest(text), repeat_cost(text, values_read)
        # What many origins have in common, in a form that is quick to hash: service, scope and the resource's keys.
        self.outline = to_json(
            [as_text(self.resource.get("service.name") or ""), scope.get("name", ""), *self.resource]
        )


# A log record or metric point. It is a plain tuple because `zip` makes those several times faster than a class:
# (origin, time in nanoseconds or 0, name, severity number, attribute keys, attributes, body, further event fields)
Record = tuple[Origin, int, str, int, tuple[str, ...], dict[str, Any], Any, dict[str, Any] | None]


class Undecodable(ValueError):
    """The body is not an OTLP request."""


class TooLarge(ValueError):
    """The request is past a limit."""


def check_count(count: int) -> None:
    if count > MAX_RECORDS:
        raise TooLarge(f"more than {MAX_RECORDS:,} records in a request, or items in a record: send smaller batches")


def check_shared(size: int) -> None:
    if size > MAX_SHARED_BYTES:
        raise TooLarge(f"a resource, scope or metric description is over {format_size(MAX_SHARED_BYTES)}")


def shared_text(value: object) -> bytes:
    text = orjson.dumps(value, default=repr, option=orjson.OPT_SORT_KEYS)
    check_shared(len(text))
    return text


def repeat_cost(text: bytes, values_read: int = 0) -> int:
    """What each event that repeats this takes from the budget: nothing, unless it is unusually large."""
    return max(0, max(values_read, text.count(b",")) + len(text) // 64 - 128)


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise Undecodable(f"a value is nested more than {MAX_DEPTH} levels deep")


def finite(number: float) -> float | str:
    """JSON has no NaN or infinity, so they become the words that OTLP/JSON uses."""
    if math.isfinite(number):
        return number
    return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"
