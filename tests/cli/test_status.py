import pytest

from forwarder.store import readers
from forwarder.units import HOUR, MINUTE
from tests.support.desk import broke
from tests.support.process import eventually, hook_failure


def test_status_follows_a_running_service_and_needs_neither_it_nor_its_secrets(serve, hec, bulk, hook):
    hec.token = "another"
    service = serve(forward={"splunk": hec.target(), "elastic": bulk.target()}, notify={"team": hook.route()})
    event = hook_failure()
    service.send(event)
    service.send(event)
    assert service.post(b"not OTLP", media="application/json").status == 400
    eventually(lambda: hook.messages and bulk.named("forwarder.alert") and "splunk failed" in service.log)
    assert service.stop() == 0

    service.configure(notify={"team": {"url": "${env:NOT_SET_HERE}"}})
    (status,) = service.json("status")
    assert (status["events"], status["duplicates"], status["refused"]) == (1, 1, {"400": 1})
    assert status["hits"]["hook-failure"] == 1
    elastic, splunk = status["destinations"]
    assert (elastic["state"], splunk["state"], splunk["delivered"]) == ("ok", "failing", 0)
    assert splunk["backlog"] >= 2 and splunk["age"] > 0
    assert "Check `token`" in splunk["error"]
    assert [(channel["name"], channel["state"]) for channel in status["channels"]] == [("team", "ok")]


def test_status_says_what_has_been_failing_for_how_long_and_why(desk, hook, hec, command):
    hook.fault = (404, b"")
    desk.load(notify={"team": hook.route()}, forward={"splunk": hec.target()})
    desk.write(desk.write(readers.take, readers.DESTINATION + "splunk").fail, "It is down.", desk.now)
    desk.send(broke(), broke("b", "high"))
    desk.now += 90 * MINUTE
    status = command("status")
    assert status.row("Service") == "Service last seen running at 2026-12-13 00:00:00 UTC. It seems to be stopped"
    assert status.row("Alerts") == "Alerts open: 1 high, 1 medium"
    assert status.row("splunk") == "splunk failing for 1h30m 4 1h30m 0 0 It is down."
    assert status.row("team").startswith("team failing for 1h30m 2 never The service answered 404.")
    desk.settle()
    assert "stopped" not in command("status").out


def test_a_recipient_that_was_removed_is_listed_only_while_messages_wait_for_it(desk, mail, command):
    mail.unknown = {"gone@example.com"}
    desk.load(notify={"mail": mail.route("soc@example.com", "gone@example.com")})
    desk.send(broke())
    desk.load(notify={"mail": mail.route("soc@example.com")})
    assert command("status").row("gone") == "mail/gone@example.com removed 1 never"
    command("silence", "add", "--rule", "medium", "--for", "1m")
    desk.now += HOUR
    assert "gone" not in command("status").out


@pytest.mark.parametrize("arguments", [["status"], ["alerts"], ["silence", "list"]])
@pytest.mark.parametrize(
    ("config", "complaint"),
    [("store: elsewhere", "There is no store at"), ("stor: store", "Did you mean `store`?"), (None, "cannot be read")],
)
def test_commands_name_what_keeps_them_from_the_store_and_create_none(desk, command, arguments, config, complaint):
    if config:
        (desk.folder / "other.yaml").write_text(config)
    done = command(*arguments, "--config", "other.yaml")
    assert (done.code, done.out) == (2, "")
    assert complaint in done.err
    assert not (desk.folder / "elsewhere").exists()
