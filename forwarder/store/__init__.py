"""All that Forwarder remembers, in SQLite or PostgreSQL. The SQL is written once, for both."""

from pathlib import Path

from forwarder.store.base import Db, Store, StoreError
from forwarder.store.sqlite import SqliteStore
from forwarder.yamlfile import UsageError

__all__ = ["Db", "Store", "StoreError", "open_store"]


def open_store(place: Path | str, *, create: bool = True, serving: bool = False) -> Store:
    """A path is a folder for SQLite, and text is a PostgreSQL URL. Raises UsageError if it cannot be used."""
    if isinstance(place, Path):
        return SqliteStore(place, create=create, serving=serving)
    try:
        from forwarder.store.postgres import PostgresStore
    except ImportError:
        raise UsageError("A PostgreSQL store needs the `postgres` extra. Install Forwarder with it.") from None
    return PostgresStore(place)
