import re

import pytest

from forwarder.store import counters, readers
from forwarder.units import DAY, HOUR
from tests.support.console import command, failed_hook, in_conversation
from tests.support.process import cursor_event, eventually, hook_failure

MARKUP = "<script>alert(1)</script><img src=x>"


def test_the_overview_has_alerts_with_their_messages_and_the_health_of_each_part(service, stranger):
    service.send(hook_failure("overview"))
    stranger.alert_about("Hook overview failed")
    eventually(lambda: re.search(r"siem ok \d+ delivered · up to date", stranger.get("/").part("destinations").text))
    assert "terminal ok" in stranger.get("/").part("channels").text


def test_a_failing_destination_shows_why(inside, stored):
    stored.write(lambda db: readers.take(db, "forward:siem").fail(db, "Check `token`.", stored.now - HOUR))
    stored.keep(hook_failure())
    get = inside(forward={"siem": {"type": "otlp", "url": "http://127.0.0.1:1"}})
    assert re.search("failing for 1h .* 1 waiting.* Check token", get("/").part("destinations").text)


def test_the_chart_sums_what_falls_in_its_span(inside, stored):
    for age, events in [(0, 1), (2 * HOUR, 20), (3 * DAY, 300)]:
        stored.write(counters.add, {counters.EVENTS: events, counters.ALERTS: 1}, stored.now - age)
    get = inside()
    for span, events, alerts in [("1h", 1, 1), ("24h", 21, 2), ("7d", 321, 3)]:
        assert re.search(f" {events} events received .* {alerts} alerts opened", get(f"/?span={span}").text)


def test_one_rules_alerts_come_a_page_at_a_time(service, stranger):
    hooks = [{"cursor.hook.name": f"gate-{number}", "cursor.hook.outcome": "blocked"} for number in range(30)]
    service.send(hook_failure("gate-99"), *(cursor_event("hook.execution_complete", hook) for hook in hooks))
    first = eventually(lambda: (page := stranger.get("/?rule=hook-blocked")).link("next") and page)
    second = stranger.get("/" + first.link("next"))
    assert sorted(map(int, re.findall(r"gate-(\d+)", first.text + second.text))) == list(range(30))
    assert second.link("prev") and not second.link("next")


def test_an_alert_tells_what_became_of_its_notifications(service, admin):
    service.send(hook_failure("history"))
    alert = admin.alert_about("Hook history")
    service.send(hook_failure("history"))
    eventually(lambda: re.search("1 more hit counted .* terminal sent", admin.get(alert).part("notifications").text))


def test_a_silence_is_added_from_an_alert_and_removed_from_the_list(service, admin):
    service.send(hook_failure("noisy"))
    alert = admin.alert_about("Hook noisy")
    form = {"form_key": admin.get(alert).form_key, "for": "4 hours", "scope": "group", "reason": MARKUP}
    assert admin.post(f"{alert}/silence", form | {"for": "for ever"}).status == 400
    assert admin.post(f"{alert}/silence", form).status == 303

    [silence] = service.json("silence", "list")
    assert (silence["rule"], silence["fields"]) == ("hook-failure", {"agent": "cursor", "hook": "noisy"})
    for page in map(admin.get, [alert, "/silences"]):
        assert MARKUP in page.text and "<script" not in page.html
    assert admin.get("/").part("alerts").text.count("silenced") == 1
    assert admin.post(f"/silences/{silence['id']}/remove", form).status == 303
    assert "No silence is in force" in admin.get("/silences").text


def test_rules_show_their_hits_and_when_they_last_fired(service, stranger):
    service.send(*(in_conversation("rules", "cloud_agent.mcp_auth_error", n) for n in range(2)))
    eventually(lambda: re.search(r"mcp-auth-error [^\d]* 2 hits just now", stranger.get("/rules").text))
    assert "never fired" in stranger.get("/rules").text


def test_event_text_stays_text(service, admin):
    name = f"{MARKUP}\u202e"
    service.send(failed_hook(name), command(name, 1, name), in_conversation(name, name, 2, {name: name}))
    for page in map(admin.get, ["/", admin.alert_about(MARKUP)]):
        assert f"{MARKUP}\\u202e" in page.text
        assert not re.search("<script|<img src=x|\u202e", page.html)


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/?page=-1", 400),
        ("/?page=" + "9" * 30, 400),
        ("/?page=" + "9" * 15, 200),
        ("/?span=year", 400),
        ("/?rule=%00", 200),
        ("/alerts/%00", 404),
        ("/alerts/0123456789abcdef0", 404),
        ("/sign-in?pass=%ff.%ff", 401),
        ("/no/such/page", 404),
    ],
)
def test_a_mistyped_address_gets_an_explanation(admin, path, status):
    page = admin.get(path)
    assert page.status == status and "<main>" in page.html


def test_a_huge_form_is_refused(stranger):
    assert stranger.post("/sign-in", {"token": "x" * 20_000}).status == 413
