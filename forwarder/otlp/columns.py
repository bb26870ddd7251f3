"""The fast way through protobuf log records: a column of values at a time, with the loops in C.

Reading records one by one spends its time making a Python object for every nested message. Here all records are
parsed as a single message, which gives flat lists of keys and values, and those are dealt back out.
"""

from collections.abc import Iterator
from itertools import repeat
from operator import itemgetter
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

from forwarder.memo import Memo
from forwarder.otlp.from_protobuf import (
    ARRAY,
    BOOL,
    BYTES,
    DOUBLE,
    INT,
    KVLIST,
    STRING,
    STRING_INDEX,
    derive_class,
    nested,
)
from forwarder.otlp.record import Budget, finite

_Records = derive_class(LogRecord.DESCRIPTOR, KeyValue.DESCRIPTOR, columns=True)
_Values = derive_class(AnyValue.DESCRIPTOR, columns=True)
_WholeAttributes = derive_class(LogRecord.DESCRIPTOR)

# An attribute with the key `\xff` is put between two records. That byte does not occur in UTF-8.
_NEXT_RECORD = b"\xff"
_BOUNDARY = b"\x32\x03\x0a\x01" + _NEXT_RECORD
_NO_VALUE = AnyValue(string_value_strindex=1).SerializeToString()  # This kind is for profiles, and counts as absent.

_TAGS = [0, STRING, BOOL, INT, DOUBLE, ARRAY, KVLIST, BYTES, STRING_INDEX]  # By field number.


class Irregular(Exception):
    """Something, such as an attribute without a key, keeps the columns from lining up."""


def read(raws: list[bytes], budget: Budget) -> dict[str, list[Any]]:
    """One list for each LogRecord field that any record has, with an item for each record; and their `keys`."""
    joined = _BOUNDARY.join(raws)
    merged = _Records.FromString(joined)
    pairs = merged.attributes
    values = pairs.value[:]
    pairs.ClearField("value")  # What is left is the keys, which we look up a record at a time, without reading them.
    shapes = list(map(_shapes.__getitem__, (pairs.SerializeToString() + _BOUNDARY[2:-1]).split(_NEXT_RECORD)))
    count = len(_WholeAttributes.FromString(joined).attributes) - (len(raws) - 1)
    if len(shapes) != len(raws) or not count == len(values) == sum(map(len, shapes)):
        raise Irregular

    columns = {field.name: column[:] for field, column in merged.ListFields() if field.name != "attributes"}
    if gaps := [name for name, column in columns.items() if len(column) != len(raws)]:
        singles = list(map(_WholeAttributes.FromString, raws))
        for name in gaps:
            columns[name] = [getattr(single, name) for single in singles]
            if name in ("event_name", "severity_text"):
                columns[name] = [text.decode() for text in columns[name]]

    decoded = _values(values + columns.get("body", []), budget)
    budget.spend(count)
    columns["keys"] = shapes
    columns["attributes"] = list(map(dict, map(zip, shapes, repeat(iter(decoded)))))
    if "body" in columns:
        columns["body"] = decoded[count:]
    return columns


@Memo
def _shapes(wire: bytes) -> tuple[str, ...]:
    """It ends in the boundary's tag and length."""
    *keys, last = _Records().attributes.FromString(wire + _NEXT_RECORD).key
    if last != _NEXT_RECORD:
        raise Irregular
    return tuple(key.decode(errors="replace") for key in keys)


def _values(raws: list[bytes], budget: Budget) -> list[Any]:
    """Parse the values into a column for each kind, then take from those columns in the original order."""
    try:
        kinds = list(map(itemgetter(0), raws))
    except IndexError:
        return _values([raw or _NO_VALUE for raw in raws], budget)
    columns: list[Iterator[Any]] = [iter(())] * 256
    total = 0
    for field, column in _Values.FromString(b"".join(raws)).ListFields():
        tag, items = _TAGS[field.number] if field.number < len(_TAGS) else 0, column[:]
        if tag in (ARRAY, KVLIST):
            items = [nested(tag, raw, 0, len(raw), 1, budget) for raw in items]
        columns[tag] = map(finite, items) if tag == DOUBLE else repeat(None) if tag == STRING_INDEX else iter(items)
        total += len(column)
    values = list(map(next, map(columns.__getitem__, kinds)))
    if not len(values) == total == len(raws):
        raise Irregular
    return values
