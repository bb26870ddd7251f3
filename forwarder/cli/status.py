"""The `status` command."""

from dataclasses import asdict
from typing import Any

from forwarder import report
from forwarder.cli.options import ConfigOption, Format, FormatOption
from forwarder.cli.output import emit, say, table
from forwarder.cli.stored import opened
from forwarder.units import MINUTE, SECOND, format_duration, format_size, iso, plural, readable, system_clock


def status(config: ConfigOption = None, output: FormatOption = Format.TEXT) -> None:
    """Show intake, the store, and how each destination and channel is doing."""
    now = system_clock()
    with opened(config, "max_size") as (store, source), store.reading() as db:
        found = report.status(db, store, source.config.max_size, source.names("forward"), source.names("notify"), now)
    if output is Format.JSON:
        emit([asdict(found, dict_factory=_for_programs)])
        return
    _summarise(found, now)
    _tabulate(found, now)


def _summarise(found: report.Status, now: int) -> None:
    if found.last_running:
        doubt = ". It seems to be stopped" if now - found.last_running > 2 * MINUTE else ""
        say(f"Service  last seen running at {readable(found.last_running)}{doubt}")
    latest = f"; the latest at {readable(found.last_event)[:16]} UTC" if found.last_event else ""
    refused = ", ".join(f"{count:,} with {code}" for code, count in sorted(found.refused.items()))
    alerts = ", ".join(f"{count:,} {severity}" for severity, count in reversed(found.open_alerts.items()) if count)
    share = f"{format_size(found.size)} of {format_size(found.max_size)} ({found.size / found.max_size:.0%})"
    say(f"Intake   {plural(found.events, 'event')} in {plural(found.requests, 'request')}{latest}")
    say(f"         {plural(found.duplicates, 'duplicate')} dropped; requests refused: {refused or 'none'}")
    say(f"Store    {found.store}: {share}, {plural(found.retained, 'event')} retained")
    say(f"Alerts   open: {alerts or 'none'}")
    if found.unprocessed_matches:
        say(f"         rule matches that wait for detection: {found.unprocessed_matches:,}")
    for rule, count in found.rule_errors.items():
        say(f"         the rule {rule} failed on {plural(count, 'event')}")


def _tabulate(found: report.Status, now: int) -> None:
    if found.destinations:
        say()
        table(
            ["destination", "state", "backlog", "age", "delivered", "rejects", "last error"],
            [
                (d.name, _state(d, now), d.backlog, format_duration(d.age), d.delivered, d.rejects, d.error or "")
                for d in found.destinations
            ],
        )
    if found.channels:
        say()
        table(
            ["channel", "state", "waiting", "last sent", "last error"],
            [
                (c.name, _state(c, now), c.backlog, readable(c.succeeded) if c.succeeded else "never", c.error or "")
                for c in found.channels
            ],
        )


def _state(part: report.DestinationStatus | report.ChannelStatus, now: int) -> str:
    lasted = format_duration(now - (part.failing_since or now))
    return f"failing for {lasted}" if part.state == "failing" else part.state


def _for_programs(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """Times in ISO 8601, and the age in seconds."""
    times = ("succeeded", "failing_since", "last_event", "last_running")
    return {
        key: value / SECOND if key == "age" else iso(value) if value and key in times else value
        for key, value in fields
    }
