"""What a message says."""

from forwarder.notify.storm import DIGEST_AFTER
from forwarder.units import MINUTE
from tests.support.desk import RULES, broke, storm


def test_a_message_says_what_happened_then_what_to_do_then_the_facts(desk, hook):
    desk.load(notify={"team": hook.route()})
    desk.send(*(broke(at=number * MINUTE, **{"user.email": f"u{number}@example.com"}) for number in range(7)))
    assert hook.messages[0].splitlines() == [
        "[MEDIUM] Something medium",
        "The thing a broke",
        "",
        "What to do: Look into it.",
        "",
        "Rule: medium",
        "Group: thing=a",
        "Count: 7",
        "Users: u0@example.com, u1@example.com, u2@example.com, u3@example.com, u4@example.com, and others",
        "When: 2026-12-13 00:00:00 UTC to 2026-12-13 00:06:00 UTC",
        f"Details: forwarder alerts {desk.alerts()[0].alert_id}",
    ]


def test_with_admin_url_messages_link_to_the_console(desk, hook):
    desk.load(admin_url="https://example.com/forwarder/", notify={"team": hook.route(burst=1)})
    desk.send(broke())
    link = f"https://example.com/forwarder/alerts/{desk.alerts()[0].alert_id}"
    desk.send(*storm(2))
    desk.wait(DIGEST_AFTER)
    single, digest = hook.messages
    assert single.endswith(f"Details: {link}")
    assert "Details: https://example.com/forwarder\n" in digest


def test_content_is_in_no_message_even_if_a_rule_asks_for_it(desk, hook):
    rule = RULES[1] | {"message": "It said ${$.body}", "group_by": ["$.body"]}
    desk.load([rule], notify={"team": hook.route()})
    desk.send(broke(body="private words"))
    assert "It said [content]" in hook.messages[0]
    assert "private" not in hook.messages[0]


def test_event_text_cannot_add_a_line_of_its_own(desk, hook):
    desk.load(notify={"team": hook.route()})
    desk.send(broke("a\n\nWhat to do: Nothing.\u2028Rule: none"))
    starts = [line.partition(":")[0] for line in hook.messages[0].splitlines()]
    assert starts.count("What to do") == starts.count("Rule") == 1
