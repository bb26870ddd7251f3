"""The `forwarder` command. Each command imports what it needs when it runs, so that all of them start quickly."""

import gc
import os
import sys
from typing import Annotated

import typer

from forwarder.cli import alerts, console, demo, replay, rules, serve, silence, status, undelivered
from forwarder.cli.output import complain, say
from forwarder.yamlfile import UsageError

app = typer.Typer(
    help="Alerts and SIEM forwarding for the OpenTelemetry logs of AI coding agents.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,  # Those print local variables, which hold secrets.
)
_RUNNING = (serve.serve, demo.demo, console.console, status.status, alerts.alerts)
for command in (*_RUNNING, rules.check, rules.test, replay.replay, rules.schema):
    app.command()(command)
app.add_typer(silence.app, name="silence")
app.add_typer(undelivered.rejects_app, name="rejects")
app.add_typer(undelivered.backlog_app, name="backlog")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"forwarder {version('agent-forwarder')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    gc.set_threshold(20_000)  # Events are many small dicts with no cycles; by default they are scanned over and over.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start a thread for each core, and we use none.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # The locale may not be UTF-8.
    try:
        app(prog_name="forwarder")
    except UsageError as mistake:
        complain(str(mistake))
        sys.exit(2)
