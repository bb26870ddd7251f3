"""The `rejects` and `backlog` commands: deciding about events that a destination has not had."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import orjson
import typer

from forwarder.cli.options import ConfigOption, Format, FormatOption
from forwarder.cli.output import emit, say, table
from forwarder.cli.stored import opened
from forwarder.events.content import without_content
from forwarder.fields import Event
from forwarder.store import Db, log, readers, rejects
from forwarder.store.readers import DESTINATION
from forwarder.text import suggest
from forwarder.units import iso, plural, readable
from forwarder.yamlfile import UsageError

rejects_app = typer.Typer(help="List, retry or drop the events that a destination refused.")
backlog_app = typer.Typer(help="Drop or move the events that a destination is still owed.", no_args_is_help=True)

DestinationOption = Annotated[str | None, typer.Option("--destination", metavar="NAME", help="Only this one's.")]
IdsArgument = Annotated[list[int] | None, typer.Argument(metavar="[ID]...", min=0, max=2**62)]
AllOption = Annotated[bool, typer.Option("--all", help="Every one.")]
ContentOption = Annotated[bool, typer.Option("--content", help="With `--format json`, show the events' content too.")]


@rejects_app.callback(invoke_without_command=True)
def list_by_default(
    context: typer.Context,
    destination: DestinationOption = None,
    content: ContentOption = False,
    config: ConfigOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"config": config, "destination": destination}}
    else:
        list_(destination, content, config, output)


@rejects_app.command("list")
def list_(
    destination: DestinationOption = None,
    content: ContentOption = False,
    config: ConfigOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """List them, with the reasons."""
    with opened(config) as (store, _), store.reading() as db:
        found = ((reject, _event(reject, content)) for reject in rejects.listed(db, destination))
        if output is Format.JSON:
            emit(
                r._asdict() | {"rejected": iso(r.rejected), "retry": bool(r.retry), "event": e or None}
                for r, e in found
            )
        elif rows := [
            (
                r.id,
                r.destination,
                readable(r.rejected),
                e.get("event", ""),
                e.get("id", ""),
                r.reason + " (To be retried.)" * r.retry,
            )
            for r, e in found
        ]:
            table(["id", "destination", "refused", "event", "event id", "reason"], rows)
        else:
            say("There are no rejects.")


def _event(reject: rejects.Reject, content: bool) -> Event:
    event: Event = orjson.loads(reject.event or b"{}")
    return event if content else without_content(event)


@rejects_app.command()
def retry(
    ids: IdsArgument = None,
    every: AllOption = False,
    destination: DestinationOption = None,
    config: ConfigOption = None,
) -> None:
    """Have the service send them again. Without ids, all of them."""
    say(f"To be sent again: {plural(_change(rejects.mark_for_retry, ids, destination, config), 'event')}.")


@rejects_app.command()
def drop(
    ids: IdsArgument = None,
    every: AllOption = False,
    destination: DestinationOption = None,
    config: ConfigOption = None,
) -> None:
    """Delete them for good."""
    if not (ids or every or destination):
        raise UsageError("Say which to drop: ids, --destination NAME or --all.")
    say(f"Dropped {plural(_change(rejects.drop, ids, destination, config), 'event')}.")


def _change(
    change: Callable[[Db, str | None, int | None], int],
    ids: list[int] | None,
    destination: str | None,
    config: Path | None,
) -> int:
    with opened(config) as (store, _), store.transaction() as db:
        if destination and destination not in rejects.counts(db):
            _position(db, destination)  # It complains of a name that is not known at all.
        if not ids:
            return change(db, destination, None)
        for id_ in set(ids):
            if not change(db, destination, id_):
                raise UsageError(f"There is no reject {id_}. Nothing was changed. See `forwarder rejects`.")
        return len(set(ids))


@backlog_app.command("drop")
def drop_backlog(name: str, config: ConfigOption = None) -> None:
    """Give up on them, so that the store can delete them in time."""
    with opened(config) as (store, source), store.transaction() as db:
        position, newest = _position(db, name), log.newest(db)
        if name in source.names("forward"):
            readers.rewind(db, DESTINATION + name, newest)
        else:
            readers.remove(db, DESTINATION + name)
    say(f"{name} will not get {plural(newest - position, 'event')}.")


@backlog_app.command("move")
def move_backlog(old: str, new: str, config: ConfigOption = None) -> None:
    """Hand a removed destination's backlog and rejects to a configured one, as after a renaming."""
    with opened(config) as (store, source), store.transaction() as db:
        position, configured = _position(db, old), source.names("forward")
        if old in configured or new not in configured:
            raise UsageError(f"First take `{old}` out of `forward` in the configuration, and have `{new}` in it.")
        if known := readers.listed(db, DESTINATION).get(new):
            position = min(position, known.position or 0)
        readers.register(db, DESTINATION + new)
        readers.rewind(db, DESTINATION + new, position)
        readers.remove(db, DESTINATION + old)
        rejects.move(db, old, new)
        owed = log.newest(db) - position
    say(f"{new} has taken over from {old}, and is owed {plural(owed, 'event')}.")


def _position(db: Db, name: str) -> int:
    known = readers.listed(db, DESTINATION)
    if name not in known:
        raise UsageError(
            f"The store knows no destination `{name}`.{suggest(name, known) or ' See `forwarder status`.'}"
        )
    return known[name].position or 0
