"""The small interface that each database implements."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from secrets import token_urlsafe
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
Row = tuple[Any, ...]


class StoreError(Exception):
    """The store cannot be used just now. Whatever was under way did not happen, or may be done again."""


class Db(ABC):
    """A connection. Its SQL has `?` for parameters, and keeps to what SQLite and PostgreSQL share, and `instr`."""

    @abstractmethod
    def run(self, sql: str, *parameters: object) -> list[Row]: ...

    @abstractmethod
    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.run(sql, *parameters)
        return rows[0][0] if rows else None

    def run_in(self, sql: str, values: Iterable[object]) -> Iterator[Row]:
        """Run a query that ends in `IN`, for any number of values."""
        listed = list(values)
        for start in range(0, len(listed), 512):
            part = listed[start : start + 512]
            part += part[-1:] * (-len(part) % 8)  # Fewer lengths mean fewer statements to prepare.
            yield from self.run(f"{sql} ({','.join('?' * len(part))})", *part)


class Store(ABC):
    name: str  # For people; it has no password in it.
    shared: bool  # Whether other replicas may be using it.

    @abstractmethod
    def transaction(self, *, sync: bool = True) -> AbstractContextManager[Db]:
        """All or nothing. Without `sync`, a power cut may undo it, though never out of order."""

    @abstractmethod
    def reading(self) -> AbstractContextManager[Db]:
        """For queries, which hold up no writer."""

    @abstractmethod
    def size(self, db: Db) -> int:
        """Bytes in use."""

    @abstractmethod
    def close(self) -> None: ...

    def capacity(self, db: Db, max_size: int) -> int:
        """How many bytes may be in use."""
        return max_size

    def secret(self, name: str) -> str:
        """A random credential, made when it is first asked for."""
        with self.transaction() as db:
            db.run("INSERT INTO secrets VALUES (?, ?) ON CONFLICT DO NOTHING", name, token_urlsafe())
            return str(db.value("SELECT value FROM secrets WHERE name = ?", name))

    def try_lock(self, name: str) -> bool:
        """Take, or confirm, a lock that one replica holds at a time. It must be confirmed every few seconds."""
        return True

    def unlock(self, name: str) -> None:  # noqa: B027 - a store that is not shared has no locks
        """Let another replica have it."""

    async def write(self, work: Callable[Concatenate[Db, P], R], *args: P.args, **kwargs: P.kwargs) -> R:
        """Run `work` in a transaction, off the event loop. It is for work that can be done again: see `transaction`."""
        return await asyncio.to_thread(_within, self.transaction(sync=False), work, *args, **kwargs)

    async def read(self, work: Callable[Concatenate[Db, P], R], *args: P.args, **kwargs: P.kwargs) -> R:
        return await asyncio.to_thread(_within, self.reading(), work, *args, **kwargs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _within(context: AbstractContextManager[Db], work: Callable[..., R], /, *args: object, **kwargs: object) -> R:
    with context as db:
        return work(db, *args, **kwargs)
