"""An odd record never costs its neighbours, and a request past a limit is refused with a reason."""

import json
import tracemalloc

import pytest
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

from forwarder import pipeline
from forwarder.batch import Batch
from forwarder.otlp import columns, from_json, record
from forwarder.otlp.decode import decode, signal_in
from forwarder.otlp.encode import encode
from forwarder.otlp.record import MAX_DEPTH, MAX_RECORDS, MAX_SHARED_BYTES, Budget, TooLarge, Undecodable
from forwarder.otlp.split import CHUNK_RECORDS
from forwarder.units import MIB
from tests.support.wire import PIPELINE, RECEIVED, events_of, field, log, logs, metrics, raw_request, read

both_encodings = pytest.mark.parametrize("is_json", [False, True], ids=["protobuf", "json"])
BEFORE, AFTER = log("before", {"n": 1}, "one"), log("after", {"n": 2}, "two")
COUNTER = {"name": "calls", "sum": {"data_points": [{"as_int": 1}]}}


def raw(fields):
    return LogRecord(**fields).SerializeToString()


def middle(events):
    first, odd, last = events
    assert (first["event"], first["attributes"], first["body"]) == ("before", {"n": 1}, "one")
    assert (last["event"], last["attributes"], last["body"]) == ("after", {"n": 2}, "two")
    return odd


def json_request(*records):
    return b'{"resourceLogs": [{"scopeLogs": [{"logRecords": [%b]}]}]}' % b",".join(records)


def json_between_neighbours(text):
    plain = b'{"eventName":"%b","attributes":[{"key":"n","value":{"intValue":%d}}],"body":{"stringValue":"%b"}}'
    body = json_request(plain % (b"before", 1, b"one"), text, plain % (b"after", 2, b"two"))
    return middle(read(body, is_json=True))


def nested_body(depth, is_json, text=b"x"):
    if is_json:
        value = b'{"arrayValue":{"values":[' * depth + b'{"stringValue":"%b"}' % text + b"]}}" * depth
        return json_request(b'{"body":%b}' % value)
    value = field(1, text)
    for _ in range(depth):
        value = field(6, field(1, field(1, b"k") + field(2, value)))
    return raw_request(field(5, value))


@both_encodings
@pytest.mark.parametrize(
    ("odd", "key", "expected"),
    [
        ({}, "event", "unknown"),
        (log(), "body", None),
        (log(body={"a": [1, {"b": None}], "": True}), "body", {"a": [1, {"b": None}], "": True}),
        (log(body=b"\xff\x00"), "body", "/wA="),
        (log(body=[float("nan"), float("inf"), -float("inf")]), "body", ["NaN", "Infinity", "-Infinity"]),
        (log(attributes=[("a", 1), ("a", 2)]), "attributes", {"a": 2}),
        (log(attributes={"": "x", "none": None}), "attributes", {"": "x", "none": None}),
        (log(attributes={"a": -(2**63), "b": 0, "c": ""}), "attributes", {"a": -(2**63), "b": 0, "c": ""}),
        (log(time=0), "time", "2027-01-15T08:00:00.000000000Z"),
        (log(time=0, observed_time_unix_nano=5), "time", "1970-01-01T00:00:00.000000005Z"),
        (log(time=2**64 - 1), "time", "2554-07-21T23:34:33.709551615Z"),
        (log(trace_id=b"\xab" * 16), "trace_id", "ab" * 16),
        (log(trace_id=bytes(16)), "trace_id", None),
        (log(span_id=b"short"), "span_id", None),
        (log(severity_number=13), "severity", "WARN"),
        (log(severity_number=99), "severity_number", 99),
    ],
)
def test_an_odd_record_is_kept_with_its_neighbours(odd, key, expected, is_json):
    assert middle(events_of(logs(BEFORE, odd, AFTER), is_json)).get(key) == expected


@pytest.mark.parametrize(
    ("odd", "key", "expected"),
    [
        (field(5, field(1, b"cut \xf0\x9f")), "body", "cut \ufffd"),
        (field(6, field(1, b"\xff") + field(2, b"\x18\x01")), "attributes", {"\ufffd": 1}),
        (field(6, field(1, b"a\xfeb") + field(2, b"\x18\x01")), "attributes", {"a\ufffdb": 1}),
        (field(12, b"name\xf0"), "event", "name\ufffd"),
        (field(6, field(1, b"a")), "attributes", {"a": None}),
        (field(5, b"\x40\x07"), "body", None),
        (field(5, field(1, b"first") + b"\x18\x07"), "body", 7),
        (field(15, b"new") + field(5, field(15, b"new") + field(1, b"kept")), "body", "kept"),
    ],
)
def test_protobuf_that_the_official_classes_cannot_write_is_kept(odd, key, expected):
    assert middle(read(raw_request(raw(BEFORE), odd, raw(AFTER)))).get(key) == expected


@pytest.mark.parametrize(
    ("odd", "key", "expected"),
    [
        (rb'{"body":{"stringValue":"cut \ud83d"}}', "body", "cut \ufffd"),
        (rb'{"body":{"stringValue":"\uDE00 \ud83d\ude00 \\ud83d"}}', "body", "\ufffd \U0001f600 \\ud83d"),
        (b'{"body":{"stringValue":"cut \xf0\x9f"}}', "body", "cut \ufffd"),
        (b'{"body":{"doubleValue":NaN}}', "body", "NaN"),
        (b'{"body":{"intValue":"9223372036854775807"}}', "body", 2**63 - 1),
        (b'{"body":{"intValue":"1e999999999"}}', "body", "1e999999999"),
        (b'{"body":{"intValue":1.5}}', "body", "1.5"),
        (b'{"body":{"stringValue":{"a":null}}}', "body", '{"a": null}'),
        (b'{"body":"plain"}', "body", "plain"),
        (b'{"body":{"arrayValue":[{"intValue":1}]}}', "body", [1]),
        (b'{"attributes":{"a":"b"}}', "attributes", {"a": "b"}),
        (b'{"attributes":7}', "attributes", {}),
        (b'{"traceId":"%b"}' % (b"AB" * 16), "trace_id", "ab" * 16),
        (b'{"traceId":"not hex"}', "trace_id", None),
        (b'{"timeUnixNano":"1.700000000000000001e18"}', "time", "2023-11-14T22:13:20.000000001Z"),
        (b'{"timeUnixNano":-1}', "time", "2027-01-15T08:00:00.000000000Z"),
        (b'{"severityNumber":"SEVERITY_NUMBER_WARN"}', "severity", "WARN"),
        (b'{"severityNumber":4294967296}', "severity_number", None),
        (b'{"event_name":"snake","new":{"field":[1]}}', "event", "snake"),
        (b"null", "event", "unknown"),
    ],
)
def test_odd_json_is_kept(odd, key, expected):
    assert json_between_neighbours(odd).get(key) == expected


def test_ordinary_records_are_read_by_columns():
    found = columns.read([raw(BEFORE), raw(log("bare")), raw(log("x", {"list": ["a"], "none": None}))], Budget())
    assert found["attributes"] == [{"n": 1}, {}, {"list": ["a"], "none": None}]
    assert found["body"] == ["one", None, None]


@both_encodings
def test_a_large_request_comes_in_chunks_and_in_order(is_json):
    count = CHUNK_RECORDS + 1
    events = events_of(logs(*(log("x", body=number) for number in range(count))), is_json)
    assert [event["body"] for event in events] == list(range(count))


@both_encodings
def test_a_point_keeps_its_type_unit_and_temporality(is_json):
    data = {"aggregation_temporality": 1, "is_monotonic": True, "data_points": [{"as_int": 0}, {"as_double": 0.5}]}
    events = events_of(metrics({"name": "cost", "unit": "USD", "sum": data}), is_json)
    assert [event["value"] for event in events] == [0, 0.5]
    assert events[0]["metric"] == {"type": "sum", "unit": "USD", "temporality": "delta", "is_monotonic": True}


@pytest.mark.parametrize("signal", ["logs", "metrics"])
@pytest.mark.parametrize(("body", "is_json"), [(b"", False), (b"", True), (b"{}", True), (raw_request(), False)])
def test_an_empty_request_is_taken(body, is_json, signal):
    assert PIPELINE.batches(body, signal, is_json, RECEIVED, None) == []


def test_a_batch_of_no_events_has_no_lines():
    assert Batch.of([]).lines == b""


def test_a_batch_can_be_cut_down_to_some_of_its_events():
    events = events_of(logs(BEFORE, log("x", body="a\nb\r\u2028"), AFTER))
    part = Batch.of(events).only([1, 2])
    assert (part.lines, part.ids) == (Batch.of(events[1:]).lines, Batch.of(events[1:]).ids)


@pytest.mark.parametrize(
    ("body", "is_json", "reason"),
    [
        (raw_request(raw(BEFORE))[:-1], False, "cut short"),
        (b'{"resourceLogs": []}', False, "damaged"),
        (b'{"resourceLogs": [', True, "not JSON"),
        (b"[]", True, "expected an object"),
        (b'{"event": "app.step"}', True, "no `resourceLogs`"),
        (b"[" * 100_000, True, "nested too deeply"),
        (b'{"resourceMetrics": [{}]}', True, "send them to /v1/metrics"),
        (metrics(COUNTER).SerializeToString(), False, "send them to /v1/metrics"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_request_is_refused_with_a_reason(body, is_json, reason):
    with pytest.raises(Undecodable, match=reason):
        read(body, is_json=is_json)


def test_logs_sent_as_metrics_are_refused_rather_than_acknowledged_and_lost():
    with pytest.raises(Undecodable, match="send them to /v1/logs"):
        read(logs(BEFORE).SerializeToString(), "metrics")


def test_a_saved_request_tells_its_signal():
    assert [signal_in(request.SerializeToString()) for request in (logs(BEFORE), metrics(COUNTER))] == [
        "logs",
        "metrics",
    ]


@both_encodings
def test_nesting_is_taken_up_to_the_limit_and_can_be_sent_on(is_json):
    [batch] = PIPELINE.batches(nested_body(MAX_DEPTH, is_json), "logs", is_json, RECEIVED, None)
    event = json.loads(batch.lines)
    assert read(encode([event]))[0]["body"] == event["body"]
    with pytest.raises(Undecodable, match="nested more than 64"):
        read(nested_body(MAX_DEPTH + 1, is_json), is_json=is_json)


def test_a_deep_value_is_not_copied_for_each_level():
    body = nested_body(MAX_DEPTH, False, b"x" * MIB)
    tracemalloc.start()
    try:
        list(decode(body, "logs", False))
        assert tracemalloc.get_traced_memory()[1] < 8 * MIB
    finally:
        tracemalloc.stop()


@both_encodings
def test_too_many_records_are_refused(is_json):
    count = MAX_RECORDS + 1
    with pytest.raises(TooLarge, match="250,000 records"):
        read(json_request(*[b"{}"] * count) if is_json else field(1, field(2, b"\x12\x00" * count)), is_json=is_json)


@pytest.mark.parametrize("odd", [log(body=[[0] * 40] * 40), log(attributes=[("a", 1)] * 1100)])
def test_too_many_values_are_refused(odd, monkeypatch):
    monkeypatch.setattr(record, "MAX_VALUES", 1000)
    with pytest.raises(TooLarge, match="1,000 values"):
        events_of(logs(odd))


def test_json_values_are_counted_before_parsing_but_not_inside_strings(monkeypatch):
    monkeypatch.setattr(from_json, "MAX_TOKENS", 100)
    text = '\\"[{,' * 200 + "\\"
    assert events_of(logs(log(body=text), log(body=text)), is_json=True)[1]["body"] == text
    with pytest.raises(TooLarge, match="100 JSON values"):
        events_of(logs(log(body=[0] * 100)), is_json=True)


@both_encodings
@pytest.mark.parametrize(
    "build",
    [
        lambda text: logs(BEFORE, resource={"a": text}),
        lambda text: logs(BEFORE, scope={"name": text}),
        lambda text: metrics(COUNTER | {"name": text}),
        lambda text: metrics(COUNTER | {"description": text}),
    ],
)
def test_too_much_that_every_event_would_repeat_is_refused(build, is_json):
    with pytest.raises(TooLarge, match="is over 256"):
        events_of(build("x" * MAX_SHARED_BYTES), is_json)


@both_encodings
def test_a_large_resource_on_very_many_records_is_refused_before_any_is_read(is_json):
    with pytest.raises(TooLarge, match="values in a request"):
        events_of(logs(*[{}] * 2000, resource={"a": "x" * 200_000}), is_json)


def test_a_request_that_would_swell_in_the_store_is_refused(monkeypatch):
    monkeypatch.setattr(pipeline, "MAX_STORED_BYTES", 10_000)
    body = logs(*[{}] * 20, resource={"a": "x" * 1000}).SerializeToString()
    with pytest.raises(TooLarge, match="events come to more than"):
        PIPELINE.batches(body, "logs", False, RECEIVED, None)
