""".venv/bin/python -m contrib.benchmark [CASE]... [--peer PATH]"""

from pathlib import Path
from typing import Annotated

import typer
import uvloop

from contrib.benchmark import cases, loads


def main(
    names: Annotated[list[str] | None, typer.Argument(metavar="[CASE]...", help=", ".join(cases.CASES))] = None,
    peer: Annotated[Path | None, typer.Option(exists=True, help="A Fluent Bit binary, to run beside `main`.")] = None,
) -> None:
    """Run these cases, or all of them."""
    if unknown := set(names or ()) - cases.CASES.keys():
        raise typer.BadParameter(f"{unknown.pop()} is not one of {', '.join(cases.CASES)}")
    print(f"Traffic from the seed {loads.SEED}")
    for name in names or cases.CASES:
        case = cases.CASES[name]
        print(f"{name}: {case.__doc__}")
        uvloop.run(case(peer) if case is cases.main else case())


typer.run(main)
