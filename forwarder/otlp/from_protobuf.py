"""Protobuf messages as plain dicts, forgiving what the official classes refuse a whole request for.

The classes here are the official ones with every string and nested message declared as bytes. So invalid UTF-8
spoils one character, and we decide how deep values may nest. Nested values are read where they lie, since a parser
would copy them once for each level.
"""

import struct
from functools import cache
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.metrics.v1.metrics_pb2 import ExponentialHistogramDataPoint

from forwarder.otlp.record import MAX_RECORDS, Budget, Plain, Undecodable, check_count, check_depth, finite
from forwarder.units import MIB

# A field's tag is its number and its wire type. These are fields 1 and 2 with a length, and the kinds of AnyValue.
FIRST, SECOND = 0x0A, 0x12
STRING, BOOL, INT, DOUBLE, ARRAY, KVLIST, BYTES, STRING_INDEX = 0x0A, 0x10, 0x18, 0x21, 0x2A, 0x32, 0x3A, 0x40

_FIXED_WIDTHS = {1: 8, 5: 4}  # By wire type.
_READ_AS = {
    FieldDescriptor.TYPE_STRING: FieldDescriptor.TYPE_BYTES,
    FieldDescriptor.TYPE_MESSAGE: FieldDescriptor.TYPE_BYTES,
    FieldDescriptor.TYPE_ENUM: FieldDescriptor.TYPE_INT32,
}


def derive_class(original: Any, *inner: Any, columns: bool = False) -> Any:
    """A class that reads the same wire format as `original`, with strings, and messages but `inner`, left as bytes.

    With `columns`, every field is repeated and strings are decoded. Since protobuf merges a message that occurs
    more than once, parsing many messages as one then gives a list of values for each field. An `inner` message is
    itself split into columns in that way.
    """
    file = FileDescriptorProto(name="derived.proto", syntax="proto3" if columns else "proto2")
    for descriptor in (original, *inner):
        message = file.message_type.add(name=descriptor.name)
        for field in descriptor.fields:
            copy = message.field.add(name=field.name, number=field.number, type=_READ_AS.get(field.type, field.type))
            is_inner = field.message_type in inner
            is_repeated = not is_inner if columns else field.is_repeated
            copy.label = copy.LABEL_REPEATED if is_repeated else copy.LABEL_OPTIONAL
            if is_inner:
                copy.type, copy.type_name = copy.TYPE_MESSAGE, field.message_type.name
            elif columns and field.type == field.TYPE_STRING and descriptor == original:
                copy.type = copy.TYPE_STRING
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(original.name))


_tolerant_class = cache(derive_class)


def spans(data: bytes, start: int, end: int) -> list[tuple[int, int, int]]:
    """(tag, start, end) of each field of a message, without copying."""
    found, position = [], start
    for _ in range(MAX_RECORDS + 2):  # A scope's records come with the scope itself and a schema URL.
        if position >= end:
            break
        tag, begin = (data[position], position + 1) if data[position] < 0x80 else _varint(data, position)
        if tag & 7 == 2:
            length, begin = _varint(data, begin)
            position = begin + length
        elif tag & 7 == 0 and tag:
            position = _varint(data, begin)[1]
        else:
            position = begin + _FIXED_WIDTHS.get(tag & 7, end)
        found.append((tag, begin, position))
    if position < end:
        check_count(len(found))
    if position > end:
        raise Undecodable("the protobuf is cut short or damaged")
    return found


def _varint(data: bytes, position: int) -> tuple[int, int]:
    if position + 1 < len(data) and (data[position] < 0x80 or data[position + 1] < 0x80):  # Nearly always.
        low = data[position]
        return (low, position + 1) if low < 0x80 else (low - 0x80 | data[position + 1] << 7, position + 2)
    value = 0
    for shift, byte in enumerate(data[position : position + 10]):
        value |= (byte & 0x7F) << 7 * shift
        if byte < 0x80:
            return value, position + shift + 1
    raise Undecodable("the protobuf is cut short or damaged")


def join(messages: list[bytes]) -> bytes:
    """One message with the repeated fields of all. Each must be whole, or it would swallow the start of the next."""
    for message in messages:
        spans(message, 0, len(message))
    return b"".join(messages)


def check_size(raw: bytes) -> None:
    """Refuse a message of millions of empty fields before the parser sets memory aside for each."""
    if len(raw) > MIB:
        spans(raw, 0, len(raw))


def plain(descriptor: Any, raw: bytes, budget: Budget) -> Plain:
    check_size(raw)
    if descriptor == ExponentialHistogramDataPoint.Buckets.DESCRIPTOR:
        check_count(len(raw))  # Its counts are packed into one field, at as little as a byte each.
    result: Plain = {}
    for copy, value in _tolerant_class(descriptor).FromString(raw).ListFields():
        field = descriptor.fields_by_number[copy.number]
        if field.is_repeated:
            check_count(len(value))
            budget.spend(len(value))
            if field.message_type == KeyValue.DESCRIPTOR:
                result[field.name] = dict(_pair(item, 0, len(item), 0, budget) for item in value[:])
            else:
                result[field.name] = [_single(field, item, budget) for item in value[:]]
        elif value or field.has_presence:
            result[field.name] = _single(field, value, budget)
    return result


def _single(field: Any, value: Any, budget: Budget) -> Any:
    if field.message_type == AnyValue.DESCRIPTOR:
        return _any_value(value, 0, len(value), 0, budget)
    if field.type == field.TYPE_MESSAGE:
        return plain(field.message_type, value, budget)
    if field.type == field.TYPE_STRING:
        return value.decode(errors="replace")
    if field.type == field.TYPE_BYTES:
        return value.hex()
    return finite(value) if field.type == field.TYPE_DOUBLE else value


def _any_value(data: bytes, start: int, end: int, depth: int, budget: Budget) -> Any:
    fields = spans(data, start, end)
    if len(fields) > 1:
        budget.spend(len(fields))
    for tag, begin, finish in reversed(fields):  # The last one counts.
        if tag == STRING:
            return data[begin:finish].decode(errors="replace")
        if tag in (INT, BOOL):
            number = (_varint(data, begin)[0] + 2**63) % 2**64 - 2**63
            return number if tag == INT else bool(number)
        if tag == DOUBLE:
            return finite(struct.unpack_from("<d", data, begin)[0])
        if tag == BYTES:
            return data[begin:finish]
        if tag in (ARRAY, KVLIST):
            return nested(tag, data, begin, finish, depth + 1, budget)
    return None


def nested(kind: int, data: bytes, start: int, end: int, depth: int, budget: Budget) -> list[Any] | dict[str, Any]:
    """An array or a map."""
    check_depth(depth)
    fields = spans(data, start, end)
    budget.spend(len(fields))
    read = _any_value if kind == ARRAY else _pair
    items = [read(data, begin, finish, depth, budget) for tag, begin, finish in fields if tag == FIRST]
    return items if kind == ARRAY else dict(items)


def _pair(data: bytes, start: int, end: int, depth: int, budget: Budget) -> tuple[str, Any]:
    key, value = b"", None
    fields = spans(data, start, end)
    if len(fields) > 2:
        budget.spend(len(fields))
    for tag, begin, finish in fields:
        if tag == FIRST:
            key = data[begin:finish]
        elif tag == SECOND:
            value = _any_value(data, begin, finish, depth, budget)
    return key.decode(errors="replace"), value
