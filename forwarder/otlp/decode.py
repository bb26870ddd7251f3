"""A request body becomes records, a chunk at a time, so that a large request is never held whole as objects."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import repeat
from operator import itemgetter
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.metrics.v1.metrics_pb2 import Metric

from forwarder.otlp import columns, from_json, from_protobuf
from forwarder.otlp.record import (
    Budget,
    Origin,
    Plain,
    Record,
    Signal,
    Undecodable,
    check_count,
    repeat_cost,
    shared_text,
)
from forwarder.otlp.split import CHUNK_BYTES, CHUNK_RECORDS, split_json, split_protobuf
from forwarder.units import iso_from_nanos

METRIC_TYPES = ("gauge", "sum", "histogram", "exponential_histogram", "summary")
TEMPORALITIES = {1: "delta", 2: "cumulative"}
_RARE_FIELDS = ("observed_time_unix_nano", "severity_text", "trace_id", "span_id", "flags", "dropped_attributes_count")


def decode(body: bytes, signal: Signal, is_json: bool) -> Iterator[Iterable[Record]]:
    """Raises Undecodable or TooLarge, perhaps after some chunks."""
    count, budget = 0, Budget()
    plain = from_json.plain if is_json else partial(from_protobuf.plain, budget=budget)
    try:
        for origins, items in split_json(body, signal, budget) if is_json else split_protobuf(body, budget):
            if not is_json and (other := _signal_of(items)) not in (signal, None):
                raise Undecodable(f"these are {other}: send them to /v1/{other}")
            if signal == "metrics":
                points = _read_metrics(origins, items, plain, budget)
                check_count(count := count + len(points))
                for start in range(0, len(points), CHUNK_RECORDS):
                    yield points[start : start + CHUNK_RECORDS]
            else:
                yield (not is_json and _read_log_columns(origins, items, budget)) or _read_logs(origins, items, plain)
    except DecodeError:
        raise Undecodable("the protobuf is cut short or damaged, or is not an OTLP request for this path") from None
    except RecursionError:
        raise Undecodable("the JSON is nested too deeply") from None


def signal_in(body: bytes) -> Signal:
    """What a protobuf request holds, for when no path says so."""
    with suppress(DecodeError):  # Decoding will say what is wrong.
        for _, items in split_protobuf(body, Budget()):
            return _signal_of(items) or "logs"
    return "logs"


def _signal_of(items: list[bytes]) -> Signal | None:
    """Field 1 is a metric's name, which has a length, but a log's time, which has not; its field 2 is a number."""
    tags = set(map(itemgetter(slice(1)), items))
    return "metrics" if b"\x0a" in tags else "logs" if tags & {b"\x09", b"\x10"} else None


def _read_log_columns(origins: list[Origin], raws: list[bytes], budget: Budget) -> Iterable[Record] | None:
    """None if these records have to be read one by one."""
    if len(raws[0]) > CHUNK_BYTES:  # It is alone in its chunk, and columns would hold several copies of it.
        return None
    spent = budget.spent
    try:
        found = columns.read(raws, budget)
    except (columns.Irregular, DecodeError):
        budget.spent = spent
        return None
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


def _read_metrics(origins: list[Origin], items: list[Any], plain: Any, budget: Budget) -> list[Record]:
    records: list[Record] = []
    for origin, item in zip(origins, items):
        metric = plain(Metric.DESCRIPTOR, item)
        name = metric.pop("name", "")
        kinds = [(kind, metric.pop(kind)) for kind in METRIC_TYPES if kind in metric]
        kind, data = kinds[0] if kinds else ("gauge", {})
        points = data.pop("data_points", [])
        if temporality := TEMPORALITIES.get(data.pop("aggregation_temporality", 0)):
            data["temporality"] = temporality
        check_count(len(records) + len(points))
        budget.spend((origin.cost + repeat_cost(shared_text([name, metric]))) * len(points))
        for point in points:
            time, attributes = point.pop("time_unix_nano", 0), point.pop("attributes", {})
            value = point.pop("as_double", point.pop("as_int", None))
            fields = {} if value is None else {"value": value}
            fields["metric"] = {"type": kind, **metric, **data, **point}
            records.append((origin, time, name, 0, tuple(attributes), attributes, None, fields))
    return records
