"""Counts that outlive the process and add up across replicas: in all, and minute by minute for a week."""

from collections.abc import Mapping

from forwarder.store.base import Db
from forwarder.units import DAY, MINUTE

EVENTS, DUPLICATES, REQUESTS, ALERTS = "events", "duplicates", "requests", "alerts"
REFUSED = "refused:"  # Followed by the HTTP status.
HITS, RULE_ERRORS, DELIVERED = "hits:", "rule_errors:", "delivered:"  # Followed by a rule's or a destination's name.

KEPT = 7 * DAY
_ALL_TIME = 0


def add(db: Db, counts: Mapping[str, int], now: int) -> None:
    db.run_many(
        "INSERT INTO counters VALUES (?, ?, ?)"
        " ON CONFLICT (minute, name) DO UPDATE SET count = counters.count + excluded.count",
        # In one order everywhere, or two replicas could deadlock.
        [
            (name, minute, count)
            for name, count in sorted(counts.items())
            if count
            for minute in (_ALL_TIME, now // MINUTE)
        ],
    )


def totals(db: Db, since: int | None = None) -> dict[str, int]:
    span = (_ALL_TIME, _ALL_TIME) if since is None else (since // MINUTE, 2**62)
    rows = db.run("SELECT name, SUM(count) FROM counters WHERE minute BETWEEN ? AND ? GROUP BY name", *span)
    return {name: int(count) for name, count in rows}


def by_minute(db: Db, name: str, since: int, minutes: int = 1) -> dict[int, int]:
    """The counts in periods of that many minutes, by the time at which each began."""
    query = "SELECT minute / ?, SUM(count) FROM counters WHERE name = ? AND minute >= ? GROUP BY 1"
    return {period * minutes * MINUTE: int(count) for period, count in db.run(query, minutes, name, since // MINUTE)}


def last_grew(db: Db, name: str) -> int | None:
    """Like `latest`, for one count."""
    query = "SELECT minute FROM counters WHERE name = ? AND minute > ? ORDER BY minute DESC LIMIT 1"
    return (db.value(query, name, _ALL_TIME) or 0) * MINUTE or None


def latest(db: Db) -> dict[str, int]:
    """The minute in which each count last grew, within the week."""
    rows = db.run("SELECT name, MAX(minute) FROM counters WHERE minute > ? GROUP BY name", _ALL_TIME)
    return {name: minute * MINUTE for name, minute in rows}


def expire(db: Db, now: int) -> None:
    db.run("DELETE FROM counters WHERE minute > ? AND minute < ?", _ALL_TIME, (now - KEPT) // MINUTE)
