"""Real OTLP bodies, built with the official classes, and what the pipeline makes of them."""

import base64
import json

from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest

from forwarder.events.catalog import load_catalog
from forwarder.pipeline import Pipeline

RECEIVED = 1_800_000_000_000_000
CURSOR = {"service.name": "cursor"}
PIPELINE = Pipeline(load_catalog(), [], lambda rule, error: None)

_KINDS = {str: "string_value", bool: "bool_value", int: "int_value", float: "double_value", bytes: "bytes_value"}


def any_value(value):
    if isinstance(value, list):
        return {"array_value": {"values": [any_value(item) for item in value]}}
    if isinstance(value, dict):
        return {"kvlist_value": {"values": pairs(value)}}
    return {} if value is None else {_KINDS[type(value)]: value}


def pairs(attributes):
    """From a mapping, or from a list of pairs, in which a key may be repeated."""
    listed = attributes.items() if isinstance(attributes, dict) else attributes
    return [{"key": key, "value": any_value(value)} for key, value in listed]


def log(name="", attributes=(), body=None, time=1_700_000_000_000_000_000, **fields):
    if body is not None:
        fields["body"] = any_value(body)
    return {"event_name": name, "attributes": pairs(attributes), "time_unix_nano": time, **fields}


def logs(*records, resource=(), scope=None):
    group = {"resource": {"attributes": pairs(resource)}, "scope_logs": [{"scope": scope, "log_records": records}]}
    return ExportLogsServiceRequest(resource_logs=[group])


def metrics(*items, resource=()):
    group = {"resource": {"attributes": pairs(resource)}, "scope_metrics": [{"metrics": items}]}
    return ExportMetricsServiceRequest(resource_metrics=[group])


def as_json(request):
    """OTLP/JSON differs from protobuf's own JSON in having numbers for enums and hex for ids."""

    def hex_ids(message):
        return message | {key: base64.b64decode(message[key]).hex() for key in message.keys() & {"traceId", "spanId"}}

    text = json.dumps(MessageToDict(request, use_integers_for_enums=True))
    return json.dumps(json.loads(text, object_hook=hex_ids)).encode()


def signal_of(request):
    return "metrics" if isinstance(request, ExportMetricsServiceRequest) else "logs"


def read(body, signal="logs", is_json=False, received=RECEIVED, sender=None):
    return [event for events, _ in PIPELINE.events(body, signal, is_json, received, sender) for event in events]


def events_of(request, is_json=False, **options):
    return read(as_json(request) if is_json else request.SerializeToString(), signal_of(request), is_json, **options)


def event_of(*arguments, resource=(), **fields):
    [event] = events_of(logs(log(*arguments, **fields), resource=resource))
    return event


def field(number, payload):
    """A length-delimited field, for what the official classes refuse to write."""
    head, length = bytearray([number << 3 | 2]), len(payload)
    while length > 0x7F:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + payload


def raw_request(*items, resource=b""):
    return field(1, field(1, resource) + field(2, b"".join(field(2, item) for item in items)))
