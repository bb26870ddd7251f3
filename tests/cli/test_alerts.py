import subprocess

import pytest

from forwarder.notify.storm import DIGEST_AFTER
from forwarder.store import log
from forwarder.units import HOUR
from tests.support.desk import broke, storm
from tests.support.process import COMMAND


def test_open_alerts_are_listed_the_most_severe_first_and_closed_ones_on_request(desk, command):
    desk.load()
    desk.send(broke("old"))
    desk.wait(HOUR)
    desk.send(broke("minor", "low"), broke("major", "high"), broke("major", "high"))

    def things(*options):
        return [alert["group"]["thing"] for alert in command("alerts", *options, "--format", "json").objects]

    assert things() == ["major", "minor"]
    assert things("--all")[2:] == things("--all", "--rule", "medium") == ["old"]
    assert command("alerts").row("major")[17:] == "open high high 2 2026-12-13 00:00:00 UTC The thing major broke"
    assert command("alerts", "--rule", "medium").out == "No alert of medium is open. Add --all for closed ones.\n"


def test_one_command_shows_why_each_channel_was_not_told_and_until_when(desk, hook, mail, command):
    mail.unknown = {"gone@example.com"}
    desk.load(
        notify={
            "team": hook.route(),
            "busy": hook.route(burst=1),
            "pager": hook.route(min_severity="critical"),
            "narrow": hook.route(match={"thing": "other"}),
            "mail": mail.route("gone@example.com") | {"match": {"thing": "a"}},
        }
    )
    desk.send(*storm(2))
    desk.now += 1
    desk.send(broke())
    desk.wait(DIGEST_AFTER)
    desk.send(broke(), broke())
    shown = command("alerts", desk.alerts()[-1].alert_id[:6].upper())
    assert shown.row("team").endswith("opened sent The service took it.")
    assert "opened in a digest" in shown.row("busy")
    assert shown.row("pager").endswith("below the severity The alert is medium; `min_severity` is critical.")
    assert shown.row("narrow").endswith("not routed The channel's `match` or `except` leaves it out.")
    assert "failing The mail server refused the message." in shown.row("mail/gone")
    assert "Tried 2 times; next at 2026-12-13 00:00:0" in shown.row("mail/gone")
    assert shown.row("counted") == "all counted 2 more hits; the follow-up is due at 2026-12-13 01:00:00 UTC."


def test_a_silenced_alert_names_its_silence_for_people_and_for_programs(desk, hook, command):
    desk.load(notify={"team": hook.route()})
    command("silence", "add", "--rule", "medium", "--for", "2h", "--reason", "Known")
    desk.send(broke())
    alert_id, why = desk.alerts()[0].alert_id, "Silence 1, until 2026-12-13 02:00:00 UTC: Known"
    assert command("alerts", alert_id).row("team").endswith(f"silenced {why}")
    (shown,) = command("alerts", alert_id, "--format", "json").objects
    assert (shown["counted"], shown["period_ends"]) == (0, "2026-12-13T01:00:00.000Z")
    assert [(n["channel"], n["state"], n["reason"]) for n in shown["notifications"]] == [("team", "silenced", why)]
    assert [event["id"] for event in shown["events"]] == shown["event_ids"]


@pytest.mark.parametrize("output", ["text", "json"])
def test_events_are_shown_without_content_and_cannot_drive_the_terminal(desk, command, output):
    desk.load()
    desk.send(broke("[red]\x1b[2J\x9b\u202e\nFAKE", body="private words", **{"user.email": "\x07@example.com"}))
    for arguments in ([], [desk.alerts()[0].alert_id]):
        out = command("alerts", *arguments, "--format", output).out
        assert "[red]" in out
        assert all(line.isprintable() and not line.startswith("FAKE") for line in out.split("\n"))
        assert "private" not in out


def test_an_alert_outlives_its_events(desk, command):
    desk.load()
    desk.send(broke())
    desk.write(log.prune, received_before=desk.now + 1)
    assert command("alerts", desk.alerts()[0].alert_id).out.endswith("No longer retained: 1 event.\n")


@pytest.mark.parametrize(("prefix", "complaint"), [("zz", "No alert starts"), ("", "Several alerts start")])
def test_an_id_must_name_one_alert(desk, command, prefix, complaint):
    desk.load()
    desk.send(*storm(2))
    done = command("alerts", prefix, "--format", "json")
    assert (done.code, done.out) == (2, "")
    assert complaint in done.err


def test_a_reader_that_leaves_early_causes_no_complaint(desk):
    desk.load()
    desk.send(broke())
    with subprocess.Popen([*COMMAND, "alerts"], cwd=desk.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as ran:
        ran.stdout.close()
        assert ran.stderr.read() == b""
