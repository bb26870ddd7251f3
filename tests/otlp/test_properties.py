"""What holds for any request. For a long, random run: EXAMPLES=5000 pytest tests/otlp/test_properties.py"""

import json
import os
from unittest.mock import patch

from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from forwarder.fields import to_json
from forwarder.otlp import columns
from forwarder.otlp.encode import encode
from forwarder.otlp.record import TooLarge, Undecodable
from tests.support.wire import PIPELINE, RECEIVED, as_json, events_of, log, logs, metrics, pairs, read, signal_of

seeded = settings(
    max_examples=int(os.environ.get("EXAMPLES", 40)),
    derandomize="EXAMPLES" not in os.environ,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


def few(items):
    return st.lists(items, max_size=3)


def some_of(**fields):
    return st.fixed_dictionaries({}, optional=fields)


u32, u64, i64 = st.integers(0, 2**32 - 1), st.integers(0, 2**64 - 1), st.integers(-(2**63), 2**63 - 1)
doubles = st.floats()
texts = st.text(max_size=8) | st.sampled_from(["api_request", "cursor", "a,\n,b", "\\\U0001f600", "password=hunter2"])
names = st.sampled_from(["", "cursor.api.request", "cursor.grok_bot.shell_command", "forwarder.alert", "x"])
keys = st.text(max_size=3) | st.sampled_from(
    [
        *("event.name", "service.name", "user.email", "token", "password", "gen_ai.prompt", "cursor.event.id"),
        *("cursor.user.email", "cursor.tool.name", "cursor.api.request.input_tokens", "cursor.grok_bot.shell.command"),
    ]
)
values = st.recursive(
    st.none() | texts | st.booleans() | i64 | doubles | st.binary(max_size=4),
    lambda inner: few(inner) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=4,
)
attributes = few(st.tuples(keys, values))
trace_ids, span_ids = st.binary(min_size=15, max_size=16), st.binary(min_size=7, max_size=8)

records = st.builds(
    lambda name, attributes, body, time, fields: log(name, attributes, body, time, **fields),
    *(names, attributes, values, u64),
    some_of(
        observed_time_unix_nano=u64,
        severity_number=st.integers(-1, 25),
        severity_text=texts,
        trace_id=trace_ids,
        span_id=span_ids,
        flags=u32,
        dropped_attributes_count=u32,
    ),
)
scopes = st.none() | some_of(name=texts, version=texts, attributes=attributes.map(pairs))
groups = st.builds(
    lambda items, resource, scope: logs(*items, resource=resource, scope=scope),
    st.lists(records, min_size=1, max_size=4),
    attributes,
    scopes,
)
log_requests = st.lists(groups, min_size=1, max_size=2).map(
    lambda parts: ExportLogsServiceRequest(resource_logs=[part.resource_logs[0] for part in parts])
)


def points(**fields):
    shared = {"attributes": attributes.map(pairs), "time_unix_nano": u64, "start_time_unix_nano": u64, "flags": u32}
    return st.lists(some_of(**shared, **fields), min_size=1, max_size=2)


def metric(kind, data_points, **fields):
    data = st.fixed_dictionaries({"data_points": data_points}, optional=fields)
    described = {"name": names, "unit": texts, "description": texts, "metadata": attributes.map(pairs)}
    return st.fixed_dictionaries({kind: data}, optional=described)


exemplars = few(some_of(as_int=i64, trace_id=trace_ids, time_unix_nano=u64, filtered_attributes=attributes.map(pairs)))
numbers = points(as_int=i64, exemplars=exemplars) | points(as_double=doubles)
spread = {"count": u64, "sum": doubles, "min": doubles, "max": doubles}
buckets = some_of(offset=st.integers(-9, 9), bucket_counts=few(u64))
temporality = {"aggregation_temporality": st.integers(0, 3)}
any_metric = st.one_of(
    metric("gauge", numbers),
    metric("sum", numbers, is_monotonic=st.booleans(), **temporality),
    metric("histogram", points(**spread, bucket_counts=few(u64), explicit_bounds=few(doubles)), **temporality),
    metric("exponential_histogram", points(**spread, scale=st.integers(-9, 9), positive=buckets), **temporality),
    metric("summary", points(count=u64, sum=doubles, quantile_values=few(some_of(quantile=doubles, value=doubles)))),
)
metric_requests = st.builds(
    lambda items, resource: metrics(*items, resource=resource), st.lists(any_metric, min_size=1, max_size=3), attributes
)
requests = log_requests | metric_requests


def without(events, *fields):
    """As JSON text, in which 1, 1.0 and true differ."""
    kept = [{key: value for key, value in event.items() if key not in fields} for event in events]
    return json.dumps(json.loads(to_json(kept)), sort_keys=True, indent=1)


def check_taken_or_refused(body, signal, is_json):
    """Any other exception fails the test. What is taken can be stored, and sent on as OTLP."""
    try:
        batches = PIPELINE.batches(body, signal, is_json, RECEIVED, None)
    except (Undecodable, TooLarge) as refusal:
        assert str(refusal)
        return
    events = [json.loads(line) for batch in batches for line in batch.lines.splitlines()]
    assert len(read(encode(events, signal), signal)) == len(events) == sum(len(batch.ids) for batch in batches)


@seeded
@given(log_requests)
def test_protobuf_and_json_give_the_same_logs(request):
    assert without(events_of(request, is_json=True)) == without(events_of(request))


@seeded
@given(metric_requests)
def test_protobuf_and_json_give_the_same_points(request):
    """All but the ids, which come from the request's bytes."""
    assert without(events_of(request, is_json=True), "id") == without(events_of(request), "id")


@seeded
@given(log_requests)
def test_reading_by_columns_gives_what_reading_one_by_one_does(request):
    with patch.object(columns, "read", side_effect=columns.Irregular):
        one_by_one = events_of(request)
    assert without(events_of(request)) == without(one_by_one)


@seeded
@given(requests)
def test_encoded_events_decode_to_the_same_events(request):
    """All but `id` and `masked`, which cannot be worked out again and travel as attributes where they matter."""
    events, signal = events_of(request), signal_of(request)
    again = read(encode(events, signal), signal)
    assert sorted(without([event], "id", "masked") for event in again) == sorted(
        without([event], "id", "masked") for event in events
    )


@seeded
@given(requests)
def test_a_batch_has_one_line_of_json_for_each_event(request):
    batches = PIPELINE.batches(request.SerializeToString(), signal_of(request), False, RECEIVED, None)
    assert b"".join(batch.lines for batch in batches) == b"".join(
        to_json(event) + b"\n" for event in events_of(request)
    )


@seeded
@given(st.lists(log_requests, min_size=2, max_size=3))
def test_joined_requests_give_what_each_gives_alone(several):
    bodies = [request.SerializeToString() for request in several]
    alone = [batch for body in bodies for batch in PIPELINE.batches(body, "logs", False, RECEIVED, None)]
    joined = PIPELINE.joined(bodies, RECEIVED, None)
    assume(joined is not None)
    assert b"".join(batch.lines for batch in joined) == b"".join(batch.lines for batch in alone)


@seeded
@given(st.binary(max_size=40), st.sampled_from(["logs", "metrics"]), st.booleans())
def test_any_bytes_are_taken_or_refused(body, signal, is_json):
    check_taken_or_refused(body, signal, is_json)


@seeded
@given(requests, st.booleans(), st.randoms(use_true_random=True))
def test_damaged_requests_are_taken_or_refused(request, is_json, random):
    whole = as_json(request) if is_json else request.SerializeToString()
    for _ in range(20):
        body, place = bytearray(whole), random.randrange(len(whole))
        body[place : place + random.choice([1, 1, 1, 0, 9])] = [random.choice([random.randrange(256), *whole[:9]])]
        check_taken_or_refused(bytes(body), signal_of(request), is_json)


@seeded
@given(requests, st.randoms(use_true_random=True))
def test_json_with_a_wrong_type_anywhere_is_taken_or_refused(request, random):
    wrong = [None, True, -1, 1.5, 2**63, 10**30, "", "x", "1e400", "NaN", "\ud83d", [], [[]], [None, "x"], {}, {"a": 1}]

    def spoil(node):
        if random.random() < 0.05:
            return random.choice(wrong)
        if isinstance(node, dict):
            return {key: spoil(value) for key, value in node.items()}
        return list(map(spoil, node)) if isinstance(node, list) else node

    tree = json.loads(as_json(request))
    for _ in range(10):
        check_taken_or_refused(json.dumps(spoil(tree)).encode(), signal_of(request), True)
