from itertools import islice

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest, ExportLogsServiceResponse

from forwarder.demo.traffic import Traffic
from forwarder.otlp.encode import encode
from tests.support import wire
from tests.support.process import cursor_event, eventually, ids_of


def test_one_forwarder_sending_to_another_gives_the_same_events_in_both(serve, hec, bulk):
    second = serve("second", tokens=["second-secret"], forward={"elastic": bulk.target()})
    onward = {"type": "otlp", "url": second.url, "headers": {"Authorization": "Bearer second-secret"}}
    first = serve("first", forward={"splunk": hec.target(), "onward": onward})

    assert first.post(encode(islice(Traffic(seed=1), 300))).status == 200
    odd = wire.logs(
        wire.log("", {"a": {"b": [1, 2.5, None, True]}, "password": "hunter2!x"}, "no name", trace_id=b"t" * 16),
        wire.log("app.step", {"nan": float("nan"), "raw": b"\x00\xff"}, {"k": "v"}, time=0),
        wire.log("app.step", {"nan": float("nan"), "raw": b"\x00\xff"}, {"k": "v"}, time=0),
        resource={"service.name": "app"},
    )
    assert first.post(odd.SerializeToString()).status == 200
    point = {"as_int": 3, "time_unix_nano": 1, "attributes": wire.pairs({"cursor.token.type": "input"})}
    metrics = wire.metrics(
        {"name": "cursor.token.usage", "sum": {"aggregation_temporality": 1, "data_points": [point, point]}},
        {"name": "latency", "unit": "ms", "histogram": {"data_points": [{"count": 2, "bucket_counts": [2]}]}},
        resource=wire.CURSOR,
    )
    assert first.post(metrics.SerializeToString(), "/v1/metrics").status == 200

    def senders_events(siem):
        return {event["id"]: event for event in siem.events if "forwarder." not in event["event"]}

    eventually(lambda: len(senders_events(hec)) == len(senders_events(bulk)) == 306)
    assert senders_events(bulk) == senders_events(hec)
    alert = eventually(lambda: bulk.named("external.forwarder.alert"))[0]
    assert alert["attributes"]["alert.rule"] in {alert["rule"] for alert in hec.named("forwarder.alert")}


@pytest.mark.parametrize("answer", ["protobuf", "json", "400"])
def test_a_record_that_the_receiver_rejects_is_found_and_set_aside(stored, hook, answer):
    stored.keep(*(events := [cursor_event() for _ in range(8)]))
    bad, taken = ids_of(events)[5], set()
    partial = ExportLogsServiceResponse(partial_success={"rejected_log_records": 1}).SerializeToString()
    refusals = {"protobuf": (200, partial), "json": (200, {"partialSuccess": {"rejectedLogRecords": "1"}})}

    def collector(request):
        records = ExportLogsServiceRequest.FromString(request.body).resource_logs[0].scope_logs[0].log_records
        ids = {record.attributes[0].value.string_value for record in records}
        taken.update(ids - {bad})
        return refusals.get(answer, (400, b"")) if bad in ids else (200, b"")

    hook.answer = collector
    stored.carry({"type": "otlp", "url": hook.url})
    assert taken == set(ids_of(events)) - {bad}
    assert [bad.encode() in reject.event for reject in stored.rejects()] == [True]


@pytest.mark.parametrize("fault", [(200, b"<html>Sign in</html>"), (200, {"ok": True}), (401, b""), (500, b"")])
def test_an_answer_that_is_not_otlp_success_means_try_later(stored, hook, fault):
    stored.keep(cursor_event())
    hook.fault = fault
    stored.carry_for({"type": "otlp", "url": hook.url}, 5_000_000)
    assert (stored.reader().position, stored.rejects()) == (0, [])
