"""What pairs and thresholds remember. A series is a set of related matches, in the order of their event times.

Both marks and waiting matches expire on the receiver's clock, so no timestamp, however wrong, expires another.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import orjson

from forwarder.fields import to_json
from forwarder.rules.match import Match
from forwarder.store import Db
from forwarder.units import DAY

LATENESS = 15 * DAY  # An event can arrive 14 days late. One more allows for senders' clocks, and for restarts.
Place = tuple[int, int]  # (event time, event number)


class Mark(NamedTuple):
    """That an event happened. Its first two fields are its place."""

    time: int
    number: int
    item: str
    weight: int


def add(db: Db, marks: Iterable[tuple[str, Mark]], expires: int) -> None:
    db.run_many("INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?)", [(series, *mark, expires) for series, mark in marks])


def scan(db: Db, series: str, start: Place, end: Place, *, backwards: bool = False) -> Iterator[Mark]:
    """The marks from `start` to just before `end`, read only as far as they are used."""
    order = "DESC" if backwards else "ASC"
    query = (
        "SELECT time, number, item, weight FROM marks WHERE series = ?"
        f" AND (time, number) >= (?, ?) AND (time, number) < (?, ?) ORDER BY time {order}, number {order} LIMIT ?"
    )
    page = 8
    while start < end:
        marks = list(map(Mark._make, db.run(query, series, *start, *end, page)))
        yield from marks
        if len(marks) < page:
            return
        if backwards:
            end = marks[-1][:2]
        else:
            start = (marks[-1].time, marks[-1].number + 1)
        page = min(4 * page, 2048)


def hold(db: Db, matches: Iterable[tuple[str, Match]], expires: int, *, wait: int | None = None, now: int = 0) -> None:
    """Keep matches that may yet become hits. Those with a `wait` do so when it is over, unless released before."""
    due = None if wait is None else now + wait
    rows = [(series, match.time, match.number, wait, due, expires, to_json(match)) for series, match in matches]
    db.run_many("INSERT INTO waiting VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def wait_anew(db: Db, now: int) -> None:
    """After a restart, partners that senders had to hold back get their full time to arrive."""
    db.run("UPDATE waiting SET due = ? + wait WHERE due IS NOT NULL", now)


def release(db: Db, series: str, since: int, until: int, *, but: int = 0) -> list[Match]:
    """Take the matches that are held between these times, bounds included, but for the event with that number."""
    query = "DELETE FROM waiting WHERE series = ? AND time BETWEEN ? AND ? AND number <> ? RETURNING data"
    return [Match(**orjson.loads(data)) for (data,) in db.run(query, series, since, until, but)]


def release_due(db: Db, now: int, limit: int) -> list[Match]:
    rows = db.run(f"DELETE FROM waiting WHERE {_some('waiting', 'due <= ?')} RETURNING data", now, limit)
    return [Match(**orjson.loads(data)) for (data,) in rows]


def expire(db: Db, now: int, limit: int) -> bool:
    """True if more may have expired."""
    marks = db.run(f"DELETE FROM marks WHERE {_some('marks', 'expires < ?')} RETURNING series, time", now, limit)
    db.run_many("DELETE FROM tallies WHERE series = ? AND start <= ?", marks)
    held = db.run(
        f"DELETE FROM waiting WHERE {_some('waiting', 'expires < ? AND due IS NULL')} RETURNING 1", now, limit
    )
    return limit in (len(marks), len(held))


def _some(table: str, condition: str) -> str:
    return f"(series, time, number) IN (SELECT series, time, number FROM {table} WHERE {condition} LIMIT ?)"
