"""`forwarder replay`."""

import gzip
import json

import pytest
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest

from forwarder.batch import Batch
from forwarder.events.catalog import load_catalog
from forwarder.events.own import own_event
from forwarder.otlp.encode import encode, signal_of
from forwarder.pipeline import Pipeline
from forwarder.store import log, open_store
from forwarder.units import DAY, HOUR, MINUTE, system_clock
from tests.support.authoring import run, write
from tests.support.detection import event, point

RULES = """
    - id: burst
      title: Burst
      match: {event: app.step, level: {gte: 3}}
      threshold: {at_least: 3, within: 10m}
      group_by: user
      message: ${user} reached ${total}
    - {id: idle, title: Idle, match: {event: app.never}}
    - {id: bad, title: Bad, enabled: false, match: {body: {contains: merger}}}
"""
LOGS = [event(n * MINUTE, user="zoë", level=3) for n in range(3)] + [event(body="the merger", user="bo", level=1)]
POINTS = [point(n * MINUTE, 1, user="zoë", level=3) for n in range(3)]


def otlp_json(events, **options):
    signal = signal_of(events[0])
    request = ExportLogsServiceRequest if signal == "logs" else ExportMetricsServiceRequest
    return json.dumps(MessageToDict(request.FromString(encode(events, signal))), **options).encode()


def named(events):
    chunks = Pipeline(load_catalog(), [], print).events(encode(events), "logs", False, 0)
    return [one for chunk, _ in chunks for one in chunk]


def lines(values):
    return b"".join((value if isinstance(value, bytes) else json.dumps(value).encode()) + b"\n" for value in values)


FILES = {
    "logs.pb": lambda: encode(LOGS),
    "metrics.pb": lambda: encode(POINTS, "metrics"),
    "logs.pb.gz": lambda: gzip.compress(encode(LOGS)),
    "logs.json": lambda: otlp_json(LOGS, indent=2),
    "metrics.json": lambda: otlp_json(POINTS, indent=2),
    "windows.json": lambda: b"\xef\xbb\xbf" + otlp_json(LOGS, indent=2).replace(b"\n", b"\r\n"),
    "exporter.jsonl": lambda: lines([otlp_json(LOGS[:1]), b"", b'{"resourceSpans": []}', otlp_json(POINTS[1:])]),
    "exporter.log.1": lambda: gzip.compress(lines(otlp_json([one]) for one in LOGS)),
    "events.ndjson": lambda: lines(named(LOGS)),
    "old-mac.jsonl": lambda: lines(named(LOGS)).replace(b"\n", b"\r"),
    "through-jq.json": lambda: lines(otlp_json([one], indent=2) for one in LOGS),
    "unindented.json": lambda: otlp_json(LOGS, indent=0),
    "requests.json": lambda: b"[" + b",\n".join(otlp_json([one]) for one in LOGS) + b"]",
    "array.json": lambda: json.dumps(named(LOGS), indent=1).encode(),
    "hec.jsonl": lambda: lines({"time": 1, "event": one} for one in named(LOGS)),
}


def replay(folder, *arguments, rules=RULES):
    return run(folder, "replay", "--rules", write(folder, "r.yaml", rules), *arguments)


@pytest.mark.parametrize("name", FILES)
def test_every_kind_of_file_gives_the_same_alert(tmp_path, name):
    ran = replay(tmp_path, write(tmp_path, name, FILES[name]()), "--format", "json")
    (alert,) = ran.objects
    assert (ran.code, alert["event"], alert["state"], alert["rule"]) == (0, "forwarder.alert", "open", "burst")
    assert (alert["message"], alert["group"], alert["count"]) == ("zoë reached 3", {"user": "zoë"}, 3)
    assert (alert["first"], alert["last"]) == ("2026-12-13T00:00:00.000Z", "2026-12-13T00:02:00.000Z")


def test_it_prints_the_alerts_and_a_table_and_leaves_nothing_behind(tmp_path):
    write(tmp_path, "a.pb", encode(LOGS))
    assert replay(tmp_path, "a.pb", "a.pb").out.splitlines() == [
        "2026-12-13 00:00:00 UTC  medium    burst  x3  zoë reached 3",
        "",
        "RULE   SEVERITY  MATCHES  HITS  ALERTS  MESSAGES",
        "burst  medium          3     3       1         1",
        "",
        "4 events, 4 duplicates, 1 alert. 1 rule matched nothing.",
    ]
    assert {path.name for path in tmp_path.iterdir()} == {"a.pb", "r.yaml"}


def test_event_time_is_the_clock_so_the_order_of_files_does_not_matter(tmp_path):
    rules = "{id: r, title: T, match: {event: app.step}, unless: {match: {event: app.ok}, within: 1m}}"
    events = [event(0), event(30 * MINUTE), event(DAY), event(DAY + MINUTE, "app.ok"), event(2 * DAY)]
    files = [write(tmp_path, f"{number}.pb", encode([one])) for number, one in enumerate(events)]
    forwards, backwards = (replay(tmp_path, *files[::step], "--format", "json", rules=rules) for step in (1, -1))
    assert forwards.out == backwards.out
    assert [(alert["count"], alert["state"]) for alert in forwards.objects] == [(2, "closed"), (1, "open")]


def test_silence_is_timed_exactly_though_only_some_signs_of_life_are_kept(tmp_path):
    rules = """
        - {id: thinned, title: T, silent_for: 1h, group_by: agent}
        - {id: whole, title: T, silent_for: 1h, group_by: agent, match: {event: app.step}}
    """
    minutes = [30, 1, 50, 109, 179, 185, 190, 200, 400]
    write(tmp_path, "a.pb", encode([event(minute * MINUTE) for minute in minutes]))
    alerts = replay(tmp_path, "a.pb", "--format", "json", rules=rules).objects
    for rule in ("thinned", "whole"):
        assert [alert["first"][11:16] for alert in alerts if alert["rule"] == rule] == ["01:49", "03:20"]


def test_explain_gives_matches_and_misses_but_no_content(tmp_path):
    write(tmp_path, "a.pb", encode(LOGS))
    ran = replay(
        tmp_path, "a.pb", "--explain", "--format", "json", *(f"--rule={one}" for one in ("burst", "idle", "bad"))
    )
    assert {alert["rule"] for alert in ran.objects} == {"burst", "bad"}
    for text in [
        "burst: 3 events matched, making 3 hits.",
        'yes  level: {"gte":3}  (it is 3)',
        'no   level: {"gte":3}  (it is 1)',
        "idle: no event has a name or a field that it asks for.",
        'yes  body: {"contains":"merger"}  (it is "[content]")',
    ]:
        assert text in ran.err
    assert "the merger" not in ran.out + ran.err


def test_a_rule_that_fails_is_reported_and_explained(tmp_path):
    write(tmp_path, "a.pb", encode([event(items=[{"size": 1}, {"size": "big"}])]))
    code, out, err = replay(tmp_path, "a.pb", "--explain", rules="{id: r, title: T, match: {'$..items[/size]': 1}}")
    assert code == 0
    assert "TypeError" in out and "The rule r failed on 1 event." in err


def test_since_reads_what_the_store_received_and_applies_overrides(tmp_path):
    write(tmp_path, "r.yaml", "{id: r, title: T, match: {level: 3}}")
    write(tmp_path, "forwarder.yaml", "store: data\nrules: r.yaml\noverrides: {r: {severity: high}}")
    own = own_event("auth_failed", {"level": 3}, system_clock())
    with open_store(tmp_path / "data") as store, store.transaction() as db:
        for age, events in [(2 * DAY, named(LOGS[:1])), (HOUR, [*named(LOGS[1:]), own])]:
            log.append_own(db, Batch.of(events), system_clock() - age)
    for since, count in [("24h", 2), ("1 week", 3)]:
        ran = run(tmp_path, "replay", "--since", since, "--explain", "--format", "json")
        assert [(alert["severity"], alert["count"]) for alert in ran.objects] == [("high", count)]
        assert "auth_failed" not in ran.err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pb", encode(LOGS)[:-3], "a.pb: the protobuf is "),
        ("a.dat", encode(LOGS), "must end in .pb"),
        ("a.gz", gzip.compress(b"{}\n" * 99)[:-9], "cannot be read"),
        ("a.json", "{}".encode("utf-16"), "Save it as UTF-8"),
        ("a.jsonl", b'{}\n\n{"resourceLogs": [', "a.jsonl:3: not JSON"),
        ("a.jsonl", b'{}\n{"event": "x", "value": NaN}', "a.jsonl:2: not JSON"),
        ("a.jsonl", b"{}\n// Monday\n{}", "a.jsonl:2: not JSON: remove what is not in brackets"),
        ("a.jsonl", b'{"msg": "hello"}', "a.jsonl:1: this is neither"),
        ("a.jsonl", b'{"event": "x"}', "needs `event`, `id` and `time`"),
        ("a.jsonl", b'{"event": "x", "id": "1", "time": "today"}', "ISO 8601"),
        ("a.jsonl", b'{"event": "x", "id": "1", "time": "9999-12-31T23:00-05:00"}', "ISO 8601"),
        ("a.jsonl", b'{"event": "x", "id": "1", "time": "2027-01-02", "attributes": []}', "must be objects"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, name, content, message):
    code, out, err = replay(tmp_path, write(tmp_path, name, content).name)
    assert (code, out) == (2, "")
    assert message in err


def test_an_empty_file_of_events_or_of_rules_does_not_pass_for_a_quiet_day(tmp_path):
    assert "a.json: there are no log records" in replay(tmp_path, write(tmp_path, "a.json", "").name).err
    code, _, err = replay(tmp_path, "a.json", rules="")
    assert code == 2 and "no rules to run" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Name the files"),
        (["r.yaml", "--since", "1h"], "one of the two"),
        (["--since", "1h"], "There is no store"),
        (["--since", "24"], "not a duration"),
        (["nowhere.pb"], "does not exist"),
        (["r.yaml", "--rule", "burts"], "Did you mean `burst`?"),
    ],
)
def test_bad_usage_exits_with_2(tmp_path, arguments, message):
    code, _, err = replay(tmp_path, *arguments)
    assert code == 2
    assert message in err
