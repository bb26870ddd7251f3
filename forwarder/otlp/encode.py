"""Events become an OTLP request again: for the `otlp` destination, the tests inside rules, and the demo."""

from collections.abc import Iterable
from typing import Any

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import KeyValue

from forwarder.events.catalog import UNKNOWN
from forwarder.fields import Event, to_json
from forwarder.otlp.decode import TEMPORALITIES
from forwarder.otlp.record import Plain, Signal
from forwarder.units import parse_time

_METRIC_FIELDS = ("unit", "description", "metadata")
_TEMPORALITY_NUMBERS = {name: number for number, name in TEMPORALITIES.items()}


def signal_of(event: Event) -> Signal:
    return "metrics" if "metric" in event else "logs"


def encode(events: Iterable[Event], signal: Signal = "logs") -> bytes:
    """One protobuf request. An event needs no more than `event`; its common fields are not sent."""
    request: Any = ExportLogsServiceRequest() if signal == "logs" else ExportMetricsServiceRequest()
    scopes: dict[bytes, Any] = {}
    for event in events:
        resource, scope = event.get("resource", {}), event.get("scope", {})
        origin = to_json([resource, scope])
        if origin not in scopes:
            group = getattr(request, f"resource_{signal}").add()
            _put_pairs(group.resource.attributes, resource)
            scopes[origin] = getattr(group, f"scope_{signal}").add()
            _fill(scopes[origin].scope, scope)
        if signal == "logs":
            _put_log(scopes[origin].log_records.add(), event)
        else:
            _put_point(scopes[origin].metrics.add(), event)
    return bytes(request.SerializeToString())


def _nanos(time: str | None) -> int:
    """`parse_time` stops at microseconds, and an event's time has three more digits."""
    return parse_time(time) * 1000 + (int(time[26:29]) if len(time) == 30 else 0) if time else 0


def _name(event: Event) -> str:
    name: str = event.get("event", "")
    return "" if name == UNKNOWN else name


def _put_log(log: Any, event: Event) -> None:
    log.time_unix_nano = _nanos(event.get("time"))
    log.observed_time_unix_nano = _nanos(event.get("observed_time"))
    log.event_name = event.get("event_name") or _name(event)
    kept = ("severity_number", "severity_text", "trace_id", "span_id", "flags", "dropped_attributes_count")
    _fill(log, {name: event[name] for name in kept if name in event})
    _put_pairs(log.attributes, event.get("attributes", {}))
    _put_value(log.body, event.get("body"))


def _put_point(metric: Any, event: Event) -> None:
    rest = dict(event["metric"])
    metric.name = _name(event)
    _fill(metric, {name: rest.pop(name) for name in _METRIC_FIELDS if name in rest})
    data = getattr(metric, rest.pop("type"))
    if "temporality" in rest:
        data.aggregation_temporality = _TEMPORALITY_NUMBERS[rest.pop("temporality")]
    if rest.pop("is_monotonic", False):
        data.is_monotonic = True
    if "value" in event:
        rest["as_int" if isinstance(event["value"], int) else "as_double"] = event["value"]
    _fill(data.data_points.add(time_unix_nano=_nanos(event.get("time"))), rest)
    _put_pairs(data.data_points[0].attributes, event.get("attributes", {}))


def _fill(message: Any, plain: Plain) -> None:
    message.SetInParent()
    for name, value in plain.items():
        field, target = message.DESCRIPTOR.fields_by_name[name], getattr(message, name)
        if field.message_type == KeyValue.DESCRIPTOR:
            _put_pairs(target, value)
        elif field.message_type:
            for item in value if field.is_repeated else [value]:
                _fill(target.add() if field.is_repeated else target, item)
        elif field.is_repeated:
            target.extend(_scalar(field, item) for item in value)
        else:
            setattr(message, name, _scalar(field, value))


def _scalar(field: Any, value: Any) -> Any:
    if field.type == field.TYPE_BYTES:
        return bytes.fromhex(value)
    return float(value) if field.type == field.TYPE_DOUBLE else value


def _put_pairs(target: Any, mapping: dict[str, Any]) -> None:
    for key, value in mapping.items():
        if isinstance(value, str):
            target.add(key=key).value.string_value = value
        else:
            _put_value(target.add(key=key).value, value)


def _put_value(target: Any, value: Any) -> None:
    match value:
        case str():
            target.string_value = value
        case bool():
            target.bool_value = value
        case int() if -(2**63) <= value < 2**63:
            target.int_value = value
        case int() | float():
            target.double_value = value
        case bytes():
            target.bytes_value = value
        case list():
            target.array_value.SetInParent()
            for item in value:
                _put_value(target.array_value.values.add(), item)
        case dict():
            target.kvlist_value.SetInParent()
            _put_pairs(target.kvlist_value.values, value)
