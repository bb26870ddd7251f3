"""OTLP/JSON messages as plain dicts, the same ones that their protobuf form gives."""

import base64
import json
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import cache, partial
from typing import Any

import orjson
from google.protobuf.descriptor import FieldDescriptor
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from forwarder.otlp.record import Plain, TooLarge, Undecodable, check_count, check_depth, finite
from forwarder.units import MIB

MAX_TOKENS = 6_000_000  # Of `{`, `[` and `,`: twice what 64 MiB of real records has. Each can take 100 bytes parsed.

_Reader = Callable[[Any], Any]
_HALF_A_PAIR = re.compile(rb"(?i)\\ud(?:[89ab]\w\w(?!\\ud[c-f])|(?<!\\ud[89ab]..\\ud)[c-f]\w\w)")
_RANGES = {
    FieldDescriptor.TYPE_FIXED64: range(2**64),
    FieldDescriptor.TYPE_UINT64: range(2**64),
    FieldDescriptor.TYPE_SFIXED64: range(-(2**63), 2**63),
    FieldDescriptor.TYPE_FIXED32: range(2**32),
    FieldDescriptor.TYPE_UINT32: range(2**32),
}


def parse(body: bytes) -> Any:
    if len(body) > MAX_TOKENS and _count_tokens(body) > MAX_TOKENS:
        raise TooLarge(f"more than {MAX_TOKENS:,} JSON values in a request: send smaller batches")
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(body)
    # A string cut in the middle of an emoji, or a bare NaN, must not cost the other records. An escaped backslash
    # is set aside meanwhile as 0xff, which UTF-8 never has.
    body = body.decode("utf-8-sig", errors="replace").encode().replace(b"\\\\", b"\xff")
    body = _HALF_A_PAIR.sub("\ufffd".encode(), body).replace(b"\xff", b"\\\\")
    try:
        return json.loads(body.decode(), parse_constant=str, parse_int=_integer)
    except ValueError as error:
        raise Undecodable(f"not JSON: {error}") from None


def _count_tokens(body: bytes) -> int:
    """Those inside strings, as in source code or a table of numbers, do not count."""
    body = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    count = quotes = 0
    for start in range(0, len(body), MIB):
        parts = body[start : start + MIB].split(b'"')
        count += sum(map(b"".join(parts[quotes % 2 :: 2]).count, b"{[,"))
        quotes += len(parts) - 1
    return count


def member(message: Any, *names: str) -> Any:
    """A field of an object, under any of its spellings."""
    if not isinstance(message, dict):
        raise Undecodable(f"expected an object that holds `{names[0]}`")
    return next((message[name] for name in names if message.get(name) is not None), None)


def items(value: Any) -> list[Any]:
    if not isinstance(value, list | None):
        raise Undecodable("expected an array")
    check_count(len(value or ()))
    return value or []


def _listed(value: Any) -> list[Any]:
    """Inside a record, where a wrong shape must not cost the request, a lone item stands for an array of it."""
    return items(value if isinstance(value, list | None) else [value])


@cache
def _fields(descriptor: Any) -> dict[str, tuple[str, _Reader, bool]]:
    """By each spelling: the field's name, how to read it, and whether a zero counts as present."""
    return {
        spelling: (field.name, _field_reader(field), field.has_presence or field.is_repeated)
        for field in descriptor.fields
        for spelling in (field.json_name, field.name)
    }


def plain(descriptor: Any, message: Any) -> Plain:
    """Unknown fields are ignored, and so is one whose value is of no use, such as a time that is no number."""
    result: Plain = {}
    fields = _fields(descriptor)
    for spelling, value in message.items() if isinstance(message, dict) else ():
        if spelling in fields and value is not None and value != []:
            name, read, keeps_zero = fields[spelling]
            if (value := read(value)) or (keeps_zero and value is not None):
                result[name] = value
    return result


def _field_reader(field: Any) -> _Reader:
    if field.message_type == KeyValue.DESCRIPTOR:
        return _mapping
    read = _reader(field)
    return (
        (lambda value: [item for item in map(read, _listed(value)) if item is not None]) if field.is_repeated else read
    )


def _reader(field: Any) -> _Reader:
    """It gives None if protobuf could not hold the value, so that every event can be encoded again."""
    if field.message_type:
        return _any_value if field.message_type == AnyValue.DESCRIPTOR else partial(plain, field.message_type)
    allowed = _RANGES.get(field.type, range(-(2**31), 2**31))
    names = {value.name: value.number for value in field.enum_type.values} if field.enum_type else {}

    def integer(value: Any) -> int | None:
        number = _integer(value)
        return names.get(number) if isinstance(number, str) else number if number in allowed else None

    others: dict[int, _Reader] = {
        field.TYPE_STRING: _text,
        field.TYPE_BOOL: lambda value: value is True,
        field.TYPE_BYTES: partial(_or_none, lambda value: bytes.fromhex(value).hex()),  # Only ids, which are hex here.
        field.TYPE_DOUBLE: partial(_or_none, lambda value: finite(float(value))),
    }
    return others.get(field.type, integer)


def _or_none(convert: _Reader, value: Any) -> Any:
    try:
        return convert(value)
    except (ValueError, TypeError, OverflowError):
        return None


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _integer(value: Any) -> int | str:
    """What is no 64-bit integer stays as text."""
    try:
        exact = int(value) if type(value) is int or (type(value) is str and value.isdigit()) else Decimal(value)
        if -(2**63) <= exact < 2**64 and exact == int(exact):
            return int(exact)
    except (ArithmeticError, ValueError, TypeError):
        pass
    return _text(value)


def _double(value: Any) -> float | str:
    try:
        return finite(float(value))
    except (ValueError, TypeError, OverflowError):
        return _text(value)


def _mapping(pairs: Any, depth: int = 0) -> dict[str, Any]:
    if isinstance(pairs, dict) and "key" not in pairs:  # Written as an ordinary object.
        pairs = [{"key": key, "value": value} for key, value in pairs.items()]
    result = {}
    for pair in _listed(pairs):
        if type(pair) is dict:
            key, wrapper = pair.get("key"), pair.get("value")
            if type(wrapper) is not dict or type(value := wrapper.get("stringValue")) is not str:  # Most are text.
                value = _any_value(wrapper, depth)
            result[key if type(key) is str else _text(key or "")] = value
    return result


def _any_value(wrapper: Any, depth: int = 0) -> Any:
    if not isinstance(wrapper, dict):
        return None if wrapper is None else _text(wrapper)
    for kind, value in wrapper.items():
        if value is None:
            continue
        match kind:
            case "stringValue" | "string_value":
                return _text(value)
            case "intValue" | "int_value":
                return _integer(value)
            case "boolValue" | "bool_value":
                return value is True or value == "true"
            case "doubleValue" | "double_value":
                return _double(value)
            case "arrayValue" | "array_value":
                check_depth(depth + 1)
                return [_any_value(item, depth + 1) for item in _listed(_values(value))]
            case "kvlistValue" | "kvlist_value":
                check_depth(depth + 1)
                return _mapping(_values(value), depth + 1)
            case "bytesValue" | "bytes_value":
                try:
                    return base64.urlsafe_b64decode(f"{value}==")
                except ValueError:
                    return _text(value)
    return None


def _values(holder: Any) -> Any:
    return holder.get("values") if isinstance(holder, dict) else holder
