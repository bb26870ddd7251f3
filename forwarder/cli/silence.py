"""The `silence` commands."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from forwarder.cli.options import ConfigOption, Format, FormatOption, duration
from forwarder.cli.output import emit, say, table
from forwarder.cli.stored import opened
from forwarder.detect import alerts
from forwarder.detect.engine import published
from forwarder.notify import outbox, silences
from forwarder.notify.silences import Silence
from forwarder.rules.model import SEVERITIES
from forwarder.settings import load_settings, read_config
from forwarder.text import printable, suggest
from forwarder.units import iso, plural, readable, system_clock
from forwarder.yamlfile import UsageError

app = typer.Typer(
    help="Mute alerts for a while. They are still listed, and still reach the SIEM.", no_args_is_help=True
)


@app.command()
def add(
    lasting: Annotated[int, typer.Option("--for", parser=duration, metavar="2h", help="How long.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for whoever wonders.")] = "No reason given",
    rule: Annotated[str | None, typer.Option(metavar="ID", help="Only this rule's alerts.")] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=VALUE", help="Only where this field of the group has this value.")
    ] = None,
    config: ConfigOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Add a silence."""
    fields = _fields(where or [])
    if not (rule or fields):
        raise UsageError("Say what to silence, with --rule, --where or both.")
    if not lasting:
        raise UsageError("--for must be more than 0, as in --for 2h.")
    with opened(config) as (store, _):
        with store.reading() as db:
            _check(published(db) | _configured_groupings(config), rule, fields)
        with store.transaction() as db:
            added = outbox.silence(db, rule, fields, system_clock(), lasting, printable(reason))
        with store.reading() as db:
            covered = sum(map(added.covers, alerts.listed(db, rule=rule)))
    if output is Format.JSON:
        emit([_for_programs(added)])
    else:
        say(f"Silence {added.id} lasts until {readable(added.ends)}. It covers {plural(covered, 'open alert')}.")


def _fields(pairs: list[str]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for key, _, value in (printable(pair).partition("=") for pair in pairs):
        if not (key.strip() and value.strip()):
            raise UsageError("--where takes FIELD=VALUE, as in --where hook=lint.")
        if key.strip() in fields:
            raise UsageError(f"`{key}` cannot have two values at once. Add a silence for each.")
        fields[key.strip()] = value.strip()
    return fields


def _configured_groupings(config: Path | None) -> dict[str, list[str]]:
    """The files may have rules that the service has yet to load. A mistake in them must not stand in the way."""
    with suppress(UsageError):
        settings = load_settings(read_config(config, only=["rules", "overrides", "lists"]))
        return {rule.id: rule.group_by for rule in settings.rules}
    return {}


def _check(groupings: dict[str, list[str]], rule: str | None, fields: dict[str, str]) -> None:
    """A silence that can cover nothing would be found out only when someone is paged."""
    if rule and rule not in groupings:
        raise UsageError(f"There is no rule `{rule}`.{suggest(rule, groupings)}")
    known = sorted({"severity"}.union(*([groupings[rule]] if rule else groupings.values())))
    if unknown := [key for key in fields if key not in known]:
        whose = f"Alerts of {rule}" if rule else "Alerts"
        raise UsageError(f"{whose} are not grouped by `{unknown[0]}`. Use one of {', '.join(known)}.")
    if fields.get("severity", "info").lower() not in SEVERITIES:
        raise UsageError(f"`{fields['severity']}` is not a severity. Use one of {', '.join(SEVERITIES)}.")


@app.command("list")
def list_(config: ConfigOption = None, output: FormatOption = Format.TEXT) -> None:
    """List the silences that are in force."""
    with opened(config) as (store, _), store.reading() as db:
        found = silences.active(db, system_clock())
    if output is Format.JSON:
        emit(map(_for_programs, found))
    elif found:
        rows = [
            (s.id, s.rule or "any", " ".join(map("=".join, s.fields.items())), readable(s.ends), s.reason)
            for s in found
        ]
        table(["id", "rule", "where", "until", "reason"], rows)
    else:
        say("No silence is in force.")


@app.command()
def remove(
    silence_id: Annotated[int, typer.Argument(metavar="ID", min=0, max=2**62)], config: ConfigOption = None
) -> None:
    """End a silence now."""
    with opened(config) as (store, _), store.transaction() as db:
        if not silences.remove(db, silence_id):
            raise UsageError(f"There is no silence {silence_id}. See `forwarder silence list`.")
    say(f"Silence {silence_id} has ended.")


def _for_programs(silence: Silence) -> dict[str, object]:
    return silence._asdict() | {"created": iso(silence.created), "ends": iso(silence.ends)}
