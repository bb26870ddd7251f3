"""The `alerts` command."""

from typing import Annotated, Any

import typer

from forwarder import evidence
from forwarder.alert import Alert
from forwarder.cli.options import ConfigOption, Format, FormatOption
from forwarder.cli.output import emit, say, table
from forwarder.cli.stored import opened
from forwarder.detect import alerts as stored
from forwarder.detect.engine import published
from forwarder.fields import COMMON, Event
from forwarder.notify import message, outbox
from forwarder.text import as_text, clip, suggest
from forwarder.units import iso, plural, readable
from forwarder.yamlfile import UsageError


def alerts(
    alert_id: Annotated[
        str | None, typer.Argument(metavar="ID", help="Show this alert, and who was told. Its start will do.")
    ] = None,
    closed: Annotated[bool, typer.Option("--all", help="List closed alerts too.")] = False,
    rule: Annotated[str | None, typer.Option(metavar="ID", help="List only this rule's.")] = None,
    config: ConfigOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """List the open alerts, or show one with its events and what became of each notification."""
    if alert_id is None:
        with opened(config) as (store, _), store.reading() as db:
            listed = stored.listed(db, closed=closed, rule=rule)
            if rule and not listed and rule not in (known := published(db)):
                raise UsageError(f"The store knows no rule `{rule}`.{suggest(rule, known)}")
        _list(listed, closed, rule, output)
        return
    with opened(config) as (store, _), store.reading() as db:
        found = stored.find(db, alert_id.strip().lower().partition("-")[0])  # The `id` of its events has a suffix.
        if len(found) != 1:
            how_many = "Several alerts start" if found else "No alert starts"
            raise UsageError(f"{how_many} with `{alert_id}`. See `forwarder alerts --all`.")
        alert, due = found[0]
        events, notices = evidence.events_of(db, alert), outbox.history(db, alert.alert_id)
    if output is Format.JSON:
        details = {"counted": alert.count - alert.told, "period_ends": due and iso(due), "events": events}
        emit([alert.as_event() | details | {"notifications": list(map(_notice_for_programs, notices))}])
    else:
        _show(alert, due, events, notices)


def _list(found: list[Alert], closed: bool, rule: str | None, output: Format) -> None:
    if output is Format.JSON:
        emit(alert.as_event() for alert in found)
    elif found:
        rows = [
            (a.alert_id, a.state, a.severity, a.rule, a.count, readable(a.last), clip(a.message, 160)) for a in found
        ]
        table(["id", "state", "severity", "rule", "count", "last", "message"], rows)
    else:
        which = f"alert of {rule}" if rule else "alert"
        say(f"There is no {which}." if closed else f"No {which} is open. Add --all for closed ones.")


def _show(alert: Alert, due: int | None, events: list[Event], notices: list[outbox.Record]) -> None:
    say(f"{message.heading(alert)} ({alert.state})\n{alert.message}\n")
    facts = {"Id": alert.alert_id} | message.facts(alert) | {"Runbook": " ".join(alert.runbook.split())}
    say("\n".join(f"{name:8} {value}" for name, value in facts.items() if value) + "\n")
    rows: list[tuple[str, ...]] = [
        (readable(n.tried or n.created), n.channel, n.change.replace("_", " "), n.state, n.explain()) for n in notices
    ]
    if due and alert.count > alert.told:
        counted = f"{plural(alert.count - alert.told, 'more hit')}; the follow-up is due at {readable(due)}."
        rows.append(("", "all", "", "counted", counted))
    table(["time", "channel", "alert was", "notification", "why"], rows)
    say()
    if events:
        rows = [(readable(event["time"]), event["event"], event["id"], _details(event)) for event in events]
        table(["time", "event", "id", "details"], rows)
    if missing := len(alert.events) - len(events):
        say(f"No longer retained: {plural(missing, 'event')}.")


def _details(event: Event) -> str:
    return " ".join(f"{key}={clip(as_text(event[key]), 120)}" for key in COMMON if key in event)


def _notice_for_programs(notice: outbox.Record) -> dict[str, Any]:
    times = {key: iso(moment) for key in ("created", "tried", "due") if (moment := getattr(notice, key))}
    return notice._asdict() | times
