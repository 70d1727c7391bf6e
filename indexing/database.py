"""Connections, transactions and migrations."""

import hashlib
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any
from weakref import WeakSet

import apsw
import sqlite_vec
from filelock import FileLock

from harkback.core.errors import StoreDamagedError, StoreError, StoreTooNewError
from harkback.indexing.files import private_file, private_folder

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
FILE_NAME = "harkback.db"

_APPLICATION_ID = int.from_bytes(b"HBCK")
_PATIENCE_S = 120


class Connections:
    """One SQLite file, with a connection for each thread, so that no reader waits for a writer."""

    def __init__(self, path: Path, *, synchronous: str) -> None:
        self.path = private_file(path)
        self._synchronous = synchronous
        self._local = threading.local()
        self._open: WeakSet[apsw.Connection] = WeakSet()
        self._closed = False

    @property
    def connection(self) -> apsw.Connection:
        if self._closed:
            raise StoreError(f"The store in {self.path.parent} is closed.")
        connection: apsw.Connection | None = getattr(self._local, "connection", None)
        if connection is None:
            connection = self._local.connection = self._connect()
            self._open.add(connection)
        return connection

    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        return self.connection.execute(sql, values).fetchall()

    def column(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        return [row[0] for row in self.connection.execute(sql, values)]

    def value(self, sql: str, values: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Write wholly or not at all. An inner transaction is part of the outer one."""
        connection = self.connection
        if connection.in_transaction:
            yield
            return
        connection.execute("BEGIN IMMEDIATE")
        try:
            self._check_writable()
            yield
            connection.execute("COMMIT")
        finally:
            if connection.in_transaction:
                connection.execute("ROLLBACK")

    @contextmanager
    def unsynced(self) -> Iterator[None]:
        """Let transactions in the block reach the disk with the next synced one."""
        if self.connection.in_transaction:
            yield
            return
        self.connection.execute("PRAGMA synchronous = normal")
        try:
            yield
        finally:
            self.connection.execute(f"PRAGMA synchronous = {self._synchronous}")

    def scrub(self) -> None:
        """Leave no trace of deleted rows in the file or its WAL."""
        self.connection.execute("VACUUM")
        self.connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)

    def close(self) -> None:
        self._closed = True
        for connection in list(self._open):
            connection.close()

    def _check_writable(self) -> None:
        """Called at the start of each transaction."""

    def _connect(self) -> apsw.Connection:
        connection = apsw.Connection(str(self.path))
        connection.set_busy_handler(_wait_briefly)
        connection.pragma("synchronous", self._synchronous)
        connection.pragma("fullfsync", self._synchronous == "full")
        connection.pragma("journal_size_limit", 64 << 20)
        return connection


def use_wal(connection: apsw.Connection) -> None:
    # SQLite does not call the busy handler when two connections change the mode at once.
    for attempts in count():
        try:
            connection.pragma("journal_mode", "wal")
            return
        except apsw.BusyError:
            if not _wait_briefly(attempts):
                raise


def _wait_briefly(attempts: int) -> bool:
    # SQLite's own handler backs off to 100 ms, and so misses the gaps between a bulk import's batches.
    time.sleep(0.002)
    return attempts < _PATIENCE_S * 500


class Database(Connections):
    """The store's only truth."""

    def __init__(self, home: Path) -> None:
        super().__init__(private_folder(home) / FILE_NAME, synchronous="full")
        self.home = home
        self.rehearsal = False
        """True for a throwaway copy, on whose behalf nothing outside it may be changed."""
        self._file = self.path.stat().st_ino
        try:
            if self._version() < len(MIGRATIONS):
                self.migrate()
            self._salt: bytes = self.meta("salt")
        except BaseException:
            self.close()
            raise

    def follow_file(self) -> None:
        """Connect anew if a restore has moved a damaged file aside, so that nothing more is written to that one."""
        if (file := self.path.stat().st_ino) != self._file and not self.connection.in_transaction:
            self._file, self._local = file, threading.local()

    def meta(self, key: str) -> Any:
        return self.value("SELECT value FROM meta WHERE key = ?", (key,))

    def set_meta(self, key: str, value: str | int | bytes) -> None:
        self.rows("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    def new_epoch(self) -> None:
        """Invalidate every index, in every process."""
        self.rows("UPDATE meta SET value = lower(hex(randomblob(8))) WHERE key = 'epoch'")

    def digest(self, text: str, salt: bytes | None = None) -> int:
        """A salted hash that ignores spacing."""
        hashed = hashlib.blake2b(" ".join(text.split()).encode(), digest_size=8, salt=salt or self._salt)
        return int.from_bytes(hashed.digest(), signed=True)

    def copy_to(self, path: Path) -> None:
        """Write a consistent copy while others go on reading and writing."""
        partial = path.with_name(f"{path.name}.partial")
        partial.unlink(missing_ok=True)
        try:
            self.rows("VACUUM INTO ?", (str(private_file(partial)),))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def faults(self) -> list[str]:
        return [line for line in self.column("PRAGMA quick_check") if line != "ok"]

    def migrate(self) -> None:
        with FileLock(self.home / "migration.lock", mode=0o600):
            version = self._version()
            if version == len(MIGRATIONS):
                return
            if version:
                self.copy_to(private_folder(self.home / "backups") / f"before-format-{version + 1}.db")
            use_wal(self.connection)
            with self.connection:
                self.connection.pragma("application_id", _APPLICATION_ID)
                for migration in MIGRATIONS[version:]:
                    self.rows(migration.read_text("utf-8"))
                self.connection.pragma("user_version", len(MIGRATIONS))

    def _version(self) -> int:
        ((version, owner, tables),) = self.rows(
            "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version, pragma_application_id"
        )
        if tables and owner != _APPLICATION_ID:
            raise StoreDamagedError(f"{self.path} is not a Harkback store. It was left as it is.")
        self._refuse_newer(version)
        return int(version)

    def _check_writable(self) -> None:
        self._refuse_newer(self.value("PRAGMA user_version"))
        # Restoring another store's backup brings that store's salt.
        self._salt = self.meta("salt")

    def _refuse_newer(self, version: int) -> None:
        if version > len(MIGRATIONS):
            raise StoreTooNewError(
                f"{self.path} has format {version}; this Harkback knows up to {len(MIGRATIONS)}. "
                "Upgrade Harkback to open it."
            )

    def _connect(self) -> apsw.Connection:
        connection = super()._connect()
        connection.enable_load_extension(True)
        connection.load_extension(sqlite_vec.loadable_path())
        connection.enable_load_extension(False)
        connection.pragma("cache_size", -16_000)
        return connection
