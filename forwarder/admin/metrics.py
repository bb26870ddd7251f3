"""/metrics, for Prometheus. The figures come from the store, so they outlive restarts and cover all replicas."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.responses import Response

from forwarder.admin.visit import Visit
from forwarder.report import Status
from forwarder.store import StoreError
from forwarder.units import SECOND

# Prometheus sees no increase in a series that appears, so each starts at 0.
_REFUSALS = ("400", "401", "404", "405", "413", "415", "503")


def page(visit: Visit) -> Response:
    """Without the store it still answers, to say that we are not ready."""
    try:
        with visit.store.reading() as db:
            found = list(_families(visit.status(db), [rule.id for rule in visit.settings.rules]))
    except StoreError:
        found = []
    ready = _family("ready", "1 if this process can keep events", bool(found) and not visit.fault)
    return Response(generate_latest(_Scrape([ready, *found])), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _families(status: Status, rules: list[str]) -> Iterator[Metric]:
    yield _family("events_total", "Events received and kept", status.events)
    yield _family("duplicates_total", "Events dropped as already known", status.duplicates)
    yield _family("requests_total", "Requests answered with 200", status.requests)
    yield _labelled(
        "requests_refused_total", "Requests refused", "status", dict.fromkeys(_REFUSALS, 0) | status.refused
    )
    yield _family("store_bytes", "What the store holds", status.size)
    yield _family("store_max_bytes", "What the store may hold", status.max_size)
    yield _family("unprocessed_matches", "Rule matches that wait for detection", status.unprocessed_matches)
    yield _labelled("open_alerts", "Alerts that are open", "severity", status.open_alerts)
    none = dict.fromkeys(rules, 0)
    yield _labelled("rule_hits_total", "Hits of a rule", "rule", none | status.hits)
    yield _labelled("rule_errors_total", "Events that a rule could not be tested on", "rule", none | status.rule_errors)

    destinations, channels = status.destinations, status.channels
    by_destination: list[tuple[str, str, Mapping[str, float]]] = [
        ("backlog_events", "Events that wait for it", {d.name: d.backlog for d in destinations}),
        ("backlog_age_seconds", "How long the oldest has waited", {d.name: d.age / SECOND for d in destinations}),
        ("failing", "1 if the latest try failed", {d.name: d.state == "failing" for d in destinations}),
        ("delivered_total", "Events that it took", {d.name: d.delivered for d in destinations}),
        ("rejects", "Events that it refused, which are set aside", {d.name: d.rejects for d in destinations}),
    ]
    for name, about, values in by_destination:
        yield _labelled(f"destination_{name}", about, "destination", values)
    yield _labelled("channel_backlog", "Notifications that wait", "channel", {c.name: c.backlog for c in channels})
    failing = {c.name: c.state == "failing" for c in channels}
    yield _labelled("channel_failing", "1 if the latest try failed", "channel", failing)


def _family(name: str, about: str, value: float) -> Metric:
    return _kind(name)(f"forwarder_{name}", about, value)


def _labelled(name: str, about: str, label: str, values: Mapping[str, float]) -> Metric:
    family = _kind(name)(f"forwarder_{name}", about, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def _kind(name: str) -> type[CounterMetricFamily | GaugeMetricFamily]:
    return CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily


@dataclass
class _Scrape(Collector):
    families: list[Metric]

    def collect(self) -> list[Metric]:
        return self.families
