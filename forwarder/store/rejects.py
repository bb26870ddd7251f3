"""Events that a destination refused while it accepted others. They are kept until they are retried or dropped."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from zstandard import ZstdError

from forwarder.store import Db
from forwarder.store.codec import codec

_CHOSEN = "destination = COALESCE(?, destination) AND id = COALESCE(?, id)"


class Reject(NamedTuple):
    id: int
    destination: str
    rejected: int
    reason: str
    retry: int  # 1 while it waits to be tried again.
    event: bytes  # Its line, as the destination was given it. Empty for events that are damaged in the store.


def add(db: Db, destination: str, reasons: Mapping[bytes, str], now: int) -> None:
    rows = [(destination, now, reason, line and codec.compress(line)) for line, reason in reasons.items()]
    db.run_many("INSERT INTO rejects (destination, rejected, reason, event) VALUES (?, ?, ?, ?)", rows)


def listed(db: Db, destination: str | None = None) -> Iterator[Reject]:
    query = f"SELECT {', '.join(Reject._fields)} FROM rejects WHERE {_CHOSEN} AND id > ? ORDER BY id LIMIT 200"
    after = 0
    while rows := db.run(query, destination, None, after):
        after = rows[-1][0]
        yield from (Reject._make([*facts, _line(data)]) for *facts, data in rows)


def _line(data: bytes) -> bytes:
    try:
        return codec.decompress(data)
    except (ZstdError, MemoryError):
        return b""


def counts(db: Db) -> dict[str, int]:
    return dict(db.run("SELECT destination, COUNT(*) FROM rejects GROUP BY destination"))


def mark_for_retry(db: Db, destination: str | None, reject_id: int | None) -> int:
    query = f"UPDATE rejects SET retry = 1 WHERE {_CHOSEN} AND LENGTH(event) > 0 RETURNING 1"
    return len(db.run(query, destination, reject_id))


def drop(db: Db, destination: str | None, reject_id: int | None) -> int:
    return len(db.run(f"DELETE FROM rejects WHERE {_CHOSEN} RETURNING 1", destination, reject_id))


def move(db: Db, source: str, destination: str) -> None:
    db.run("UPDATE rejects SET destination = ? WHERE destination = ?", destination, source)


def to_retry(db: Db, destination: str) -> dict[int, bytes]:
    rows = db.run("SELECT id, event FROM rejects WHERE destination = ? AND retry = 1 ORDER BY id LIMIT 50", destination)
    return {id_: _line(data) for id_, data in rows}


def settle(db: Db, retried: Collection[int], refused: Mapping[int, str], now: int) -> None:
    db.run_many("DELETE FROM rejects WHERE id = ?", [(id_,) for id_ in retried if id_ not in refused])
    rows = [(reason, now, id_) for id_, reason in refused.items()]
    db.run_many("UPDATE rejects SET retry = 0, reason = ?, rejected = ? WHERE id = ?", rows)
