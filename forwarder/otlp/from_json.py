"""OTLP/JSON messages as plain dicts, the same ones that their protobuf form gives."""

import base64
import json
import re
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import Any

import orjson
from google.protobuf.descriptor import FieldDescriptor
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from forwarder.otlp.record import Plain, TooLarge, Undecodable, check_count, check_depth, finite
from forwarder.units import MIB

MAX_TOKENS = 6_000_000  # Of `{`, `[` and `,`: twice what 64 MiB of real records has. Each can take 100 bytes parsed.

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
        return json.loads(body.decode(), parse_constant=str)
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
def _fields(descriptor: Any) -> dict[str, Any]:
    return {name: field for field in descriptor.fields for name in (field.json_name, field.name)}


def plain(descriptor: Any, message: Any) -> Plain:
    """Unknown fields are ignored, and so is one whose value is of no use, such as a time that is no number."""
    result: Plain = {}
    fields = _fields(descriptor)
    for name, value in message.items() if isinstance(message, dict) else ():
        field = fields.get(name)
        if field is None or value is None or value == []:
            continue
        if field.message_type == KeyValue.DESCRIPTOR:
            result[field.name] = _mapping(value, 0)
        elif field.is_repeated:
            singles = (_single(field, item) for item in _listed(value))
            result[field.name] = [single for single in singles if single is not None]
        elif (single := _single(field, value)) or (field.has_presence and single is not None):
            result[field.name] = single
    return result


def _single(field: Any, value: Any) -> Any:
    """None if protobuf could not hold the value, so that every event can be encoded again."""
    kind = field.type
    if kind == field.TYPE_MESSAGE:
        return _any_value(value, 0) if field.message_type == AnyValue.DESCRIPTOR else plain(field.message_type, value)
    if kind == field.TYPE_STRING:
        return _text(value)
    if kind == field.TYPE_BOOL:
        return value is True
    if kind == field.TYPE_ENUM and isinstance(value, str) and value in field.enum_type.values_by_name:
        return field.enum_type.values_by_name[value].number
    with suppress(ValueError, TypeError, OverflowError):
        if kind == field.TYPE_BYTES:  # Only trace and span ids, which are hex here.
            return bytes.fromhex(value).hex()
        if kind == field.TYPE_DOUBLE:
            return finite(float(value))
        number = _integer(value)
        if isinstance(number, int) and number in _RANGES.get(kind, range(-(2**31), 2**31)):
            return number
    return None


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _integer(value: Any) -> int | str:
    """What is no 64-bit integer stays as text."""
    with suppress(ArithmeticError, ValueError, TypeError):
        exact = int(value) if isinstance(value, str) and value.isdigit() else Decimal(value)
        if -(2**63) <= exact < 2**64 and exact == int(exact):
            return int(exact)
    return _text(value)


def _double(value: Any) -> float | str:
    try:
        return finite(float(value))
    except (ValueError, TypeError, OverflowError):
        return _text(value)


def _mapping(pairs: Any, depth: int) -> dict[str, Any]:
    if isinstance(pairs, dict) and "key" not in pairs:  # Written as an ordinary object.
        pairs = [{"key": key, "value": value} for key, value in pairs.items()]
    return {
        _text(pair.get("key") or ""): _any_value(pair.get("value"), depth)
        for pair in _listed(pairs)
        if isinstance(pair, dict)
    }


def _any_value(wrapper: Any, depth: int) -> Any:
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
