"""The `demo` command."""

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from forwarder.cli.options import duration
from forwarder.cli.output import say
from forwarder.cli.serve import flags_of, run
from forwarder.settings import RULE_KEYS, Settings, load_settings, read_config


def demo(
    lasting: Annotated[
        int | None, typer.Option("--for", parser=duration, metavar="1m", help="Stop this long after the incident.")
    ] = None,
    listen: Annotated[str, typer.Option(metavar="HOST:PORT", help="Where to receive OTLP.")] = "127.0.0.1:0",
    admin: Annotated[str, typer.Option(metavar="HOST:PORT", help="Where to serve the console.")] = "127.0.0.1:0",
    notify: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="An Apprise URL, in place of this terminal.")
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option("--config", "-c", metavar="FILE", help="Use the rules of this file, and no more of it."),
    ] = None,
) -> None:
    """Run on a throwaway store and free ports, with made-up traffic and an incident to look into."""
    from forwarder.demo.show import Show

    show, rules_from = Show(lasting, say), config and config.absolute()
    with TemporaryDirectory(prefix="forwarder-demo-") as folder, chdir(folder):  # Away from any forwarder.yaml.
        flags = flags_of(listen, admin, notify) | {"store": folder}
        flags |= show.settings(read_config(None, flags=flags).config)

        def load() -> Settings:
            return load_settings(read_config(rules_from, only=[*RULE_KEYS, *flags], flags=flags))

        run(load, show.clock, show.run)
