from contextlib import suppress

import pytest

from forwarder.rules.load import BUILTIN, read_rules
from tests.agents.cases import CASE, KEY, PRIVATE
from tests.support.authoring import run
from tests.support.process import eventually, hook_failure


@pytest.fixture(scope="session")
def builtin_rules():
    return read_rules([BUILTIN], {})


@pytest.fixture
def start(serve, hook, hec, bulk, builtin_rules):
    """The real process with the built-in rules, none of which waits for a partner. Every alert is sent singly."""
    pairs = {name: file.document.data["unless"] for name, file in builtin_rules.items() if file.rule.unless}
    return lambda **config: serve(
        overrides={name: {"unless": unless | {"wait": "0s"}} for name, unless in pairs.items()},
        notify={"team": hook.route(min_severity="info", burst=1000)},
        forward={"splunk": hec.target(), "elastic": bulk.target(content=False)},
        **config,
    )


@pytest.fixture
def verify(hook, hec, bulk):
    """Hold what a service made of an agent's requests against the cases in them. Returns their events, by case."""

    def check(service, agent, cases):
        (last,) = service.send(hook_failure("sent-last"))
        eventually(lambda: last in hec.ids() and last in bulk.ids() and "sent-last" in str(hook.messages))
        events = {about: [e for e in hec.events if e.get("attributes", {}).get(CASE) == about] for about in cases}
        for about, case in cases.items():
            assert [(e["agent"], case.seen_in(e)) for e in events[about]] == [(agent, case.fields)] * case.times, about

        expected = {about: case.alerts for about, case in cases.items()}
        with suppress(AssertionError):  # The comparison below says what is missing.
            eventually(lambda: all(map(hook.about, set().union(*expected.values()))), seconds=15)
        alerts = run(service.folder, "alerts", "--format", "json").objects
        raised = {
            about: {alert["rule"] for alert in alerts if any(event["id"] in alert["event_ids"] for event in own)}
            for about, own in events.items()
        }
        assert raised == expected
        eventually(lambda: len(hook.messages) == len(alerts))

        assert PRIVATE in str(hec.events)
        assert KEY not in str(hec.events)
        for without_content in (hook.messages, alerts, bulk.documents, service.log):
            assert PRIVATE not in str(without_content)
            assert KEY not in str(without_content)
        return {about: own[0] for about, own in events.items()}

    return check
