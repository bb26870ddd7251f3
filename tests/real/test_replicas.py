"""Real processes that share a real PostgreSQL."""

import signal

import pytest

from forwarder.otlp.encode import encode
from tests.support.process import cursor_event, eventually, fetch, hook_failure, ids_of

pytestmark = pytest.mark.real


@pytest.fixture
def config(postgres, hec, hook):
    return {"store": postgres.new_database(), "forward": {"splunk": hec.target()}, "notify": {"team": hook.route()}}


def leads_everything(service, hec, hook):
    """Once it has been seen to forward and to notify, it holds those locks."""
    sent = service.send(hook_failure("first"))
    eventually(lambda: hec.ids() == sent and hook.messages)
    return service


def test_a_channel_that_fails_and_recovers_gets_one_message_from_two_replicas(serve, config, hec, hook):
    hook.fault = (500, b"")
    replicas, events = [serve(name, wait=False, **config) for name in ("one", "two")], [hook_failure()]
    for replica in replicas:
        replica.wait().send(*events)
    eventually(lambda: len(hook.requests) >= 2)
    hook.fault = None
    eventually(lambda: hook.messages)
    last = replicas[0].send(hook_failure("marker"))
    eventually(lambda: len(hook.messages) >= 2 and len(hec.ids()) >= 2)
    assert ["hook=lint" in message for message in hook.messages] == [True, False]
    assert hec.ids() == ids_of(events) + last


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_readers_move_when_their_replica_dies_or_freezes(serve, config, hec, hook, how):
    leader, other = leads_everything(serve("one", **config), hec, hook), serve("two", **config)
    leader.process.send_signal(how)
    body = encode(events := [hook_failure("second")])
    eventually(lambda: other.post(body).status == 200)
    eventually(lambda: ids_of(events)[0] in hec.ids() and any("hook=second" in message for message in hook.messages))

    leader.process.send_signal(signal.SIGCONT)
    other.send(hook_failure("third"))
    eventually(lambda: any("hook=third" in message for message in hook.messages))
    assert sum("hook=second" in message for message in hook.messages) == 1


def test_while_the_database_is_away_senders_get_503_and_people_are_told(serve, config, postgres, hec, hook):
    service, events = leads_everything(serve(**config, log_level="debug"), hec, hook), [cursor_event()]
    postgres.stop()
    try:
        assert service.post(encode(events)).status == fetch(f"{service.url}/readyz").status == 503
        assert fetch(f"{service.url}/healthz").status == 200
        eventually(lambda: hook.about("forwarder-store-unavailable"))
    finally:
        postgres.start()
    eventually(lambda: fetch(f"{service.url}/readyz").status == 200)
    sent = service.send(*events)
    eventually(lambda: sent[0] in hec.ids())
    assert "database-secret" not in service.log + "".join(hook.messages)


def test_the_commands_and_the_console_work_on_it(serve, config, hec, hook):
    service = leads_everything(serve(**config, admin_token="admin-secret"), hec, hook)
    (alert,) = service.json("alerts")
    assert service.json("alerts", alert["alert_id"])[0]["events"][0]["hook"] == "first"
    assert service.run("silence", "add", "--rule", "hook-failure", "--for", "1h", "--reason", "Known").returncode == 0
    assert [silence["reason"] for silence in service.json("silence", "list")] == ["Known"]
    assert service.json("status")[0]["open_alerts"]["medium"] == 1
    assert service.json("rejects") == []
    assert [replayed["rule"] for replayed in service.json("replay", "--since", "1h")] == ["hook-failure"]
    for page in ("/", "/rules", "/silences", f"/alerts/{alert['alert_id']}", "/metrics"):
        assert fetch(service.admin_url + page, headers={"Authorization": "Bearer admin-secret"}).status == 200
