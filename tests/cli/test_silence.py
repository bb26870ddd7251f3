import pytest

from forwarder.units import HOUR
from tests.support.desk import RULES, broke
from tests.support.process import eventually, hook_failure


def test_a_silence_holds_from_the_next_event_and_through_a_restart_and_never_mutes_the_siem(serve, hook, hec):
    service = serve(notify={"team": hook.route()}, forward={"splunk": hec.target()})
    (added,) = service.json("silence", "add", "--where", "agent=cursor", "--for", "2h", "--reason", "Rollout")
    service.send(hook_failure("before"))
    service.kill()
    service.start()
    service.send(hook_failure("after"))
    eventually(lambda: len({alert["id"] for alert in hec.named("forwarder.alert")}) == 2)

    assert service.run("silence", "remove", added["id"]).returncode == 0
    service.send(hook_failure("heard"))
    (message,) = eventually(lambda: hook.messages)
    assert "hook=heard" in message


def test_silences_are_added_listed_and_removed_and_end_by_themselves(desk, command):
    desk.load()
    desk.send(broke("lint"), broke("other"))
    added = command("silence", "add", "--rule", "medium", "--where", "thing=lint", "--for", "2h", "--reason", "A\x1bB")
    assert added.out == "Silence 1 lasts until 2026-12-13 02:00:00 UTC. It covers 1 open alert.\n"
    command("silence", "add", "--where", "severity=low", "--for", "1 day")
    assert command("silence", "list").row("lint") == "1 medium thing=lint 2026-12-13 02:00:00 UTC A\\x1bB"

    desk.now += 2 * HOUR
    assert command("silence", "list", "--format", "json").objects == [
        {
            "id": 2,
            "rule": None,
            "fields": {"severity": "low"},
            "created": "2026-12-13T00:00:00.000Z",
            "ends": "2026-12-14T00:00:00.000Z",
            "reason": "No reason given",
        }
    ]
    assert command("silence", "remove", 2).out == "Silence 2 has ended.\n"
    assert command("silence", "list").out == "No silence is in force.\n"


@pytest.mark.parametrize("rule", ["medium", "upcoming"])
def test_a_rule_can_be_silenced_while_its_file_is_broken_and_before_it_is_loaded(desk, command, rule):
    desk.load()
    (desk.folder / "rules.yaml").write_text("id: [" if rule == "medium" else str(RULES[0] | {"id": rule}))
    assert command("silence", "add", "--rule", rule, "--where", "thing=a", "--for", "1h").code == 0


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("add --for 1h", "Say what to silence"),
        ("add --rule medium", "--for"),
        ("add --rule medium --for 0", "more than 0"),
        ("add --rule medium --for 2", "not a duration"),
        ("add --rule meduim --for 1h", "Did you mean `medium`?"),
        ("add --rule medium --where user=ana --for 1h", "not grouped by `user`. Use one of severity, thing."),
        ("add --where thing --for 1h", "FIELD=VALUE"),
        ("add --where thing= --for 1h", "FIELD=VALUE"),
        ("add --where thing=a --where thing=b --for 1h", "Add a silence for each"),
        ("add --where severity=urgent --for 1h", "not a severity"),
        ("remove 7", "There is no silence 7"),
        ("remove 99999999999999999999", "Invalid value"),
    ],
)
def test_a_silence_that_could_not_work_is_refused_with_the_remedy(desk, command, arguments, complaint):
    desk.load()
    done = command("silence", *arguments.split())
    assert (done.code, done.out) == (2, "")
    assert complaint in done.err
    assert command("silence", "list", "--format", "json").objects == []
