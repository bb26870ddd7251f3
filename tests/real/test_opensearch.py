"""An untouched cluster takes every ordinary event, whether or not we may install a template."""

from itertools import islice

import pytest

from forwarder.demo.traffic import Traffic
from forwarder.forward.elastic import Elastic
from tests.support.process import cursor_event, eventually, hook_failure
from tests.support.stored import CATALOG

pytestmark = pytest.mark.real

VALUES = [
    "2027-01-02",
    1,
    "text",
    1.5,
    True,
    {"a": 1},
    [1, "a", {"b": []}],
    [],
    None,
    "",
    2**63 - 1,
    1e300,
    "é" * 40_000,
]


def awkward_events():
    yield cursor_event("novel", {"a.b": 1, "a.b.c": 2, "": 3, ".": 4, "a..b": 5, "_id": 6, "prompt": 7, "prompt.id": 8})
    yield cursor_event("novel", {f"key.{number}": number for number in range(5000)})
    yield cursor_event("novel", time="1970-01-01T00:00:00.000000001Z")
    yield cursor_event("novel", time="2554-07-21T23:34:33.709551615Z")
    for number in range(1500):
        yield cursor_event("novel", {f"own.{number}": number})
    for value in VALUES:
        known = dict.fromkeys(CATALOG.attribute_kinds().keys() - {"cursor.event.id", "event.name"}, value)
        yield cursor_event("novel", {"changing": value}, body=value)
        yield cursor_event("grok_bot.shell_command", known if value != VALUES[-1] else {"cursor.model.name": value})


@pytest.mark.parametrize("may_install", [True, False])
def test_every_event_is_indexed_once_and_known_fields_are_searchable(stored, opensearch, monkeypatch, may_install):
    if not may_install:
        monkeypatch.setattr(Elastic, "_offer_template", lambda self: self.call("GET", opensearch.url, b""))
    index = f"logs-forwarder-{str(may_install).lower()}"
    events = [*awkward_events(), *islice(Traffic(seed=1), 500), hook_failure("planted")]
    metric = {"event": "cursor.cost.usage", "value": 2, "metric": {"type": "gauge"}}
    total = stored.keep(*events) + stored.keep(metric, metric | {"value": 0.5})
    for _ in range(2):
        stored.carry({"type": "elastic", "url": opensearch.url, "index": index})
        assert stored.rejects() == []
        stored.write(lambda db: db.run("UPDATE readers SET position = 0"))

    def count(query):
        return opensearch.call("POST", f"/{index}/_count", {"query": {"query_string": {"query": query}}})["count"]

    opensearch.call("POST", f"/{index}/_refresh")
    assert count("*") == total == len(events) + 2
    assert count("forwarder.hook:planted AND labels.cursor_hook_outcome:failed") == 1
    assert count('user.email:"dev1@example.com" AND forwarder.attributes:"own.1499=1499"') == 1
    assert count("numeric_labels.cursor_hook_duration_ms:[2 TO 2500]") > 50
    assert count("forwarder.value:[0.4 TO 0.6]") == 1
    assert bool(opensearch.call("GET", f"/_data_stream/{index}").get("data_streams")) == may_install


def test_the_service_sends_it_events_and_alerts(serve, opensearch):
    service = serve(forward={"search": {"type": "elastic", "url": opensearch.url}})
    service.send(hook_failure())
    search = "/logs-forwarder-default/_search?q=event.kind:alert"
    (hit,) = eventually(lambda: opensearch.call("GET", search).get("hits", {}).get("hits"))
    assert (hit["_source"]["rule"]["id"], hit["_source"]["related"]["user"]) == ("hook-failure", ["dev1@example.com"])
    assert service.run("check", "--live").returncode == 0
