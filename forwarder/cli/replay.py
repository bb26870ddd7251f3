"""The `replay` command."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from forwarder.cli.options import ConfigOption, Format, FormatOption, RulesOption, duration
from forwarder.cli.output import complain, emit, say, table
from forwarder.fields import Event
from forwarder.rules.model import Rule
from forwarder.settings import RULE_KEYS, load_settings, read_config
from forwarder.text import suggest
from forwarder.units import plural, readable, system_clock
from forwarder.yamlfile import UsageError

if TYPE_CHECKING:
    from forwarder.author.replay import Replay
    from forwarder.pipeline import Chunk

MAX_EXPLAINED = 5  # Of a rule's matches, and again of its misses.
Report = Callable[[int, int], None]


def replay(
    files: Annotated[
        list[Path] | None,
        typer.Argument(exists=True, dir_okay=False, help="OTLP requests (.pb, .json) or JSON lines; also gzipped."),
    ] = None,
    since: Annotated[
        int | None, typer.Option(parser=duration, metavar="24h", help="Read what the store received in this time.")
    ] = None,
    rules: RulesOption = None,
    rule: Annotated[list[str] | None, typer.Option(metavar="ID", help="Run only this rule, even if disabled.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Say why rules did or did not match.")] = False,
    config: ConfigOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Print the alerts that saved events would raise, and send nothing."""
    from rich.console import Console
    from rich.progress import Progress

    from forwarder.author.replay import replaying

    if bool(files) == (since is not None):
        raise UsageError("Name the files to replay, or read the store with --since 24h: one of the two.")
    source = read_config(config, only=[*RULE_KEYS, *([] if files else ["store"])])
    settings = load_settings(source, rules or ())
    for unknown in set(rule or ()) - settings.rule_files.keys():
        raise UsageError(f"There is no rule `{unknown}`.{suggest(unknown, settings.rule_files)}")
    named = (settings.rule_files[name].rule.model_copy(update={"enabled": True}) for name in dict.fromkeys(rule or ()))
    chosen = list(named) or settings.rules
    if not chosen:
        raise UsageError("There are no rules to run: the rule files are empty, or all their rules are disabled.")
    explained: dict[str, dict[bool, list[str]]] = {found.id: {True: [], False: []} for found in chosen}

    console = Console(stderr=True)
    with replaying(settings.catalog, chosen) as run:
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("Reading")

            def report(done: int, total: int) -> None:
                bar.update(task, completed=done, total=total)

            for chunk in (
                _from_files(files, run, report) if files else _from_store(source.config.store, since or 0, report)
            ):
                fresh = run.feed(*chunk)
                for found in chosen if explain else ():
                    _explain(found, fresh, explained[found.id])
            bar.reset(task, description="Detecting")
            run.finish(progress=report)
        if explain:
            _print_explanations(chosen, explained, run, complain if output is Format.JSON else say)
        if output is Format.JSON:
            emit(alert.as_event() for alert in run.alerts())
        else:
            _print_summary(chosen, run)
        for rule_id, count in run.errors.items():
            complain(f"The rule {rule_id} failed on {plural(count, 'event')}.")


def _from_files(files: list[Path], run: "Replay", report: Report) -> Iterator["Chunk"]:
    from forwarder.author.files import read_file

    done, total = 0, sum(path.stat().st_size for path in files)
    for path in files:
        before = run.events + run.duplicates
        with path.open("rb", buffering=0) as file:
            for chunk in read_file(path, file, run.pipeline):
                yield chunk
                report(done + (file.tell() if file.seekable() else 0), total)
        if run.events + run.duplicates == before:
            complain(f"{path}: there are no log records, metric points or events in it.")
        done += path.stat().st_size


def _from_store(place: Path | str, since: int, report: Report) -> Iterator["Chunk"]:
    from forwarder.author.files import chunk_of
    from forwarder.store import log, open_store

    with open_store(place, create=False) as store, store.reading() as db:
        start, end = log.position_at(db, system_clock() - since), log.newest(db)
        for block in takewhile(lambda block: block.last <= end, log.blocks_after(db, start)):
            try:
                yield chunk_of(block.events())
            except log.Damaged as damage:
                complain(f"Skipped: {damage}.")
            report(block.last - start, end - start)


def _explain(rule: Rule, events: list[Event], explained: dict[bool, list[str]]) -> None:
    from forwarder.author.explain import concerns, explain, matches

    for event in events:
        if concerns(rule, event) and len(kept := explained[matches(rule, event)]) < MAX_EXPLAINED:
            heading = f"{event['event']} at {readable(event['time'])}, id {event['id']}"
            kept.append("\n    ".join([heading, *explain(rule, event)]))


def _print_explanations(
    rules: list[Rule], explained: dict[str, dict[bool, list[str]]], run: "Replay", show: Callable[[str], None]
) -> None:
    from forwarder.author.explain import after_matching

    for rule in rules:
        if examples := explained[rule.id][True] + explained[rule.id][False]:
            show(
                "\n  ".join([f"{rule.id}: {after_matching(rule, run.matches[rule.id], run.hits[rule.id])}", *examples])
                + "\n"
            )
        else:
            show(f"{rule.id}: no event has a name or a field that it asks for.\n")


def _print_summary(rules: list[Rule], run: "Replay") -> None:
    opened, messages = Counter[str](), Counter[str]()
    for alert in run.alerts():
        opened[alert.rule] += 1
        messages[alert.rule] += alert.changes - (alert.state == "closed")
        say(f"{readable(alert.first)}  {alert.severity:8}  {alert.rule}  x{alert.count}  {alert.message}")
    rows = [(r.id, r.severity, run.matches[r.id], run.hits[r.id], opened[r.id], messages[r.id]) for r in rules]
    if busy := sorted((row for row in rows if row[2]), key=lambda row: (-row[5], -row[2])):
        say()
        table(["rule", "severity", "matches", "hits", "alerts", "messages"], busy)
    totals = [plural(run.events, "event"), plural(run.duplicates, "duplicate"), plural(opened.total(), "alert")]
    say(f"\n{', '.join(totals)}. {plural(len(rows) - len(busy), 'rule')} matched nothing.")
