"""What Apprise's own plugins put on the wire."""

import logging
import re
import ssl
from contextlib import closing

import pytest
import trustme

from forwarder.notify.storm import DIGEST_AFTER
from forwarder.units import HOUR, MINUTE
from tests.support.desk import PAGERDUTY, SLACK, broke, storm
from tests.support.fakes import HANG_UP, Hook, free_port

DISCORD = f"discord://{'1' * 18}/{'t' * 64}"
HOSTILE = (
    "<!channel> a<b <@U123> <@&45> @everyone x@here -@678 <at>ana</at> <b>bold</b>"
    " [click](https://example.com) <https://example.com|C:\\Users\\d>"
)


def texts_in(payload):
    if isinstance(payload, dict | list):
        return "\n".join(map(texts_in, payload.values() if isinstance(payload, dict) else payload))
    return str(payload)


@pytest.mark.parametrize("options", ["", "?blocks=yes", "?format=markdown", "?format=text"])
def test_event_text_pings_nobody_in_slack(desk, hook, options):
    desk.load(notify={"slack": {"url": SLACK + options, "burst": 1}})
    desk.send(*(broke(f"{HOSTILE} {number}") for number in range(3)))
    desk.wait(DIGEST_AFTER)
    assert len(hook.payloads) == 2
    for text in map(texts_in, hook.payloads):
        assert "&lt;!channel&gt; a&lt;b" in text
        assert not re.search("<|@here|@everyone|&amp;lt;", text)


@pytest.mark.parametrize("options", ["", "?format=markdown"])
def test_event_text_pings_nobody_in_discord(desk, hook, options):
    desk.load(notify={"discord": {"url": DISCORD + options}})
    desk.send(broke(HOSTILE))
    (payload,) = hook.payloads
    assert "everyone" in texts_in(payload)
    assert not re.search(r"@everyone|@here|<@[&!]?\d|\]\(", texts_in(payload))
    assert not any(payload.get("allowed_mentions", {}).values())


def test_event_text_pings_nobody_in_teams(desk, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    with closing(Hook(tls)) as teams:
        desk.load(notify={"teams": {"url": f"workflow://127.0.0.1:{teams.port}/workflow/signature"}})
        desk.send(broke(HOSTILE))
    (payload,) = teams.payloads
    assert "ana" in texts_in(payload)
    assert not re.search(r"<at>|\]\(|mention", texts_in(payload))


@pytest.mark.parametrize("options", ["", "&format=html"])
def test_event_text_adds_no_markup_and_no_header_to_an_email(desk, mail, options):
    desk.load(notify={"mail": {"url": mail.route("soc@example.com")["url"] + options}})
    desk.send(broke(HOSTILE + "\r\nBcc: other@example.com"))
    ((email,),) = mail.inboxes.values()
    assert (email["Subject"], email["Bcc"]) == ("[MEDIUM] Something medium", None)
    if options:
        assert "&lt;b&gt;bold" in email.get_body(["html"]).get_content()
    else:
        assert email.get_content_type() == "text/plain"
        assert HOSTILE in email.get_content()


def test_the_terminal_shows_event_text_as_it_was_but_for_control_characters(desk, caplog):
    caplog.set_level(logging.INFO, "forwarder.alerts")
    desk.load()
    desk.send(broke("curl -d @secrets \x1b[2J\x9b\u202e", "low"))
    assert "The thing curl -d @secrets \\x1b[2J\\x9b\\u202e broke" in caplog.text


@pytest.mark.parametrize("character", ["x", "&", "@"])
@pytest.mark.parametrize(
    ("url", "limit"),
    [(SLACK, 4000), (f"{SLACK}?blocks=yes", 3000), (DISCORD, 2000)],
    ids=["slack", "blocks", "discord"],
)
def test_long_text_is_clipped_visibly_and_leaves_room_for_the_rest(desk, hook, url, limit, character):
    desk.load(notify={"chat": {"url": url}})
    desk.send(broke(character * 5000))
    shape = r"(?s)The thing [^\n]+… \[clipped\].*What to do: Look into it.*Details: forwarder alerts \w{16}"
    assert len(re.search(shape, texts_in(hook.payloads[0]))[0]) <= limit


@pytest.mark.parametrize(
    ("options", "fault", "reason"),
    [
        ("", (302, b"", {"Location": "/elsewhere"}), "answered 302. Redirects are not followed"),
        ("?redirect=yes", (307, b"", {"Location": "/elsewhere"}), "answered 307"),
        ("?optional=yes", (500, b""), "answered 500"),
        ("?retry=3", (403, b""), "answered 403. Check the address and the token"),
        ("", HANG_UP, "could not be reached"),
    ],
)
def test_a_message_that_did_not_arrive_is_not_recorded_as_sent(desk, hook, options, fault, reason):
    hook.fault = fault
    desk.load(notify={"team": {"url": hook.route()["url"] + options}})
    desk.send(broke())
    (record,) = desk.history()
    assert (record.state, len(hook.requests)) == ("failing", 1)
    assert reason in record.reason


@pytest.mark.parametrize(("to", "reason"), [("soc@example.com", "could not be reached"), ("soc", "no valid recipient")])
def test_an_email_that_cannot_leave_says_why(desk, to, reason):
    desk.load(notify={"mail": {"url": f"mailto://127.0.0.1:{free_port()}?from=fw@example.com&to={to}"}})
    desk.send(broke())
    assert reason in desk.history()[0].reason


def incidents(hook):
    return [(payload["event_action"], payload["dedup_key"]) for payload in hook.payloads]


def test_an_alerts_retries_follow_ups_and_closing_join_one_pagerduty_incident(desk, hook):
    hook.lose_replies = True
    desk.load(notify={"pager": {"url": PAGERDUTY, "when_quiet": True}})
    desk.send(broke())
    hook.lose_replies = False
    desk.wait_for_retry()
    desk.send(broke())
    desk.wait(2 * HOUR, steps=2)
    key = desk.alerts()[0].alert_id
    assert incidents(hook) == [("trigger", key)] * 3 + [("resolve", key)]


@pytest.mark.parametrize("outage", [None, (503, b"")])
def test_pagerdutys_follow_ups_and_closings_are_never_summed_up_into_another_incident(desk, hook, outage):
    desk.load(notify={"pager": {"url": PAGERDUTY, "when_quiet": True, "burst": 1, "stalled_after": "1d"}})
    for event in storm(5):
        desk.send(event)
        desk.wait(MINUTE)
    desk.send(*storm(5))
    for _ in ("follow-ups", "closings"):
        hook.fault = outage
        desk.wait(HOUR)
        hook.fault = None
        desk.wait(5 * MINUTE)
    actions = ["resolve", "trigger", "trigger"]
    assert sorted(incidents(hook)) == sorted((action, alert.alert_id) for alert in desk.alerts() for action in actions)


@pytest.mark.parametrize(("options", "severity"), [("", "error"), ("?severity=critical", "critical")])
def test_a_pagerduty_incident_has_one_line_for_a_title_and_the_rest_in_its_details(desk, hook, options, severity):
    desk.load(admin_url="https://example.com", notify={"pager": {"url": PAGERDUTY + options}})
    desk.send(broke("x" * 5000, "high"))
    (sent,) = hook.payloads
    assert re.fullmatch(r"\[HIGH\] Something high: The thing x{100,976}… \[clipped\].*", sent["payload"]["summary"])
    assert len(sent["payload"]["summary"]) <= 1024
    assert sent["payload"]["severity"] == severity
    assert "What to do: Look into it." in sent["payload"]["custom_details"]["message"]
    assert sent["links"] == [{"href": f"https://example.com/alerts/{sent['dedup_key']}"}]


@pytest.mark.parametrize("fault", [None, (500, b"slacksecret"), HANG_UP, (200, b"ok", {"Bad Header\r\n": "x"})])
def test_no_log_line_at_any_level_has_a_url_or_event_text(desk, hook, mail, caplog, fault):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.ERROR, "mail.log")  # The mail server's own.
    caplog.handler.setLevel(logging.DEBUG)
    hook.fault, email = fault, mail.route("soc@example.com")["url"].replace("//", "//user:mailsecret@")
    urls = {"slack": SLACK, "pager": PAGERDUTY, "hook": hook.route()["url"], "mail": email}
    desk.load(notify={name: {"url": url} for name, url in urls.items()})
    desk.send(broke("private"))
    desk.wait(MINUTE)
    ours = "\n".join(r.getMessage() for r in caplog.records if not r.name.startswith("apprise"))
    assert "The channel mail/soc@example.com failed" in ours
    assert not re.search("secret|private", ours + repr(desk.history()))
    assert not logging.getLogger("apprise").propagate
