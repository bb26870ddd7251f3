"""What rules see of events, and what their alerts show."""

import pytest

from forwarder.events.own import own_event
from forwarder.fields import to_json
from forwarder.text import as_text
from tests.support.detection import START, event, rule, running

UNSORTABLE = "$.attributes.items[/size]"  # Sorting a number among text raises an error.


def test_content_can_be_matched_and_grouped_by_but_is_never_shown_or_remembered():
    keys = ["body", "$.body.plan", "$..plan", "gen_ai.prompt", "$.attributes", "attributes", "$.*"]
    written = rule(
        match={"$.body.plan": {"contains": "merger"}},
        group_by=keys,
        message=" ".join(f"${{{key}}}" for key in [*keys, "user"]),
        unless={"match": {"event": "app.other"}, "same": "body", "within": "1m"},
        threshold={"at_least": 1, "within": "1m", "distinct": "gen_ai.prompt"},
    )
    with running(written) as bench:
        for text in ("merger one", "merger two"):
            bench.send(event(body=f'{{"plan": "{text}"}}', user="ana", **{"gen_ai.prompt": text}))
        assert "merger" not in str(bench.db.run("SELECT * FROM waiting"))
        bench.run_to(10**9)
        assert [alert.message for alert in bench.alerts()] == ["[content] " * len(keys) + "ana"] * 2
        assert b"merger" not in to_json(bench.alerts())


def test_a_command_is_shown_masked_clipped_and_on_one_line():
    token = "ghp_" + "a1B2" * 9
    command = {"cursor.grok_bot.shell.command": f"echo {token}\n" + "x" * 5000}
    with running(rule(match={"command": {"exists": True}}, message="${command}")) as bench:
        bench.send(event(name="cursor.grok_bot.shell_command", **command))
        message = bench.alerts()[0].message
    assert message.startswith("echo ") and message.endswith("x… [clipped]") and len(message) < 400
    assert token not in message and "\n" not in message


def test_a_missing_field_is_a_group_of_its_own_and_prints_as_unknown():
    with running(rule(group_by="team", message="Team ${team}")) as bench:
        for at, fields in enumerate([{"team": 7}, {"team": "7"}, {}, {}, {"team": "unknown"}]):
            bench.send(event(**fields), at=at)
        assert [(alert.group["team"], alert.count, alert.message) for alert in bench.alerts()] == [
            (7, 2, "Team 7"),
            (None, 2, "Team unknown"),
            ("unknown", 1, "Team unknown"),
        ]


@pytest.mark.parametrize(
    "keys",
    [
        {"match": {UNSORTABLE: {"exists": True}}},
        {"except": {UNSORTABLE: "x"}},
        {"group_by": UNSORTABLE},
        {"message": f"${{{UNSORTABLE}}}"},
    ],
)
def test_a_rule_that_fails_on_one_event_stops_nothing(keys):
    with running(rule(id="frail", **keys), rule(id="sound")) as bench:
        bench.send(event(items=[{"size": 1}, {"size": "big"}]), event(items=[{"size": 1}]))
        assert (bench.errors, bench.hits) == (["frail"], {"frail": 1, "sound": 2})


def test_a_silence_rule_that_fails_refuses_no_request():
    with running(rule(id="frail", silent_for="1h", message=f"${{{UNSORTABLE}}}"), rule(id="sound")) as bench:
        bench.send(event(items=[{"size": 1}, {"size": "big"}]))
        assert (bench.errors, bench.hits) == (["frail"], {"sound": 1})


@pytest.mark.parametrize(
    ("match", "seen"),
    [
        ({"event": "forwarder.auth_failed"}, True),
        ({"event": ["forwarder.alert", "forwarder.auth_failed"]}, True),
        ({"event": {"startswith": "forwarder."}}, True),
        ({"event": {"in": "troubles"}}, True),
        ({"reason": "bad"}, False),
        ({"agent": "forwarder"}, False),
        ({"event": {"regex": "."}}, False),
        ({"event": {"not": "forwarder.store_filling"}}, False),
        ([{"event": "forwarder.store_filling"}, {"reason": "bad"}], False),
    ],
    ids=as_text,
)
def test_own_events_are_seen_only_where_named_and_alerts_never(match, seen):
    with running(rule({"troubles": ["forwarder.auth_failed"]}, match=match)) as bench:
        own = [own_event(name, {"reason": "bad"}, START) for name in ("auth_failed", "alert")]
        assert [found.number for found in bench.pipeline.batch_of(own).matches] == [0] * seen


def test_a_sender_cannot_pass_for_forwarder():
    rules = [rule(id=name, match={"event": f"{name}.auth_failed"}) for name in ("forwarder", "external.forwarder")]
    with running(*rules) as bench:
        bench.send(event(name="forwarder.auth_failed"))
        assert bench.hits == {"external.forwarder": 1}


def test_an_event_that_meets_two_alternatives_is_one_hit_and_a_disabled_rule_has_none():
    with running(rule(match=[{"a": "x"}, {"b": ["y", "z"]}]), rule(id="off", enabled=False)) as bench:
        bench.send(event(a="x", b=["y", "z"]))
        assert bench.hits == {"r": 1}
