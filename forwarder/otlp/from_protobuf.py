"""Protobuf messages as plain dicts, forgiving what the official classes refuse a whole request for.

The classes here are the official ones with every string and nested message declared as bytes. So invalid UTF-8
spoils one character, and we decide how deep values may nest.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, ArrayValue, KeyValue, KeyValueList

from forwarder.otlp.record import Plain, Undecodable, check_count, check_depth, finite
from forwarder.units import MIB

_FIXED_WIDTHS = {1: 8, 5: 4}  # By wire type.
_READ_AS = {
    FieldDescriptor.TYPE_STRING: FieldDescriptor.TYPE_BYTES,
    FieldDescriptor.TYPE_MESSAGE: FieldDescriptor.TYPE_BYTES,
    FieldDescriptor.TYPE_ENUM: FieldDescriptor.TYPE_INT32,
}


def derive_class(original: Any, merged: Any = None, *, columns: bool = False) -> Any:
    """A class that reads the same wire format as `original`, with strings and nested messages left as bytes.

    With `columns`, every field is repeated and strings are decoded. Since protobuf merges a message that occurs
    more than once, parsing many messages as one then gives a list of values for each field. A field whose type is
    `merged` is itself split into columns in that way.
    """
    file = FileDescriptorProto(name="derived.proto", syntax="proto3" if columns else "proto2")
    for descriptor in filter(None, [original, merged]):
        message = file.message_type.add(name=descriptor.name)
        for field in descriptor.fields:
            copy = message.field.add(name=field.name, number=field.number, type=_READ_AS.get(field.type, field.type))
            copy.label = copy.LABEL_REPEATED if columns or field.is_repeated else copy.LABEL_OPTIONAL
            if merged and field.message_type == merged:
                copy.type, copy.type_name, copy.label = copy.TYPE_MESSAGE, merged.name, copy.LABEL_OPTIONAL
            elif columns and field.type == field.TYPE_STRING and descriptor != merged:
                copy.type = copy.TYPE_STRING
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(original.name))


_tolerant_class = cache(derive_class)


def spans(data: bytes, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """(number, start, end) of each length-delimited field of a message, without copying or counting on its size."""
    position = start
    while position < end:
        tag, position = (data[position], position + 1) if data[position] < 0x80 else _varint(data, position)
        if tag & 7 == 2:
            length, begin = _varint(data, position)
            position = begin + length
            if position <= end:
                yield tag >> 3, begin, position
        elif tag & 7 == 0 and tag:
            position = _varint(data, position)[1]
        else:
            position += _FIXED_WIDTHS.get(tag & 7, end)
    if position > end:
        raise Undecodable("the protobuf is cut short or damaged")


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


def check_size(raw: bytes) -> None:
    """Refuse a message of millions of empty fields before the parser sets memory aside for each."""
    if len(raw) > MIB:
        for count, _ in enumerate(spans(raw, 0, len(raw)), 1):
            check_count(count)


def _parse(descriptor: Any, raw: bytes) -> Any:
    check_size(raw)
    return _tolerant_class(descriptor).FromString(raw)


def plain(descriptor: Any, raw: bytes) -> Plain:
    result: Plain = {}
    for copy, value in _parse(descriptor, raw).ListFields():
        field = descriptor.fields_by_number[copy.number]
        if field.message_type == KeyValue.DESCRIPTOR:
            result[field.name] = _mapping(value[:], 0)
        elif field.is_repeated:
            result[field.name] = [_single(field, item) for item in value[:]]
        elif value or field.has_presence:
            result[field.name] = _single(field, value)
    return result


def _single(field: Any, value: Any) -> Any:
    if field.type == field.TYPE_MESSAGE:
        return any_value(value) if field.message_type == AnyValue.DESCRIPTOR else plain(field.message_type, value)
    if field.type == field.TYPE_STRING:
        return value.decode(errors="replace")
    if field.type == field.TYPE_BYTES:
        return value.hex()
    return finite(value) if field.type == field.TYPE_DOUBLE else value


def any_value(raw: bytes, depth: int = 0) -> Any:
    for field, value in _parse(AnyValue.DESCRIPTOR, raw).ListFields():
        match field.name:
            case "string_value":
                return value.decode(errors="replace")
            case "bool_value" | "int_value" | "bytes_value":
                return value
            case "double_value":
                return finite(value)
            case "array_value":
                return array(value, depth + 1)
            case "kvlist_value":
                return kvlist(value, depth + 1)
    return None


def array(raw: bytes, depth: int = 1) -> list[Any]:
    check_depth(depth)
    return [any_value(item, depth) for item in _parse(ArrayValue.DESCRIPTOR, raw).values[:]]


def kvlist(raw: bytes, depth: int = 1) -> dict[str, Any]:
    check_depth(depth)
    return _mapping(_parse(KeyValueList.DESCRIPTOR, raw).values[:], depth)


def _mapping(raws: list[bytes], depth: int) -> dict[str, Any]:
    pairs = map(_tolerant_class(KeyValue.DESCRIPTOR).FromString, raws)
    return {pair.key.decode(errors="replace"): any_value(pair.value, depth) for pair in pairs}
