"""Options that several commands take."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from forwarder.units import parse_duration


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def duration(text: str) -> int:
    try:
        return parse_duration(text)
    except ValueError as mistake:
        raise typer.BadParameter(str(mistake)) from None


ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config", "-c", metavar="FILE", envvar="FORWARDER_CONFIG", help="By default forwarder.yaml, if there is one."
    ),
]
FormatOption = Annotated[Format, typer.Option("--format", help="`json` prints one object a line, and nothing else.")]
RulesOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--rules", metavar="PATH", help="A rule file or folder, or `builtin`, in place of the configured rules."
    ),
]
