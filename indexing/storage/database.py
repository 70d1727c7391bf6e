"""Connections, transactions and migrations."""

import hashlib
import json
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any
from weakref import WeakSet

import apsw
import sqlite_vec
from filelock import FileLock

from harkback.core.errors import StoreDamagedError, StoreError, StoreTooNewError
from harkback.core.text.terms import analyse
from harkback.indexing.storage import old_activity
from harkback.indexing.storage.errors import damaged
from harkback.indexing.storage.files import private_file, private_folder

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
FILE_NAME = "harkback.db"
FILE_LOCK_NAME = "migration.lock"
"""Held by whoever makes, migrates or replaces the file."""
SIDE_FILES = ("-wal", "-shm", "-journal")

_APPLICATION_ID = int.from_bytes(b"HBCK")
_PATIENCE_S = 120
_LEAST_BYTES = 512
# Each thread has its own cache, and the system's serves readers nearly as well.
_READING_CACHE_KB, _WRITING_CACHE_KB = 2000, 16_000


class Connections:
    """One SQLite file, with a connection for each thread, so that no reader waits for a writer."""

    def __init__(self, path: Path, *, synchronous: str) -> None:
        self.path = private_file(path)
        self._synchronous = synchronous
        self._local = threading.local()
        self._open: WeakSet[apsw.Connection] = WeakSet()
        self._closed = False
        self._file = self.path.stat().st_ino

    @property
    def connection(self) -> apsw.Connection:
        if self._closed:
            raise StoreError(f"The store in {self.path.parent} is closed.")
        connection: apsw.Connection | None = getattr(self._local, "connection", None)
        if connection is None or (self._local.file != self._file and not connection.in_transaction):
            self._local.file = self._file
            connection = self._local.connection = self._connect()
            self._open.add(connection)
        return connection

    @property
    def in_transaction(self) -> bool:
        return self.connection.in_transaction

    def snapshot(self) -> AbstractContextManager[object]:
        """Read as of one moment."""
        return self.connection

    def savepoint(self) -> AbstractContextManager[None]:
        """A part of a transaction, which an error takes back by itself."""
        return _savepoint(self.connection)

    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        return self.connection.execute(sql, values).fetchall()

    def column(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        return [row[0] for row in self.rows(sql, values)]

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
            connection.execute(f"PRAGMA cache_size = -{_WRITING_CACHE_KB}")
            self._check_writable()
            yield
            connection.execute("COMMIT")
        finally:
            if connection.in_transaction:
                connection.execute("ROLLBACK")
            connection.execute(f"PRAGMA cache_size = -{_READING_CACHE_KB}")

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
        # SQLite does not wait for a checkpoint that another connection has begun.
        _insist(lambda: self.connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE), apsw.BusyError)

    def close(self) -> None:
        self._closed = True
        for connection in list(self._open):
            # Another thread may be in the middle of a statement.
            _insist(connection.close, apsw.ThreadingViolationError)

    def _check_writable(self) -> None:
        """Called at the start of each transaction."""

    def _connect(self) -> apsw.Connection:
        self._prepare(connection := self._bare_connection())
        return connection

    def _bare_connection(self) -> apsw.Connection:
        connection = apsw.Connection(str(self.path))
        connection.set_busy_handler(_wait_briefly)
        # A collection is bound as JSON, whose items a query takes with `json_each`.
        connection.convert_binding = lambda _cursor, _place, items: json.dumps(list(items))
        return connection

    def _prepare(self, connection: apsw.Connection) -> None:
        connection.pragma("synchronous", self._synchronous)
        connection.pragma("fullfsync", self._synchronous == "full")
        connection.pragma("journal_size_limit", 64 << 20)
        connection.pragma("cache_size", -_READING_CACHE_KB)


def use_wal(connection: apsw.Connection) -> None:
    # SQLite does not call the busy handler when two connections change the mode at once.
    _insist(lambda: connection.pragma("journal_mode", "wal"), apsw.BusyError)


def _insist(act: Callable[[], object], passing: type[Exception]) -> None:
    """The time counts, not the attempts, as each may have waited by itself."""
    deadline = time.monotonic() + _PATIENCE_S
    for attempts in count():
        try:
            act()
            return
        except passing:
            if not _wait_briefly(attempts) or time.monotonic() > deadline:
                raise


def _wait_briefly(attempts: int) -> bool:
    # SQLite's own handler backs off to 100 ms, and so misses the gaps between a bulk import's batches.
    time.sleep(0.002)
    return attempts < _PATIENCE_S * 500


@contextmanager
def _savepoint(connection: apsw.Connection) -> Iterator[None]:
    """Like `with connection`, whose own error hides the cause once a full disk has rolled everything back."""
    connection.execute("SAVEPOINT part")
    try:
        yield
    except BaseException:
        if connection.in_transaction:
            connection.execute("ROLLBACK TO part; RELEASE part")
        raise
    connection.execute("RELEASE part")


def _create(path: Path) -> None:
    """The file appears whole or not at all, so that an empty one is known to be damaged."""
    with FileLock(path.with_name(FILE_LOCK_NAME), mode=0o600):
        if path.exists():
            return
        partial = path.with_name(f"{path.name}.partial")
        # SQLite would apply the log of a deleted database to the new one.
        for stale in (partial, *(Path(f"{file}{ending}") for file in (path, partial) for ending in SIDE_FILES)):
            stale.unlink(missing_ok=True)
        with closing(apsw.Connection(str(private_file(partial)))) as connection:
            _apply_migrations(connection, 0)
            use_wal(connection)
        partial.replace(path)


def _terms(*values: Any) -> str:
    text, field = values
    return " ".join(getattr(analyse(text), field))


def _apply_migrations(connection: apsw.Connection, version: int) -> None:
    with _savepoint(connection):
        connection.pragma("application_id", _APPLICATION_ID)
        connection.create_scalar_function("terms", _terms, 2)
        for migration in MIGRATIONS[version:]:
            connection.execute(migration.read_text("utf-8")).fetchall()
        connection.pragma("user_version", len(MIGRATIONS))


class Database(Connections):
    """The store's only truth."""

    def __init__(self, home: Path) -> None:
        if not (path := private_folder(home) / FILE_NAME).exists():
            _create(path)
        super().__init__(path, synchronous="full")
        self.home = home
        self.is_scratch_copy = False
        """True for a throwaway copy, on whose behalf nothing outside it may be changed."""
        self.read_only_home: Path | None = None
        """The read-only store that this is a copy of. A write would be lost with the copy, so none is taken."""
        try:
            self.follow_file()
            if self._version() < len(MIGRATIONS):
                self.migrate()
            self._salt: bytes = self.meta("salt")
        except BaseException:
            self.close()
            raise

    def follow_file(self) -> None:
        """Connect anew if a restore has moved a damaged file aside, so that nothing more is written to that one."""
        stat = self.path.stat()
        # SQLite would take it for a new database, and delete its log.
        if stat.st_size < _LEAST_BYTES:
            raise damaged(self.home, "its file is empty or cut short")
        self._file = stat.st_ino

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
        try:
            return self._faults()
        except (apsw.CorruptError, apsw.NotADBError) as error:
            return [str(error)]

    def _faults(self) -> list[str]:
        if broken := [line for line in self.column("PRAGMA quick_check") if line != "ok"]:
            return broken
        # SQLite checks the shape of its pages, not what they hold.
        rows: Iterator[Any] = self.connection.execute(
            "SELECT uid, CAST(text AS BLOB), digest, (SELECT value FROM meta WHERE key = 'salt') FROM records"
        )
        return [
            f"the text of record {uid} is garbled"
            for uid, text, digest, salt in rows
            if self.digest(text.decode(errors="replace"), salt) != digest
        ]

    def migrate(self) -> None:
        with FileLock(self.home / FILE_LOCK_NAME, mode=0o600):
            version = self._version()
            if version == len(MIGRATIONS):
                return
            self.copy_to(private_folder(self.home / "backups") / f"before-format-{version + 1}.db")
            use_wal(self.connection)
            with self.savepoint():
                _apply_migrations(self.connection, version)
                if version == 1:
                    old_activity.take_over(self.connection, self.home)

    def _version(self) -> int:
        ((version, owner),) = self.rows("SELECT * FROM pragma_user_version, pragma_application_id")
        if owner != _APPLICATION_ID:
            raise StoreDamagedError(f"{self.path} is not a Harkback store. It was left as it is.")
        self._refuse_newer(version)
        return int(version)

    def _check_writable(self) -> None:
        if self.read_only_home:
            raise apsw.ReadOnlyError("the store is read-only")
        self._refuse_newer(self.value("PRAGMA user_version"))
        # Restoring another store's backup brings that store's salt.
        self._salt = self.meta("salt")

    def _refuse_newer(self, version: int) -> None:
        if version > len(MIGRATIONS):
            raise StoreTooNewError(
                f"{self.path} has format {version}; this Harkback knows up to {len(MIGRATIONS)}. "
                "Upgrade Harkback to open it."
            )

    def _prepare(self, connection: apsw.Connection) -> None:
        super()._prepare(connection)
        connection.enable_load_extension(True)
        connection.load_extension(sqlite_vec.loadable_path())
        connection.enable_load_extension(False)
