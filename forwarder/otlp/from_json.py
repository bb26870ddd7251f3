"""OTLP/JSON messages as plain dicts, the same ones that their protobuf form gives."""

import base64
import json
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import Any

import orjson
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from forwarder.otlp.record import Plain, TooLarge, Undecodable, check_count, check_depth, finite

MAX_CONTAINERS = 4_000_000  # Twice what 64 MiB of real records has. Parsing takes about 100 bytes for each.


def parse(body: bytes) -> Any:
    if len(body) > MAX_CONTAINERS and body.count(b"{") + body.count(b"[") > MAX_CONTAINERS:
        raise TooLarge(f"more than {MAX_CONTAINERS:,} JSON objects in a request: send smaller batches")
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(body)
    # A string cut in the middle of an emoji, or a bare NaN, must not cost the other records.
    try:
        tree = json.loads(body.decode("utf-8-sig", errors="replace"), parse_constant=str)
        text = json.dumps(tree, ensure_ascii=False).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return json.loads(text)
    except RecursionError:
        raise Undecodable("the JSON is nested too deeply") from None
    except ValueError as error:
        raise Undecodable(f"not JSON: {error}") from None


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
            result[field.name] = [_single(field, item) for item in items(value)]
        elif (single := _single(field, value)) or (field.has_presence and single is not None):
            result[field.name] = single
    return result


def _single(field: Any, value: Any) -> Any:
    kind = field.type
    if kind == field.TYPE_MESSAGE:
        return _any_value(value, 0) if field.message_type == AnyValue.DESCRIPTOR else plain(field.message_type, value)
    if kind == field.TYPE_STRING:
        return str(value)
    if kind == field.TYPE_BYTES:  # Only trace and span ids, which are hex here.
        return str(value).lower()
    if kind == field.TYPE_DOUBLE:
        return _double(value)
    if kind == field.TYPE_BOOL:
        return value is True
    if kind == field.TYPE_ENUM and isinstance(value, str) and value in field.enum_type.values_by_name:
        return field.enum_type.values_by_name[value].number
    number = _integer(value)
    return number if isinstance(number, int) and (number >= 0 or kind != field.TYPE_FIXED64) else None


def _integer(value: Any) -> Any:
    """What is no 64-bit integer stays as text."""
    try:
        number = int(value)
    except (ValueError, TypeError, OverflowError):
        try:
            exact = Decimal(value)
            number = int(exact) if exact.adjusted() < 20 else 2**64
        except (ArithmeticError, ValueError, TypeError):
            return str(value)
    return number if -(2**63) <= number < 2**64 else str(value)


def _double(value: Any) -> float | str:
    try:
        return finite(float(value))
    except (ValueError, TypeError, OverflowError):
        return str(value)


def _mapping(pairs: Any, depth: int) -> dict[str, Any]:
    return {
        str(pair.get("key") or ""): _any_value(pair.get("value"), depth)
        for pair in items(pairs)
        if isinstance(pair, dict)
    }


def _any_value(wrapper: Any, depth: int) -> Any:
    if not isinstance(wrapper, dict):
        return None if wrapper is None else str(wrapper)
    for kind, value in wrapper.items():
        if value is None:
            continue
        match kind:
            case "stringValue" | "string_value":
                return str(value)
            case "intValue" | "int_value":
                return _integer(value)
            case "boolValue" | "bool_value":
                return value is True or value == "true"
            case "doubleValue" | "double_value":
                return _double(value)
            case "arrayValue" | "array_value":
                check_depth(depth + 1)
                return [_any_value(item, depth + 1) for item in items(member(value, "values"))]
            case "kvlistValue" | "kvlist_value":
                check_depth(depth + 1)
                return _mapping(member(value, "values"), depth + 1)
            case "bytesValue" | "bytes_value":
                try:
                    return base64.urlsafe_b64decode(f"{value}==")
                except ValueError:
                    return str(value)
    return None
