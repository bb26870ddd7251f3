"""The long form of the ledger test. From a checkout, after `make test`: .venv/bin/python -m contrib.ledger"""

from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from rich.progress import track

from tests.support.ledger import Ledger
from tests.support.servers import Postgres


def main(kills: int = 200, events: int = 1_000_000, seed: int = 1, replicas: bool = False) -> None:
    """With --replicas, three of them share a PostgreSQL that is started here, and crashed now and then."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        postgres = stack.enter_context(closing(Postgres())) if replicas else None
        ledger = stack.enter_context(Ledger(folder, kills, seed, postgres))
        for _ in track(range(kills), "Sending and killing"):
            ledger.round(events // kills)
        for name, figure in ledger.audit(seconds=600).items():
            print(f"{figure:>12,}  {name}")


if __name__ == "__main__":
    typer.run(main)
