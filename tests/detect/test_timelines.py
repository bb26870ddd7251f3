"""Send this at one time, and expect that at another."""

import pytest

from forwarder.detect import groups
from forwarder.units import DAY, HOUR, MINUTE, SECOND
from tests.support.detection import START, event, point, rule, running

YEAR = 365 * DAY
THREE = {"at_least": 3, "within": "10m"}
PARTNER = {"match": {"event": "app.other"}, "same": "call", "within": "2m"}
STATE = ("marks", "waiting", "tallies", "known_groups")


def test_an_alert_opens_at_once_is_followed_up_while_it_grows_and_then_closes():
    with running(rule(message="For ${user}")) as bench:
        for minute, user in [(0, "ana"), (10, "bo"), (70, "ana"), (200, "cy")]:
            bench.send(event(minute * MINUTE, user=user), at=minute * MINUTE)
        assert bench.changes == [
            (0, "opened", 1),
            (HOUR, "followed_up", 2),
            (2 * HOUR, "followed_up", 3),
            (3 * HOUR, "closed", 3),
            (200 * MINUTE, "opened", 1),
        ]
        assert [(one.message, one.users) for one in bench.alerts()] == [("For ana", ["ana", "bo"]), ("For cy", ["cy"])]


def test_a_thousand_matches_and_then_quiet_are_all_accounted_for():
    with running(rule()) as bench:
        bench.send(event())
        bench.send(*(event(SECOND, user=f"u{n}") for n in range(999)), at=SECOND)
        bench.run_to(DAY)
        assert bench.changes == [(0, "opened", 1), (HOUR, "followed_up", 1000), (2 * HOUR, "closed", 1000)]
        assert [(len(alert.users), len(alert.events)) for alert in bench.alerts()] == [(5, 20)]


def test_a_days_backlog_in_a_minute_is_one_alert_with_the_original_times():
    with running(rule()) as bench:
        for hour in range(24):
            bench.send(*(event(hour * HOUR + n * MINUTE) for n in range(10)), at=DAY + hour * 2 * SECOND)
        bench.run_to(2 * DAY)
        assert [change[1:] for change in bench.changes] == [("opened", 10), ("followed_up", 240), ("closed", 240)]
        assert [(alert.first, alert.last) for alert in bench.alerts()] == [(START, START + 23 * HOUR + 9 * MINUTE)]


@pytest.mark.parametrize("lateness", [2 * HOUR, 14 * DAY])
def test_a_late_stamp_is_evaluated_and_one_from_next_year_expires_nothing(lateness):
    with running(rule(threshold=THREE, message="${total}")) as bench:
        bench.send(event(0), event(SECOND), event(YEAR))
        bench.run_to(10 * MINUTE + lateness)
        bench.expire()
        assert bench.hits == {}
        bench.send(event(10 * MINUTE))
        assert [(alert.count, alert.message) for alert in bench.alerts()] == [(3, "3")]


def test_a_sum_is_exact_and_reads_deltas_only():
    with running(rule(threshold={"at_least": 0.8, "within": "1h", "sum": "value"}, message="${total}")) as bench:
        bench.send(point(0, 0.7), point(1, 50, temporality="cumulative"), point(2, 50, temporality=None))
        assert bench.hits == {}
        bench.send(point(3, 0.1))
        assert [alert.message for alert in bench.alerts()] == ["0.8"]


def test_a_large_amount_that_came_late_counts_for_what_follows():
    with running(rule(threshold={"at_least": 100, "within": "1h", "sum": "value"})) as bench:
        bench.send(*(point(at, 1) for at in range(10, 20)))
        bench.send(point(5, 1), point(15, 100))
        bench.send(point(20, 1))
        assert bench.hits == {"r": 13}


def test_a_window_outlives_a_restart_and_an_edit():
    with running(rule(threshold={"at_least": 50, "within": "1m"})) as bench:
        bench.send(*(event(n * 10 * SECOND) for n in range(20)))
        bench.load(rule(threshold={"at_least": 21, "within": "1h"}, severity="high"))
        bench.send(event(30 * MINUTE))
        assert [(alert.count, alert.severity) for alert in bench.alerts()] == [(21, "high")]


def test_an_edited_period_applies_to_an_open_alert():
    with running(rule(dedupe="1d")) as bench:
        bench.send(event())
        bench.load(rule(dedupe="5m"))
        bench.run_to(HOUR)
        assert bench.changes[-1] == (5 * MINUTE, "closed", 1)


def test_an_alert_lists_the_event_that_its_hit_came_after():
    with running(rule(after=PARTNER)) as bench:
        bench.send(event(MINUTE, call=1, **{"forwarder.event.id": "second"}))
        bench.send(event(0, "app.other", call=1, **{"forwarder.event.id": "first"}))
        assert [(alert.count, list(alert.events)) for alert in bench.alerts()] == [(1, ["first", "second"])]


def test_unless_waits_anew_after_a_restart_and_a_later_partner_retracts_nothing():
    with running(rule(unless=PARTNER)) as bench:
        bench.send(event(call=1), event(call=2))
        bench.run_to(MINUTE)
        bench.restart()
        bench.send(event(0, "app.other", call=1), at=150 * SECOND)
        bench.send(event(0, "app.other", call=2), at=4 * MINUTE)
        assert (bench.changes, bench.hits) == ([(3 * MINUTE, "opened", 1)], {"r": 1})


def test_first_seen_learns_from_its_first_match_and_keeps_that_through_edits():
    with running(rule(first_seen={"learn": "7d"}, group_by="server")) as bench:
        bench.send(event(server="a"), at=30 * DAY)
        bench.send(event(server="b"), at=37 * DAY - 1)
        bench.load(rule(first_seen={"learn": "7d"}, group_by="server", match={"server": {"exists": True}}, title="New"))
        bench.send(*(event(server=name) for name in "abcc"), at=37 * DAY)
        bench.send(event(server="c"), at=90 * DAY)
        assert [(alert.group, alert.count) for alert in bench.alerts()] == [({"server": "c"}, 1)]


@pytest.mark.parametrize("group_by", ["agent", "team"])
def test_each_silence_is_one_alert_that_stays_open_until_the_group_is_back(group_by):
    with running(rule(match=None, silent_for="1h", group_by=group_by)) as bench:
        for moment in (DAY, DAY + 59 * MINUTE, 3 * DAY):
            bench.send(event(team="x"), at=moment)  # Its own stamp does not matter.
        bench.run_to(4 * DAY)
        assert bench.changes == [
            (DAY + 119 * MINUTE, "opened", 1),
            (3 * DAY, "closed", 1),
            (3 * DAY + HOUR, "opened", 1),
        ]


def test_a_silent_group_is_forgotten_after_thirty_days():
    with running(rule(silent_for="1h")) as bench:
        bench.send(event())
        bench.run_to(30 * DAY + 1)
        bench.expire()
        assert (bench.changes, bench.rows(*STATE)) == ([(HOUR, "opened", 1), (30 * DAY, "closed", 1)], 0)


def test_an_outage_of_ours_is_no_silence_and_an_edited_length_applies_at_once():
    with running(rule(silent_for="1d")) as bench:
        bench.send(event())
        groups.excuse(bench.db, 5 * HOUR)
        bench.load(rule(silent_for="1h"))
        bench.run_to(DAY)
        assert bench.changes == [(6 * HOUR, "opened", 1)]


@pytest.mark.parametrize("edit", [{"group_by": "user"}, {"enabled": False}, {"id": "renamed"}])
def test_the_groups_of_a_rule_that_no_longer_has_them_do_not_fall_silent(edit):
    with running(rule(silent_for="1h", group_by="team")) as bench:
        bench.send(event(team="x"))
        bench.load(rule(**{"silent_for": "1h", "group_by": "team"} | edit))
        bench.run_to(DAY)
        assert bench.changes == []


def test_state_stops_growing_under_steady_traffic_and_is_gone_when_that_ends():
    rules = [
        rule(id="count", threshold={"at_least": 99, "within": "1h"}, group_by="call"),
        rule(id="after", after=PARTNER),
        rule(id="unless", unless=PARTNER),
    ]
    with running(*rules) as bench:
        sizes = []
        for day in range(40):
            steps = [event(day * DAY + n, call=day) for n in range(10)]
            bench.send(*steps, event(YEAR, call=day), event(YEAR, "app.other", call=-day), at=day * DAY)
            bench.expire()
            sizes.append(bench.rows(*STATE))
        assert sizes[0] < sizes[20] == sizes[39]
        bench.run_to(56 * DAY)
        bench.expire()
        assert bench.rows(*STATE) == 0
