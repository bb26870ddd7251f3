"""A request body becomes records, a chunk at a time, so that a large request is never held whole as objects."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1.common_pb2 import InstrumentationScope
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.metrics.v1.metrics_pb2 import Metric
from opentelemetry.proto.resource.v1.resource_pb2 import Resource

from forwarder.memo import Memo
from forwarder.otlp import columns, from_json, from_protobuf
from forwarder.otlp.record import Origin, Plain, Record, Signal, Undecodable, check_count, check_shared
from forwarder.units import MIB, iso_from_nanos

CHUNK_RECORDS = 512
CHUNK_BYTES = MIB // 2

METRIC_TYPES = ("gauge", "sum", "histogram", "exponential_histogram", "summary")
TEMPORALITIES = {1: "delta", 2: "cumulative"}
_RARE_FIELDS = ("observed_time_unix_nano", "severity_text", "trace_id", "span_id", "flags", "dropped_attributes_count")


def decode(body: bytes, signal: Signal, is_json: bool) -> Iterator[Iterable[Record]]:
    """Raises Undecodable or TooLarge, perhaps after some chunks."""
    count = 0
    try:
        for origins, items in _split_json(body, signal) if is_json else _split_protobuf(body):
            if signal == "metrics":
                points = _read_metrics(origins, items, from_json.plain if is_json else from_protobuf.plain)
                for start in range(0, len(points), CHUNK_RECORDS):
                    yield points[start : start + CHUNK_RECORDS]
                count += len(points)
            else:
                yield _read_logs(origins, items, from_json.plain) if is_json else _read_log_columns(origins, items)
                count += len(items)
            check_count(count)
    except DecodeError:
        raise Undecodable("the protobuf is damaged, or is not an OTLP request for this path") from None


def signal_in(body: bytes) -> Signal:
    """What a protobuf request holds, for when no path says so. A metric begins with its name, which has a length."""
    for _, items in _split_protobuf(body):
        return "metrics" if items[0].startswith(b"\x0a") else "logs"
    return "logs"


def _origin(raws: tuple[bytes, bytes]) -> Origin:
    resource, scope = raws
    return Origin(
        from_protobuf.plain(Resource.DESCRIPTOR, resource), from_protobuf.plain(InstrumentationScope.DESCRIPTOR, scope)
    )


_origins = Memo(_origin, weigh=lambda raws: len(raws[0]) + len(raws[1]), budget=2 * MIB)


def _split_protobuf(body: bytes) -> Iterator[tuple[list[Origin], list[bytes]]]:
    """Both signals nest alike: field 1 of a request has the resource in 1 and scopes in 2, each with items in 2."""
    origins: list[Origin] = []
    items: list[bytes] = []
    size = total = 0
    for group in _children(body, 0, len(body), 1)[1]:
        resource, scopes = _children(body, *group, 2)
        for span in scopes:
            scope, found = _children(body, *span, 2)
            origin = _origins[resource, scope]
            total += len(found) or 1
            check_count(total)
            for start, end in found:
                if items and (len(items) == CHUNK_RECORDS or size + end - start > CHUNK_BYTES):
                    yield origins, items
                    origins, items, size = [], [], 0
                origins.append(origin)
                items.append(body[start:end])
                size += end - start
    if items:
        yield origins, items


def _children(body: bytes, start: int, end: int, field: int) -> tuple[bytes, list[tuple[int, int]]]:
    """The bytes of a message's field 1, which says whose children these are, and where each one of `field` lies."""
    owner, found = b"", []
    for count, (number, begin, finish) in enumerate(from_protobuf.spans(body, start, end), 1):
        if number == field:
            found.append((begin, finish))
        elif number == 1:
            owner = body[begin:finish]
        if count > CHUNK_RECORDS:
            check_count(count - 1)
    return owner, found


def _split_json(body: bytes, signal: Signal) -> Iterator[tuple[list[Origin], list[Any]]]:
    request = from_json.parse(body) if body.strip() else {}
    other = "metrics" if signal == "logs" else "logs"
    if from_json.member(request, f"resource{other.title()}"):
        raise Undecodable(f"these are {other}: send them to /v1/{other}")
    item_names = ("logRecords", "log_records") if signal == "logs" else ("metrics",)
    origins: list[Origin] = []
    items: list[Any] = []
    for group in from_json.items(from_json.member(request, f"resource{signal.title()}", f"resource_{signal}")):
        resource = from_json.plain(Resource.DESCRIPTOR, from_json.member(group, "resource"))
        for scope in from_json.items(from_json.member(group, f"scope{signal.title()}", f"scope_{signal}")):
            origin = Origin(
                resource, from_json.plain(InstrumentationScope.DESCRIPTOR, from_json.member(scope, "scope"))
            )
            found = from_json.items(from_json.member(scope, *item_names))
            origins += repeat(origin, len(found))
            items += found
    check_count(len(items))
    for start in range(0, len(items), CHUNK_RECORDS):
        yield origins[start : start + CHUNK_RECORDS], items[start : start + CHUNK_RECORDS]


def _read_log_columns(origins: list[Origin], raws: list[bytes]) -> Iterable[Record]:
    from_protobuf.check_size(raws[0])  # A record that large is alone in its chunk.
    try:
        found = columns.read(raws)
    except (columns.Irregular, DecodeError):
        return _read_logs(origins, raws, from_protobuf.plain)
    rare = {name: found[name] for name in _RARE_FIELDS if name in found}
    return zip(
        origins,
        found.get("time_unix_nano") or repeat(0),
        found.get("event_name") or repeat(""),
        found.get("severity_number") or repeat(0),
        found["keys"],
        found["attributes"],
        found.get("body") or repeat(None),
        [_rare_fields(dict(zip(rare, row))) for row in zip(*rare.values())] if rare else repeat(None),
    )


def _read_logs(origins: list[Origin], items: list[Any], plain: Any) -> list[Record]:
    records: list[Record] = []
    for origin, item in zip(origins, items):
        log = plain(LogRecord.DESCRIPTOR, item)
        time, name, severity = log.get("time_unix_nano", 0), log.get("event_name", ""), log.get("severity_number", 0)
        attributes = log.get("attributes", {})
        records.append(
            (origin, time, name, severity, tuple(attributes), attributes, log.get("body"), _rare_fields(log))
        )
    return records


def _rare_fields(log: Plain) -> dict[str, Any] | None:
    fields = {name: log[name] for name in _RARE_FIELDS if log.get(name)}
    if "observed_time_unix_nano" in fields:
        fields["observed_time"] = iso_from_nanos(fields.pop("observed_time_unix_nano"))
    for name, digits in [("trace_id", 32), ("span_id", 16)]:
        value = fields.pop(name, "")
        text = value.hex() if isinstance(value, bytes) else value
        if len(text) == digits and text.strip("0") and not text.strip("0123456789abcdef"):
            fields[name] = text
    return fields or None


def _read_metrics(origins: list[Origin], items: list[Any], plain: Any) -> list[Record]:
    records: list[Record] = []
    for origin, item in zip(origins, items):
        metric = plain(Metric.DESCRIPTOR, item)
        name = metric.pop("name", "")
        kind = next((kind for kind in METRIC_TYPES if kind in metric), "gauge")
        data = metric.pop(kind, {})
        points = data.pop("data_points", [])
        if temporality := TEMPORALITIES.get(data.pop("aggregation_temporality", 0)):
            data["temporality"] = temporality
        check_shared(metric)
        for point in points:
            time, attributes = point.pop("time_unix_nano", 0), point.pop("attributes", {})
            value = point.pop("as_double", point.pop("as_int", None))
            fields = {} if value is None else {"value": value}
            fields["metric"] = {"type": kind, **metric, **data, **point}
            records.append((origin, time, name, 0, tuple(attributes), attributes, None, fields))
    return records
