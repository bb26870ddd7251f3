"""The main job, through the real process: the official SDK sends, and people and SIEMs receive."""

import logging
from pathlib import Path

import pytest
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.resources import Resource

from forwarder.otlp.encode import encode
from tests.support.process import JSON, cursor_event, eventually, hook_failure, ids_of

ROOT = Path(__file__).parents[1]
SLACK = "slack://T0AAAAAAA/B0BBBBBBB/" + "x" * 24
CURSOR = Resource({"service.name": "cursor", "cursor.user.email": "Ana@Example.com"})
BOT = "cursor.grok_bot."
INCIDENTS = {
    "cursor.cloud_agent.mcp_auth_error": {"cursor.mcp.server.name": "github"},
    "cursor.hook.execution_complete": {"cursor.hook.name": "lint", "cursor.hook.outcome": "timeout"},
    BOT + "guardrail": {BOT + "guardrail.kind": "loop_detected", BOT + "guardrail.action": "stopped"},
    BOT + "tool_decision": {
        "cursor.tool.name": "<!channel> a<b",
        BOT + "decision.source": "human",
        BOT + "decision.outcome": "denied",
    },
}
RULES = ["guardrail-stop", "hook-failure", "mcp-auth-error", "tool-denied"]


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch, caplog):
    monkeypatch.setenv("NO_PROXY", "*")
    yield
    assert not [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]


def test_the_sdks_events_reach_slack_email_splunk_and_elastic(serve, hook, mail, hec, bulk):
    service = serve(
        fake_services=hook.url,
        tokens={"cursor-prod": "sender-secret"},
        notify={"slack": {"url": SLACK}, "mail": mail.route("soc@example.com") | {"min_severity": "high"}},
        forward={"splunk": hec.target(index="agents"), "elastic": bulk.target()},
    )
    options = {"headers": {"Authorization": "Bearer sender-secret"}, "compression": Compression.Gzip}
    logs = LoggerProvider(CURSOR)
    logs.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter(f"{service.url}/v1/logs", **options)))
    for name, attributes in INCIDENTS.items():
        logs.get_logger("cursor.telemetry").emit(event_name=name, attributes=attributes | {"cursor.event.id": name})
    logs.shutdown()
    reader = PeriodicExportingMetricReader(OTLPMetricExporter(f"{service.url}/v1/metrics", **options))
    metrics = MeterProvider([reader], CURSOR)
    metrics.get_meter("cursor.telemetry").create_counter("cursor.cost.usage").add(0.25)
    metrics.shutdown()

    for siem in (hec, bulk):
        eventually(lambda siem=siem: len(siem.ids()) == 5 and len(siem.named("forwarder.alert")) == 4)
        assert sorted(alert["rule"] for alert in siem.named("forwarder.alert")) == RULES
        (event,) = siem.named("cursor.cloud_agent.mcp_auth_error")
        assert (event["user"], event["sender"], event["mcp_server"]) == ("ana@example.com", "cursor-prod", "github")
        assert siem.named("cursor.cost.usage")[0]["value"] == 0.25

    eventually(lambda: len(hook.payloads) == 4)
    texts = [payload["attachments"][0]["text"] for payload in hook.payloads]
    assert "github" in texts[0], "the most severe goes first"
    assert all("What to do: " in text and "UTC" in text for text in texts)
    assert any("&lt;!channel&gt; a&lt;b" in text for text in texts)
    assert not any("<" in text for text in texts)

    (email,) = eventually(lambda: mail.inboxes["soc@example.com"])
    assert email["Subject"] == "[HIGH] MCP server refused its credentials"
    assert email.get_content_type() == "text/plain"
    assert "Users: ana@example.com" in email.get_content()


def test_a_request_sent_three_times_gives_each_event_and_alert_once(serve, hook, hec, bulk):
    service = serve(notify={"team": hook.route()}, forward={"splunk": hec.target(), "elastic": bulk.target()})
    events = [hook_failure(), hook_failure(), cursor_event()]
    for restart in (False, True, False):
        assert service.post(encode(events)).status == 200
        if restart:
            assert service.stop() == 0
            service.start()
    last = service.send(hook_failure("marker"))

    eventually(lambda: len(hook.messages) >= 2)
    assert ["hook=lint" in message for message in hook.messages] == [True, False]
    for siem in (hec, bulk):
        eventually(lambda siem=siem: len(siem.named("forwarder.alert")) >= 2)
        assert siem.ids() == ids_of(events) + last
        assert [alert["count"] for alert in siem.named("forwarder.alert")] == [2, 1]


def test_with_no_channel_alerts_are_printed_and_start_up_says_where_things_go(serve, hec):
    service = serve(forward={"splunk": hec.target()})
    service.send(hook_failure("lint\x1b[2J"))
    assert service.post((ROOT / "docs/hook-failure.json").read_bytes(), media=JSON).status == 200
    eventually(lambda: service.log.count("What to do") == 2)
    shown = (ROOT / "README.md").read_text().partition("```text")[2].partition("```")[0]
    assert all(line in service.log for line in shown.splitlines())
    assert "Hook lint\\x1b[2J failed" in service.log
    assert f"Events go to splunk (splunk, {hec.url})" in service.log
    assert "Alerts go to this terminal" in service.log


def test_what_was_acknowledged_arrives_after_a_kill(serve, hook, hec):
    hec.fault = hook.fault = (503, b"")
    service = serve(notify={"team": hook.route()}, forward={"splunk": hec.target()})
    sent = service.send(hook_failure(), cursor_event())
    service.kill()
    hec.fault = hook.fault = None
    service.start()
    eventually(lambda: hec.ids() == sent)
    assert len(eventually(lambda: hook.about("hook-failure"))) == 1
