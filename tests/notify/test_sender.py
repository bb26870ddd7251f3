"""Retrying, and failures that must stay where they are."""

import pytest

from forwarder.notify import outbox
from forwarder.store import readers
from forwarder.units import DAY, HOUR, MINUTE
from tests.support.desk import SLACK, broke


def test_retries_slow_from_a_second_to_five_minutes_with_jitter_and_never_end(desk, hook):
    hook.fault = (401, b"")
    desk.load(notify={"team": hook.route()})
    desk.send(broke())
    waits = [desk.wait_for_retry() for _ in range(40)]
    assert len(hook.requests) == 41
    assert waits[0] == min(waits) == 1
    assert 150 < max(waits) <= 300
    assert len(set(waits[10:])) > 20

    desk.wait(30 * DAY)
    hook.fault = None
    desk.wait_for_retry()
    assert len(hook.about("medium")) == 1

    hook.fault = (401, b"")
    desk.send(broke())
    assert desk.wait_for_retry() == 1, "the next outage starts afresh"


def test_nothing_is_tried_again_before_its_time_unless_the_channel_shows_that_it_is_back(desk, hook):
    hook.fault = (503, b"")
    desk.load(notify={"team": hook.route()})
    desk.send(broke("old"))
    hook.fault = None
    desk.settle()
    assert hook.messages == []
    desk.send(broke("new"))
    assert len(hook.messages) == 2


@pytest.mark.parametrize("severity", ["medium", "critical"])
def test_a_message_that_fails_holds_up_no_later_one(desk, hook, severity):
    hook.refuses = lambda text: "poison" in text
    desk.load(notify={"team": hook.route()})
    desk.send(broke("poison", severity))
    for number in range(1, 4):
        desk.wait(MINUTE)
        desk.send(broke(number))
        assert len(hook.messages) == number
    assert desk.fates() == [("team", "failing")]
    hook.refuses = lambda text: False
    desk.wait_for_retry()
    assert desk.fates() == [("team", "sent")]


@pytest.mark.parametrize("other", [",gone@example.com", "&cc=gone@example.com", "&bcc=gone@example.com"])
def test_of_two_recipients_the_one_that_exists_gets_each_email_once(desk, mail, other):
    mail.unknown = {"gone@example.com"}
    desk.load(notify={"mail": {"url": mail.route("soc@example.com")["url"] + other, "stalled_after": "1d"}})
    desk.send(broke("first"))
    desk.wait(10 * MINUTE, steps=2)
    desk.send(broke("second"))
    assert [email.get_content().split()[2] for email in mail.inboxes["soc@example.com"]] == ["first", "second"]
    assert dict(desk.fates()) == {"mail/soc@example.com": "sent", "mail/gone@example.com": "failing"}


def test_of_two_slack_channels_the_one_that_exists_gets_each_message_once(desk, hook):
    hook.refuses = lambda text: "#archived" in text
    desk.load(notify={"slack": {"url": f"{SLACK}/#archived/#security", "stalled_after": "1d"}})
    desk.send(broke())
    desk.wait(10 * MINUTE, steps=2)
    assert [payload["channel"] for payload in hook.payloads] == ["#security"]


def test_a_failing_channel_is_one_alert_which_goes_to_the_others_and_not_to_itself(desk, hook, mail):
    hook.fault = (404, b"")
    desk.load(notify={"mail": mail.route("soc@example.com"), "team": hook.route()})
    desk.send(broke())
    desk.wait(MINUTE - 1)
    assert len(desk.alerts()) == 1
    desk.wait(50 * MINUTE, steps=10)
    _, trouble = desk.alerts()
    assert desk.fates(trouble) == [("mail/soc@example.com", "sent"), ("team", "not routed")]
    _, email = mail.inboxes["soc@example.com"]
    assert "The service answered 404. Check the address and the token" in email.get_content()


def test_two_failing_channels_do_not_feed_each_other(desk, hook):
    hook.fault = (503, b"")
    desk.load(notify={"one": hook.route(), "two": hook.route()})
    desk.send(broke())
    desk.wait(2 * HOUR, steps=12)
    assert len(desk.alerts()) == 3
    assert desk.read(outbox.backlogs) == {"one": 3, "two": 3}, "the alert, the other's trouble and its follow-up"


def test_a_sender_that_was_replaced_sends_nothing(desk, hook):
    desk.load(notify={"team": hook.route()})
    desk.receive(broke())
    desk.write(readers.take, readers.CHANNEL + "team")
    with pytest.raises(readers.Deposed):
        desk.step()
    assert hook.requests == []
