"""The store for replicas. PostgreSQL's own locks and transactions do all the coordinating."""

import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from secrets import token_hex
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from forwarder.store import schema
from forwarder.store.base import Db, Row, Store, StoreError
from forwarder.yamlfile import UsageError

# The server ends the session of a replica that is cut off or frozen for this long, which frees its locks.
PATIENCE_SECONDS = 8
ROW_BYTES = 500  # A guess for the small tables: on disk they do not shrink when rows are deleted.
_LOCK_KEY = "hashtextextended(current_schema() || ' forwarder ' || ?, 0)"
# Its timeouts miss a replica that stops in the middle of a statement, and deal with its sessions one after another.
# So once a replica has kept a transaction waiting for nearly that long, another ends all of its sessions.
_EVICT = f"""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name IN (
        SELECT application_name FROM pg_stat_activity
        WHERE application_name LIKE 'forwarder %' AND datname = current_database() AND usename = current_user
        AND xact_start IS NOT NULL AND wait_event IN ('ClientRead', 'ClientWrite')
        AND state_change < now() - INTERVAL '{PATIENCE_SECONDS - 2} s')
"""
_CONNECTION_DEFAULTS = {
    "connect_timeout": 3,
    "tcp_user_timeout": PATIENCE_SECONDS * 1000,
    "keepalives_idle": 3,
    "keepalives_interval": 1,
}


@lru_cache(maxsize=512)
def _translated(sql: str) -> str:
    return sql.replace("%", "%%").replace("?", "%s").replace("instr(", "pg_catalog.position(")


class _Connection(Db):
    def __init__(self, settings: dict[str, object]) -> None:
        self.raw = psycopg.connect(autocommit=True, **settings)  # type: ignore[arg-type]
        self.run(f"SET idle_in_transaction_session_timeout = '{PATIENCE_SECONDS}s'")
        self.run("SET default_transaction_isolation = 'read committed'")
        if self.value("SHOW synchronous_commit") == "off":  # 200 means kept, whatever the server's default.
            self.run("SET synchronous_commit = on")

    def run(self, sql: str, *parameters: object) -> list[Row]:
        cursor = self.raw.execute(_translated(sql), parameters, binary=True)
        return cursor.fetchall() if cursor.description else []

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        if rows := list(rows):
            self.raw.cursor().executemany(_translated(sql), rows)


class PostgresStore(Store):
    shared = True

    def __init__(self, url: str) -> None:
        given = _parse(url)
        self._settings = {**_CONNECTION_DEFAULTS, **given, "application_name": f"forwarder {token_hex(6)}"}
        self.name = f"postgresql://{given.get('host', '')}:{given.get('port', 5432)}/{given.get('dbname', '')}"
        self._idle: list[_Connection] = []
        self._small_tables = (0.0, 0)  # When they were last measured, and their size.
        self._locking = threading.Lock()
        self._lock_session: _Connection | None = None
        self._held: set[str] = set()
        self._next_eviction = 0.0
        try:
            with self.transaction() as db:
                if int(db.value("SHOW server_version_num")) < 150000:
                    raise UsageError(f"The server at {self.name} is too old. Forwarder needs PostgreSQL 15 or later.")
                db.run(f"SELECT 1 FROM pg_advisory_xact_lock({_LOCK_KEY})", "migration")
                serial = "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
                schema.migrate(db, self.name, key="BIGINT PRIMARY KEY", serial=serial)
        except StoreError as error:
            raise UsageError(f"The store at {self.name} cannot be opened: {error}") from None

    @contextmanager
    def reading(self) -> Iterator[_Connection]:
        try:
            try:
                db = self._idle.pop()
            except IndexError:
                db = _Connection(self._settings)
            try:
                yield db
            finally:
                self._idle.append(db)
        except psycopg.Error as error:
            self._close_idle()  # After a restart of the server, the other connections are dead too.
            raise _store_error(error) from error

    @contextmanager
    def transaction(self, *, sync: bool = True) -> Iterator[Db]:
        with self.reading() as db, db.raw.transaction():
            yield db

    def size(self, db: Db) -> int:
        measured, rest = self._small_tables
        if time.monotonic() - measured > 5:
            rest = db.value(
                "SELECT (SELECT COALESCE(SUM(n_live_tup), 0) * ? FROM pg_stat_user_tables"
                "        WHERE schemaname = current_schema()"
                "        AND relname IN ('marks', 'waiting', 'known_groups', 'alerts', 'notices'))"
                " + (SELECT COALESCE(SUM(size), 0) * 16 FROM id_runs WHERE target IS NULL)"
                " + (SELECT COALESCE(SUM(pg_column_size(hashes)), 0) FROM id_batches)"
                " + (SELECT COALESCE(SUM(pg_column_size(data)), 0) FROM matches)"
                " + (SELECT COALESCE(SUM(pg_column_size(event)), 0) FROM rejects)",
                ROW_BYTES,
            )
            self._small_tables = (time.monotonic(), int(rest))
        log = db.value(
            "SELECT bytes - COALESCE((SELECT bytes_before FROM blocks ORDER BY last LIMIT 1), bytes) FROM head"
        )
        return int(log + rest)

    def try_lock(self, name: str) -> bool:
        with self._session() as db:
            if time.monotonic() > self._next_eviction:
                self._next_eviction = time.monotonic() + 0.5
                db.run(_EVICT)
            if name in self._held:
                db.run("SELECT 1")
            elif db.value(f"SELECT pg_try_advisory_lock({_LOCK_KEY})", name):
                self._held.add(name)
            return name in self._held

    def unlock(self, name: str) -> None:
        if name in self._held:
            with suppress(StoreError), self._session() as db:
                self._held.discard(name)
                db.run(f"SELECT pg_advisory_unlock({_LOCK_KEY})", name)

    @contextmanager
    def _session(self) -> Iterator[Db]:
        """The one connection that holds this replica's locks. They go when it does."""
        with self._locking:
            try:
                if self._lock_session is None:
                    self._lock_session = _Connection(self._settings)
                    self._lock_session.run(f"SET idle_session_timeout = '{PATIENCE_SECONDS}s'")
                yield self._lock_session
            except psycopg.Error as error:
                self._end_session()
                raise _store_error(error) from error

    def _end_session(self) -> None:
        if self._lock_session:
            self._lock_session.raw.close()
        self._lock_session = None
        self._held.clear()

    def _close_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().raw.close()

    def close(self) -> None:
        self._close_idle()
        with self._locking:
            self._end_session()


def _parse(url: str) -> dict[str, Any]:
    """An error quotes nothing: a password with `/` or `@` in it is taken for a part of the host or the database."""
    with suppress(psycopg.Error):
        given = conninfo_to_dict(url)
        if "@" not in f"{given.get('host')}{given.get('port')}{given.get('dbname')}":
            return given
    raise UsageError("Write `store` as postgresql://USER:PASSWORD@HOST/DATABASE, with the password percent-encoded.")


def _store_error(error: psycopg.Error) -> StoreError:
    return StoreError(str(error).partition("\n")[0])  # Further lines can quote a row.
