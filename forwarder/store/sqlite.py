"""The default store: one SQLite file in a folder."""

import fcntl
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from secrets import token_urlsafe

from forwarder.store import schema
from forwarder.store.base import Db, Row, Store, StoreError
from forwarder.units import MIB
from forwarder.yamlfile import UsageError

FILE = "forwarder.db"
DISK_RESERVE = 64 * MIB  # Left free, so that alerts and deletions can still be written when intake has stopped.
CHECKED_UP_TO = 256 * MIB  # A larger file would take too long to read through at start-up.
_PAGE = 4096
_JOURNAL = 2 * MIB  # The write-ahead log is folded into the file before it grows past this.


class _Connection(Db):
    def __init__(self, path: Path | str) -> None:
        self.raw = sqlite3.connect(path, timeout=10, isolation_level=None, check_same_thread=False)

    def run(self, sql: str, *parameters: object) -> list[Row]:
        return self.raw.execute(sql, parameters).fetchall()

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self.raw.executemany(sql, rows)

    def close(self) -> None:
        self.raw.close()


class SqliteStore(Store):
    shared = False

    def __init__(self, folder: Path | None, *, create: bool = True, serving: bool = False) -> None:
        """With no folder, it is a scratch store: in memory while it is small, and gone when it is closed."""
        self.name = str(folder)
        self._path = folder / FILE if folder else ""
        if folder and not create and not (folder / FILE).exists():
            raise UsageError(f"There is no store at {folder} yet. Run `forwarder serve`, or name its --config file.")
        self._lock, self._synced = threading.Lock(), False
        self._idle: list[_Connection] = []
        with ExitStack() as opened:
            try:
                if folder:
                    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                if folder and serving:
                    fcntl.flock(opened.enter_context((folder / "serve.lock").open("a")), fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._writer = opened.enter_context(closing(_Connection(self._path)))
                self._prepare(check=serving)
            except BlockingIOError:
                raise UsageError(
                    f"Another `forwarder serve` is using {folder}. Stop it, or set another `store`."
                ) from None
            except (OSError, sqlite3.OperationalError, StoreError) as error:
                raise UsageError(
                    f"The store at {folder} cannot be opened: {error}. Check its permissions and disk."
                ) from None
            except sqlite3.DatabaseError as error:
                remedy = "Restore a backup, or move the folder aside to start afresh. Nothing was deleted."
                raise UsageError(f"The store at {folder} is damaged ({error}). {remedy}") from None
            self._opened = opened.pop_all()

    def _prepare(self, *, check: bool) -> None:
        db = self._writer
        if db.value("SELECT 1 FROM sqlite_schema WHERE name = 'store_format'"):
            current = schema.version(db, self.name) == len(schema.STEPS)
            if check and self.size(db) < CHECKED_UP_TO and (fault := db.value("PRAGMA quick_check(1)")) != "ok":
                raise sqlite3.DatabaseError(fault.splitlines()[-1])
        else:
            current = False
        settings = [f"page_size = {_PAGE}", "journal_mode = WAL", f"journal_size_limit = {_JOURNAL}"]
        settings += [f"wal_autocheckpoint = {_JOURNAL * 3 // 4 // _PAGE}"]
        for setting in [*settings, "synchronous = NORMAL", "fullfsync = ON", "secure_delete = FAST"]:
            db.run(f"PRAGMA {setting}")
        if not current:
            with self.transaction():
                schema.migrate(db, self.name, key="INTEGER PRIMARY KEY", serial="INTEGER PRIMARY KEY AUTOINCREMENT")

    @contextmanager
    def transaction(self, *, sync: bool = True) -> Iterator[Db]:
        db = self._writer
        with self._lock, _as_store_error(sqlite3.DatabaseError, OSError):
            if sync != self._synced:
                db.run(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
                self._synced = sync
            db.run("BEGIN IMMEDIATE")
            try:
                yield db
                db.run("COMMIT")
            finally:
                if db.raw.in_transaction:
                    db.run("ROLLBACK")

    @contextmanager
    def reading(self) -> Iterator[Db]:
        with _as_store_error(sqlite3.DatabaseError):  # Not OSError: the caller may be printing to a closed pipe.
            try:
                db = self._idle.pop()
            except IndexError:
                db = _Connection(self._path)
            try:
                yield db
            finally:
                self._idle.append(db)

    def size(self, db: Db) -> int:
        return int(db.value("PRAGMA page_count") - db.value("PRAGMA freelist_count")) * _PAGE

    def capacity(self, db: Db, max_size: int) -> int:
        max_size -= _JOURNAL
        disk = os.statvfs(self.name)
        room = disk.f_bavail * disk.f_frsize - min(DISK_RESERVE, disk.f_blocks * disk.f_frsize // 3)
        return (
            max_size if room >= max_size else max(min(max_size, int(db.value("PRAGMA page_count")) * _PAGE + room), 1)
        )

    def secret(self, name: str) -> str:
        """It is kept in a file of its own, which a metrics scraper can be given, and which is deleted to rotate it."""
        path = Path(self.name, name)
        with self._lock, _as_store_error(sqlite3.DatabaseError, OSError):
            if not (path.exists() and path.read_text().strip()):
                path.touch(mode=0o600)
                path.write_text(token_urlsafe() + "\n")
            return path.read_text().strip()

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()
            self._opened.close()


@contextmanager
def _as_store_error(*kinds: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kinds as error:
        raise StoreError(str(error)) from error
