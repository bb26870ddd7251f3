"""The fast way through protobuf log records: a column of values at a time, with the loops in C.

Reading records one by one spends its time making a Python object for every nested message. Here all records are
parsed as a single message, which gives flat lists of keys and values, and those are dealt back out.
"""

from collections.abc import Callable, Iterator
from itertools import repeat
from operator import itemgetter
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

from forwarder.memo import Memo
from forwarder.otlp.from_protobuf import array, derive_class, kvlist
from forwarder.otlp.record import finite

_Records = derive_class(LogRecord.DESCRIPTOR, KeyValue.DESCRIPTOR, columns=True)
_Values = derive_class(AnyValue.DESCRIPTOR, columns=True)
_WholeAttributes = derive_class(LogRecord.DESCRIPTOR)

# Neither byte occurs in UTF-8. The boundary is an attribute with the key `\xff`, put between two records.
_NEXT_KEY, _NEXT_RECORD = b"\xfe", b"\xff"
_BOUNDARY = b"\x32\x03\x0a\x01" + _NEXT_RECORD
_NO_VALUE = AnyValue(string_value_strindex=1).SerializeToString()  # This kind is for profiles, and counts as absent.

# By the field number of each kind of AnyValue: its first byte on the wire, and what is left to do after parsing.
_KINDS: dict[int, tuple[int, Callable[[Any], Any] | None]] = {
    AnyValue.STRING_VALUE_FIELD_NUMBER: (0x0A, None),
    AnyValue.BOOL_VALUE_FIELD_NUMBER: (0x10, None),
    AnyValue.INT_VALUE_FIELD_NUMBER: (0x18, None),
    AnyValue.DOUBLE_VALUE_FIELD_NUMBER: (0x21, finite),
    AnyValue.ARRAY_VALUE_FIELD_NUMBER: (0x2A, array),
    AnyValue.KVLIST_VALUE_FIELD_NUMBER: (0x32, kvlist),
    AnyValue.BYTES_VALUE_FIELD_NUMBER: (0x3A, None),
    AnyValue.STRING_VALUE_STRINDEX_FIELD_NUMBER: (0x40, lambda _: None),
}


class Irregular(Exception):
    """Something, such as an attribute without a key, keeps the columns from lining up."""


def read(raws: list[bytes]) -> dict[str, list[Any]]:
    """One list for each LogRecord field that any record has, with an item for each record; and their `keys`."""
    joined = _BOUNDARY.join(raws)
    merged = _Records.FromString(joined)
    keys, values = merged.attributes.key[:], merged.attributes.value[:]
    shapes = list(map(_shapes.__getitem__, _NEXT_KEY.join([b"", *keys, b""]).split(_NEXT_RECORD)))
    count = len(_WholeAttributes.FromString(joined).attributes) - (len(raws) - 1)
    if len(shapes) != len(raws) or not count == len(values) == len(keys) - (len(raws) - 1) == sum(map(len, shapes)):
        raise Irregular

    columns = {field.name: column[:] for field, column in merged.ListFields() if field.name != "attributes"}
    if gaps := [name for name, column in columns.items() if len(column) != len(raws)]:
        singles = list(map(_WholeAttributes.FromString, raws))
        for name in gaps:
            columns[name] = [getattr(single, name) for single in singles]
            if name in ("event_name", "severity_text"):
                columns[name] = [text.decode() for text in columns[name]]

    decoded = _values(values + columns.get("body", []))
    columns["keys"] = shapes
    columns["attributes"] = list(map(dict, map(zip, shapes, repeat(iter(decoded)))))
    if "body" in columns:
        columns["body"] = decoded[count:]
    return columns


@Memo
def _shapes(keys: bytes) -> tuple[str, ...]:
    return tuple(key.decode(errors="replace") for key in keys.split(_NEXT_KEY)[1:-1])


def _values(raws: list[bytes]) -> list[Any]:
    """Parse the values into a column for each kind, then take from those columns in the original order."""
    try:
        kinds = bytes(map(itemgetter(0), raws))
    except IndexError:
        return _values([raw or _NO_VALUE for raw in raws])
    columns: list[Iterator[Any]] = [iter(())] * 256
    total = 0
    for field, column in _Values.FromString(b"".join(raws)).ListFields():
        first_byte, convert = _KINDS.get(field.number, (0, None))
        columns[first_byte] = map(convert, column[:]) if convert else iter(column[:])
        total += len(column)
    values = list(map(next, map(columns.__getitem__, kinds)))
    if not len(values) == total == len(raws):
        raise Irregular
    return values
