"""The readers of the store (the detector, each destination, each channel): who runs one, and how it is doing."""

from dataclasses import dataclass
from typing import NamedTuple

from forwarder.store import log
from forwarder.store.base import Db

DETECTOR = "detect"
DESTINATION = "forward:"
CHANNEL = "notify:"
_COLUMNS = "name, position, succeeded, failing_since, error"


class Deposed(Exception):
    """Another replica, or a command, has taken this reader over."""


class Reader(NamedTuple):
    name: str
    position: int | None  # For a destination, the number of the last event that it is done with.
    succeeded: int | None
    failing_since: int | None
    error: str | None


@dataclass(frozen=True)
class Lease:
    """The right to write for a reader. A replica can lose its lock unawares, so each write begins by checking."""

    name: str
    epoch: int

    def check(self, db: Db) -> None:
        self._update(db, "epoch = epoch")

    def succeed(self, db: Db, now: int) -> None:
        self._update(db, "succeeded = ?, failing_since = NULL, error = NULL", now)

    def fail(self, db: Db, reason: str, now: int) -> int:
        """Returns since when it has been failing."""
        self._update(db, "failing_since = COALESCE(failing_since, ?), error = ?", now, reason)
        return self.reader(db).failing_since or now

    def reader(self, db: Db) -> Reader:
        for row in db.run(f"SELECT {_COLUMNS} FROM readers WHERE name = ?", self.name):
            return Reader(*row)
        raise Deposed(self.name)

    def advance(self, db: Db, position: int) -> None:
        self._update(db, "position = ?", position)

    def _update(self, db: Db, changes: str, *values: object) -> None:
        query = f"UPDATE readers SET {changes} WHERE name = ? AND epoch = ? RETURNING 1"
        if not db.run(query, *values, self.name, self.epoch):
            raise Deposed(self.name)


def register(db: Db, name: str) -> None:
    """A new destination starts at the oldest retained event."""
    position = log.start(db) if name.startswith(DESTINATION) else None
    db.run("INSERT INTO readers (name, position) VALUES (?, ?) ON CONFLICT DO NOTHING", name, position)


def take(db: Db, name: str) -> Lease:
    register(db, name)
    return Lease(name, db.value("UPDATE readers SET epoch = epoch + 1 WHERE name = ? RETURNING epoch", name))


def listed(db: Db, kind: str) -> dict[str, Reader]:
    """The readers of one kind, by the name that they have in the configuration."""
    rows = db.run(f"SELECT {_COLUMNS} FROM readers ORDER BY name")
    return {row[0].removeprefix(kind): Reader(*row) for row in rows if row[0].startswith(kind)}


def wait_for(db: Db, name: str) -> None:
    """Keep a reader from writing until this transaction ends."""
    db.run("UPDATE readers SET epoch = epoch WHERE name = ?", name)


def remove(db: Db, name: str) -> None:
    db.run("DELETE FROM readers WHERE name = ?", name)


def rewind(db: Db, name: str, position: int) -> None:
    """Whoever runs the reader is deposed, and starts again from there."""
    db.run("UPDATE readers SET position = ?, epoch = epoch + 1 WHERE name = ?", position, name)
