"""The `silence` commands."""

from typing import Annotated

import typer

from forwarder.cli.options import ConfigOption, Format, FormatOption, duration
from forwarder.cli.output import emit, say, table
from forwarder.cli.stored import opened
from forwarder.detect import alerts
from forwarder.notify import outbox, silences
from forwarder.notify.silences import Silence
from forwarder.settings import Settings, load_settings
from forwarder.text import suggest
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
    if any("=" not in pair for pair in where or ()):
        raise UsageError("--where takes FIELD=VALUE, as in --where hook=lint.")
    fields = {key.strip(): value.strip() for key, _, value in (pair.partition("=") for pair in where or ())}
    if not (rule or fields) or not lasting:
        raise UsageError("Say what to silence with --rule, --where or both, and give --for more than 0.")
    with opened(config, "rules", "overrides", "lists") as (store, source):
        _check(load_settings(source), rule, fields)
        with store.transaction() as db:
            added = outbox.silence(db, rule, fields, system_clock(), lasting, reason)
        with store.reading() as db:
            covered = sum(map(added.covers, alerts.listed(db, rule=rule)))
    if output is Format.JSON:
        emit([_for_programs(added)])
    else:
        say(f"Silence {added.id} lasts until {readable(added.ends)}. It covers {plural(covered, 'open alert')}.")


def _check(settings: Settings, rule: str | None, fields: dict[str, str]) -> None:
    """A silence that can cover nothing would be found out only when someone is paged."""
    if rule and rule not in settings.rule_files:
        raise UsageError(f"There is no rule `{rule}`.{suggest(rule, settings.rule_files)}")
    chosen = [settings.rule_files[rule].rule] if rule else settings.rules
    known = sorted({"severity", *(key for found in chosen for key in found.group_by)})
    for key in fields.keys() - set(known):
        raise UsageError(f"Alerts{f' of {rule}' if rule else ''} are not grouped by `{key}`. Use {', '.join(known)}.")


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
