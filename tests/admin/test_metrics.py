import re
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from forwarder.store import StoreError
from tests.support.console import Browser
from tests.support.process import eventually, hook_failure

MANUAL = Path(__file__).parents[2] / "docs/console.md"


def samples(page):
    assert page.status == 200
    found = (sample for family in text_string_to_metric_families(page.html) for sample in family.samples)
    return {" ".join([one.name.removeprefix("forwarder_"), *one.labels.values()]): one.value for one in found}


def test_metrics_follow_events_to_their_alerts_and_destinations(serve, hec):
    hec.fault = (503, {})
    service = serve(forward={"siem": hec.target()})
    event = hook_failure()
    service.send(event)
    service.send(event)
    service.post(b"", media="text/plain")
    expected = {
        "ready": 1,
        "events_total": 1,
        "duplicates_total": 1,
        "requests_total": 2,
        "requests_refused_total 415": 1,
        "requests_refused_total 401": 0,
        "store_max_bytes": 10 * 2**30,
        "unprocessed_matches": 0,
        "rule_hits_total hook-failure": 1,
        "rule_hits_total tool-denied": 0,
        "rule_errors_total hook-failure": 0,
        "open_alerts critical": 0,
        "destination_failing siem": 1,
        "destination_delivered_total siem": 0,
        "destination_rejects siem": 0,
        "channel_backlog terminal": 0,
        "channel_failing terminal": 0,
    }
    found = eventually(lambda: (now := samples(Browser(service).get("/metrics"))).items() >= expected.items() and now)
    growing = ["store_bytes", "open_alerts medium", "destination_backlog_events siem"]
    assert all(found[name] > 0 for name in [*growing, "destination_backlog_age_seconds siem"])
    assert {name.split()[0] for name in found} == set(re.findall(r"\| `forwarder_(\w+)", MANUAL.read_text()))


def test_a_full_store_is_not_ready(inside, stored):
    stored.intake.fault = "the store is full"
    get = inside()
    assert samples(get("/metrics"))["ready"] == 0
    assert "the store is full" in get("/").text


def test_without_the_store_metrics_still_say_so(inside, stored, monkeypatch):
    def down(*_, **__):
        raise StoreError("it is down")

    get = inside(admin="0.0.0.0:4319")
    bearer = f"Bearer {stored.store.secret('admin-token')}"
    for name in ("reading", "secret"):
        monkeypatch.setattr(stored.store, name, down)
    assert samples(get("/metrics", authorization=bearer)) == {"ready": 0}
    assert get("/", authorization=bearer).status == 503
