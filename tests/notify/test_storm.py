"""Storm control, and what a channel gets after an outage."""

import re

from forwarder.notify import outbox
from forwarder.notify.storm import DIGEST_AFTER
from forwarder.units import HOUR, MINUTE, SECOND
from tests.support.desk import SLACK, broke, storm


def titles(hook):
    return [payload["title"] for payload in hook.payloads]


def test_a_burst_goes_singly_the_most_severe_first_and_the_rest_as_one_digest_by_rule(desk, hook):
    desk.load(notify={"team": hook.route(min_severity="low")})
    desk.send(*storm(5, "low"), *storm(30), *storm(30), *storm(3, "high"))
    assert titles(hook) == ["[HIGH] Something high"] * 3 + ["[MEDIUM] Something medium"] * 7
    desk.wait(DIGEST_AFTER)
    desk.wait(10 * MINUTE, steps=10)
    (digest,) = hook.messages[10:]
    assert digest.startswith("[MEDIUM] Digest of 28 alerts\n")
    assert (
        "[MEDIUM] Something medium (medium): 23 alerts, 46 hits\n[LOW] Something low (low): 5 alerts, 5 hits" in digest
    )
    fates = [state for alert in desk.alerts() for _, state in desk.fates(alert)]
    assert (fates.count("sent"), fates.count("in a digest"), len(desk.told_siem())) == (10, 28, 38)


def test_a_storm_that_lasts_costs_the_burst_and_one_digest_a_minute_and_every_alert_is_accounted_for(desk, hook):
    desk.load(notify={"team": hook.route(burst=2)})
    for turn in range(36):
        desk.send(*storm(3, prefix=f"{turn}-"))
        desk.wait(5 * SECOND)
    assert len(hook.messages) <= 3 * (2 + 1) + 2
    desk.wait(MINUTE, steps=2)
    assert sum(int(found[1]) if (found := re.search(r"of (\d+)", title)) else 1 for title in titles(hook)) == 108


def test_a_digest_of_one_alert_is_that_alerts_own_message(desk, hook):
    desk.load(notify={"team": hook.route(burst=1)})
    desk.send(*storm(2))
    desk.wait(DIGEST_AFTER)
    assert len(hook.about("medium")) == 2


def test_a_critical_alert_waits_neither_for_lesser_ones_nor_for_their_burst(desk, hook):
    desk.load(notify={"team": hook.route(burst=3)})
    desk.receive(*storm(20))
    desk.step()
    desk.send(broke("first", "critical"))
    desk.send(broke("second", "critical"))
    assert [title.split()[0] for title in titles(hook)] == [
        "[MEDIUM]",
        "[CRITICAL]",
        "[MEDIUM]",
        "[MEDIUM]",
        "[CRITICAL]",
    ]


def test_critical_alerts_are_no_storm_either(desk, hook):
    desk.load(notify={"team": hook.route(burst=3)})
    desk.send(*storm(20, "critical"))
    desk.wait(DIGEST_AFTER)
    assert titles(hook)[3:] == ["[CRITICAL] Digest of 17 alerts"]


def test_five_hundred_alerts_while_slack_answers_429_are_the_critical_one_and_then_a_summary(desk, hook):
    hook.fault = (429, b"rate_limited", {"Retry-After": "30"})
    desk.load(notify={"slack": {"url": SLACK}})
    desk.send(*storm(500), broke("it", "critical"))
    desk.wait(3 * MINUTE, steps=6)
    assert len(hook.requests) < 50
    hook.fault = None
    desk.wait(10 * MINUTE, steps=2)
    told = [payload["attachments"][0]["title"] for payload in hook.payloads]
    assert told == ["[CRITICAL] Something critical", "[MEDIUM] Digest of 500 alerts"]
    assert len(desk.alerts()) == len(desk.told_siem()) == 502, "one more, for the failing channel"


def test_a_critical_alert_that_failed_goes_before_a_digest_that_falls_due(desk, hook, monkeypatch):
    monkeypatch.setattr("forwarder.notify.storm.pause", lambda failures, ceiling: ceiling)
    desk.load(notify={"team": hook.route(burst=1)})
    desk.send(*storm(5))
    hook.fault = (429, b"")
    desk.send(broke("it", "critical"))
    hook.fault = None
    desk.wait(DIGEST_AFTER)
    assert titles(hook)[1:] == ["[CRITICAL] Something critical", "[MEDIUM] Digest of 4 alerts"]


def test_after_an_outage_of_hours_comes_one_summary(desk, hook):
    hook.fault = (503, b"")
    desk.load(notify={"team": hook.route()})
    desk.send(broke("recurring"))
    for hour in range(4):
        desk.send(broke("recurring"), broke(f"once-{hour}"))
        desk.wait(HOUR)
    hook.fault = None
    desk.wait(5 * MINUTE)
    (summary,) = hook.messages
    assert "Something medium (medium): 5 alerts, 9 hits" in summary
    assert summary.count("The thing recurring broke") == 1
    assert desk.read(outbox.backlogs) == {}


def test_a_digest_that_is_refused_for_an_examples_text_goes_without_examples(desk, hook):
    hook.refuses = lambda text: "poison" in text
    desk.load(notify={"team": hook.route(burst=1)})
    desk.send(broke())
    desk.send(*storm(5), broke("poison"))
    desk.wait(DIGEST_AFTER)
    desk.wait(MINUTE)
    assert "6 alerts, 6 hits" in hook.messages[-1]
    assert desk.read(outbox.backlogs) == {}


def test_quiet_notices_in_a_digest_do_not_pass_for_new_hits(desk, hook):
    desk.load(notify={"team": hook.route(burst=1, when_quiet=True)})
    for number in range(3):
        desk.send(broke(number))
        desk.wait(MINUTE)
    desk.wait(HOUR)
    desk.wait(DIGEST_AFTER)
    assert "(medium): 2 alerts, 2 quiet now\n" in hook.messages[-1]
