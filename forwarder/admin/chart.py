"""Events and alerts over time, in columns."""

from typing import NamedTuple

from forwarder.store import Db, counters
from forwarder.units import MINUTE, readable

SPANS = {"1h": (60, 1), "24h": (48, 30), "7d": (56, 180)}  # Columns, and minutes in each.
TICKS = 4


class Series(NamedTuple):
    counts: dict[int, int]  # By the start of each column, the oldest first.
    peak: int
    total: int


class Chart(NamedTuple):
    events: Series
    alerts: Series
    step: int
    ticks: list[str]  # The starts of equal parts of it.


def chart(db: Db, span: str, now: int) -> Chart:
    columns, minutes = SPANS[span]
    step = minutes * MINUTE
    starts = [(now // step - back) * step for back in reversed(range(columns))]

    def series(name: str) -> Series:
        found = counters.by_minute(db, name, starts[0], minutes)
        counts = {start: found.get(start, 0) for start in starts}
        return Series(counts, max(counts.values()), sum(counts.values()))

    ticks = [readable(start)[5 if span == "7d" else 11 : 16] for start in starts[:: columns // TICKS]]
    return Chart(series(counters.EVENTS), series(counters.ALERTS), step, ticks)
