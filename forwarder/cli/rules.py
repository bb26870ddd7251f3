"""Commands for writing configuration and rules: `check`, `test` and `schema`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic.json_schema import GenerateJsonSchema

from forwarder.cli.options import ConfigOption, Format, FormatOption, RulesOption
from forwarder.cli.output import complain, emit, say
from forwarder.config import Config
from forwarder.events.catalog import Agent
from forwarder.rules.load import BUILTIN
from forwarder.rules.model import Rule
from forwarder.settings import Settings, load_settings, read_config, require_tokens
from forwarder.units import plural
from forwarder.yamlfile import UsageError


def check(
    config: ConfigOption = None,
    rules: RulesOption = None,
    live: Annotated[bool, typer.Option("--live", help="Also send a test to each channel and destination.")] = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Validate the configuration and the rules."""
    from forwarder.author.lint import Linter

    source = read_config(config)
    require_tokens(source)
    settings = load_settings(source, rules or ())
    warnings = Linter(settings.catalog).warnings(settings)
    counts = {
        "rule": len(settings.rules),
        "channel": len(source.config.notify),
        "destination": len(source.config.forward),
    }
    if output is Format.JSON:
        emit([{f"{noun}s": count for noun, count in counts.items()} | {"warnings": warnings}])
    else:
        for warning in warnings:
            say(f"warning: {warning}")
        summary = ", ".join(plural(count, noun) for noun, count in counts.items())
        say(f"OK: {summary}." + (f" {plural(len(warnings), 'warning')}." if warnings else ""))
    if live:
        _check_live(settings, output)


def _check_live(settings: Settings, output: Format) -> None:
    import asyncio

    from forwarder.probe import probe_all

    results = asyncio.run(probe_all(settings))
    if output is Format.JSON:
        emit(result._asdict() | {"ok": result.fault is None} for result in results)
    elif not results:
        say("There is nothing to send a test to. Add channels under `notify`, or destinations under `forward`.")
    else:
        for kind, name, fault in results:
            say(f"FAILED  {kind} {name}: {fault}" if fault else f"ok      {kind} {name} took the test")
    if any(result.fault for result in results):
        raise typer.Exit(1)


def test(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Rule files or folders. By default the built-in pack.")
    ] = None,
    config: ConfigOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Run the tests inside rule files."""
    from forwarder.author.testing import run_test

    source = read_config(config, only=("lists", "agents"))
    settings = load_settings(source, paths or [BUILTIN], tuned=False)
    if not paths and source.document.data.get("rules"):
        complain("This tests the built-in rules. To test your own, name their files or folders.")
    if not settings.rule_files:
        raise UsageError("There are no rules there. A rule file's name ends in .yaml or .yml.")
    passed = failed = 0
    for rule_id, file in settings.rule_files.items():
        if not file.rule.tests:
            complain(f"{file.document.place()}{rule_id} has no tests.")
        for index, case in enumerate(file.rule.tests):
            faults = run_test(settings.catalog, file, index)
            passed, failed = passed + (not faults), failed + bool(faults)
            if output is Format.JSON:
                emit([{"rule": rule_id, "test": case.name, "passed": not faults, "details": faults}])
            elif faults:
                place = file.document.place(["tests", index]).partition(": ")[0]
                say("\n  ".join([f"FAILED {rule_id}: {case.name} ({place})", *faults]) + "\n")
    if output is Format.TEXT:
        say(f"{plural(len(settings.rule_files), 'rule')}: {plural(passed, 'test')} passed, {failed} failed.")
    if failed:
        raise typer.Exit(1)


class Kind(StrEnum):
    RULES = "rules"
    CONFIG = "config"
    AGENT = "agent"


def schema(
    kind: Annotated[Kind, typer.Argument(help="Which kind of file.")] = Kind.RULES,
    config: ConfigOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Print a JSON Schema, so that an editor can complete and check these files."""
    models: dict[Kind, type[Rule | Config | Agent]] = {Kind.RULES: Rule, Kind.CONFIG: Config, Kind.AGENT: Agent}
    found = models[kind].model_json_schema(schema_generator=WithoutDefaults)
    say(json.dumps({"$schema": WithoutDefaults.schema_dialect} | found, indent=None if output is Format.JSON else 2))


class WithoutDefaults(GenerateJsonSchema):
    """Our defaults are parsed values, such as microseconds, which an editor must not offer."""

    def default_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])
