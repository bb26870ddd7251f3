"""Who is told of each change of an alert."""

from contextlib import closing

import pytest

from forwarder import report
from forwarder.detect.engine import published
from forwarder.notify import outbox, silences
from forwarder.units import DAY, GIB, HOUR, MINUTE, readable
from tests.support.desk import RULES, Desk, broke, storm
from tests.support.detection import START


def titles(hook):
    return [payload["title"] for payload in hook.payloads]


def test_a_thousand_matches_are_one_message_at_once_and_a_follow_up_that_accounts_for_the_rest(desk, hook):
    desk.load(notify={"team": hook.route()})
    desk.send(broke())
    assert len(hook.messages) == 1
    desk.send(*(broke() for _ in range(999)))
    desk.wait(HOUR - 1)
    assert len(hook.messages) == 1
    desk.wait(1)
    desk.wait(DAY, steps=3)
    assert titles(hook) == ["[MEDIUM] Something medium", "[MEDIUM] Something medium (999 more)"]
    assert "Count: 1,000\n" in hook.messages[1]
    assert desk.told_siem() == [("opened", 1), ("followed_up", 1000), ("closed", 1000)]


def test_a_days_backlog_is_a_few_messages_with_full_counts_and_the_original_times(desk, hook):
    desk.load(notify={"team": hook.route()})
    for hour in range(-24, 0):
        desk.send(*(broke(at=hour * HOUR + minute * MINUTE) for minute in range(10)))
        desk.wait(MINUTE // 24)
    desk.wait(3 * HOUR, steps=3)
    _, follow_up = hook.messages
    assert "Count: 240\n" in follow_up
    assert f"When: {readable(START - DAY)} to {readable(START - 51 * MINUTE)}\n" in follow_up


def test_a_late_match_is_told_and_one_from_next_year_ends_nothing(desk, hook):
    desk.load(notify={"team": hook.route()})
    desk.send(broke("late", at=-2 * HOUR))
    desk.send(broke("early", at=365 * DAY))
    desk.send(broke("late"))
    assert len(hook.messages) == 2
    assert [(alert.state, alert.count) for alert in desk.alerts() if alert.group["thing"] == "late"] == [("open", 2)]


@pytest.mark.parametrize(
    ("route", "told", "fate"),
    [
        ({}, {"a", "b", "c"}, "sent"),
        ({"min_severity": "low"}, {"a", "b", "c", "d"}, "sent"),
        ({"min_severity": "HIGH"}, {"c"}, "below the severity"),
        ({"match": {"thing": ["b", "d"]}}, {"b"}, "not routed"),
        ({"match": {"severity": "high"}}, {"c"}, "not routed"),
        ({"except": {"rule": "medium", "thing": "a"}}, {"b", "c"}, "not routed"),
    ],
)
def test_a_channel_gets_what_its_route_asks_for_and_the_siem_gets_all(desk, hook, route, told, fate):
    desk.load(notify={"team": hook.route(**route)})
    desk.send(broke("a"))
    desk.now += 1
    desk.send(broke("b"), broke("c", "high"), broke("d", "low"))
    assert {payload["message"].split()[2] for payload in hook.payloads} == told
    assert desk.fates() == [("team", fate)]
    assert len(desk.told_siem()) == 4


def test_only_a_channel_that_asks_and_was_told_hears_that_an_alert_went_quiet(desk, hook):
    unaware = hook.route(when_quiet=True, min_severity="high")
    desk.load(notify={"asks": hook.route(when_quiet=True), "plain": hook.route(), "unaware": unaware})
    desk.send(broke())
    desk.wait(HOUR)
    assert titles(hook)[2:] == ["[MEDIUM] Something medium (quiet now)"]
    assert "What to do" not in hook.messages[2]
    assert desk.fates()[3:] == [("asks", "sent")]


def test_a_hit_after_the_closing_is_a_new_alert(desk, hook):
    desk.load(notify={"team": hook.route()})
    desk.send(broke())
    desk.wait(HOUR)
    desk.send(broke())
    assert titles(hook) == ["[MEDIUM] Something medium"] * 2
    assert [alert.state for alert in desk.alerts()] == ["closed", "open"]


@pytest.mark.parametrize("channel", ["team", "renamed"])
def test_a_waiting_message_outlives_the_renaming_of_its_rule_and_its_channel(desk, hook, channel):
    hook.fault = (503, b"")
    desk.load(notify={"team": hook.route()})
    desk.send(broke())
    hook.fault = None
    for _ in range(2):
        desk.load([rule | {"id": f"new-{rule['id']}"} for rule in RULES], notify={channel: hook.route()})
        desk.settle()
    assert len(hook.about("medium")) == 1


def test_a_removed_channels_messages_go_to_none_that_had_them_and_are_dropped_with_a_reason(desk, hook, mail):
    hook.fault = (503, b"")
    desk.load(notify={"mail": mail.route("soc@example.com"), "team": hook.route()})
    desk.send(broke())
    desk.load(notify={"mail": mail.route("soc@example.com")})
    desk.settle()
    assert len(mail.inboxes["soc@example.com"]) == 1
    assert "was removed" in desk.history()[1].explain()
    desk.write(outbox.abandon, ["mail/soc@example.com"], desk.now + 1)
    assert desk.fates()[1] == ("team", "dropped")
    assert desk.read(outbox.backlogs) == {}


@pytest.mark.parametrize(
    ("rule", "fields", "fate"),
    [
        ("medium", {}, "silenced"),
        ("medium", {"thing": "LINT"}, "silenced"),
        (None, {"thing": "lint", "severity": "medium"}, "silenced"),
        ("high", {}, "sent"),
        ("medium", {"thing": "lin"}, "sent"),
        (None, {"thing": "lint", "hook": "lint"}, "sent"),
    ],
)
def test_a_silence_mutes_people_for_what_it_names_and_never_the_siem(desk, hook, rule, fields, fate):
    desk.load(notify={"team": hook.route()})
    desk.write(outbox.silence, rule, fields, desk.now, HOUR, "Known")
    desk.send(broke("lint"))
    assert desk.fates() == [("team", fate)]
    assert len(hook.messages) == (fate == "sent")
    assert desk.told_siem() == [("opened", 1)]


@pytest.mark.parametrize(("value", "typed"), [(None, "unknown"), (3.0, "3"), (True, "true"), ("a\tb ", "a\\tb")])
def test_a_silence_takes_a_value_as_the_message_showed_it(desk, hook, value, typed):
    desk.load(notify={"team": hook.route()})
    desk.send(broke(value))
    assert f"Group: thing={typed}" in hook.messages[0]
    assert silences.Silence(1, None, {"thing": typed}, 0, 1, "").covers(desk.alerts()[0])


def test_a_silence_stops_what_is_waiting_and_follow_ups_come_again_once_it_ends(desk, hook):
    hook.fault = (503, b"")
    desk.load(notify={"team": hook.route()})
    desk.send(broke())
    desk.write(outbox.silence, "medium", {}, desk.now, 30 * MINUTE, "Being mended")
    hook.fault = None
    desk.send(broke())
    desk.wait(HOUR, steps=4)
    assert desk.history()[0].explain() == f"Silence 1, until {readable(START + 30 * MINUTE)}: Being mended"
    assert titles(hook) == ["[MEDIUM] Something medium (1 more)"]


def test_the_outbox_works_on_either_kind_of_store(place, tmp_path, hook):
    with closing(Desk(tmp_path, place)) as desk:
        hook.fault = (503, b"")
        desk.load(notify={"old": hook.route()})
        desk.send(*storm(6))
        desk.write(outbox.silence, None, {"thing": "t0"}, desk.now, HOUR, "Known")
        hook.fault = None
        desk.load(notify={"new": hook.route(burst=2)})
        desk.wait(MINUTE)
        assert titles(hook)[2:] == ["[MEDIUM] Digest of 3 alerts"]
        assert desk.read(published)["medium"] == ["thing"]
        channels = desk.read(report.status, desk.store, GIB, [], ["new"], desk.now).channels
        assert [(c.name, c.state, c.backlog) for c in channels] == [("new", "ok", 0), ("old", "removed", 5)]
