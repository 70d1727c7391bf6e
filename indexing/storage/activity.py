"""What happened on the recall path: what each session was given, and small notes of state.

It has a file of its own, written without syncing, so that a recall never waits for a write to the store.
All of it can be done without, so a damaged file is emptied.
"""

import json
import logging
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import apsw

from harkback.core import clock, threads
from harkback.core.errors import StoreError
from harkback.indexing.storage.database import Connections, use_wal
from harkback.indexing.storage.errors import SQL_FAILURES

log = logging.getLogger(__name__)
Result = TypeVar("Result")

_IS_LATER = ContextVar("is_later", default=False)
_DAMAGE = (apsw.CorruptError, apsw.NotADBError, UnicodeDecodeError, json.JSONDecodeError)
_SCHEMA = """
CREATE TABLE IF NOT EXISTS events (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at INTEGER NOT NULL, kind TEXT NOT NULL, session TEXT, project TEXT,
    details TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS events_by_kind ON events (kind, id);
CREATE TABLE IF NOT EXISTS given (
    session TEXT NOT NULL, record TEXT NOT NULL, at INTEGER NOT NULL, PRIMARY KEY (session, record)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS uses (record TEXT PRIMARY KEY, count INTEGER NOT NULL, at INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS state (
    session TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, at INTEGER NOT NULL,
    PRIMARY KEY (session, key)) WITHOUT ROWID;
"""
STORE_WIDE = ""
"""The session name for state that belongs to no session."""


@dataclass(frozen=True, slots=True)
class Event:
    id: int
    at: datetime
    kind: str
    session: str | None
    project: str | None
    details: dict[str, Any]


class Activity(Connections):
    def __init__(self, home: Path) -> None:
        super().__init__(home / "activity.db", synchronous="normal")
        self._later: deque[Callable[[], None]] = deque()
        self._catching_up = Lock()
        # Connecting takes room on the disk, of which there may be none by the first recall.
        self.rows("SELECT 1")

    @property
    def connection(self) -> apsw.Connection:
        connection = super().connection
        if self._later and not (connection.in_transaction or _IS_LATER.get()):
            self._catch_up()
        return connection

    def later(self, write: Callable[[], None]) -> None:
        """Leave a write to another thread. It is done before this process next uses the file, or closes it."""

        def marked() -> None:
            token = _IS_LATER.set(True)
            try:
                write()
            except (*SQL_FAILURES, StoreError) as error:
                log.warning("What was given could not be logged: %s", error)
            finally:
                _IS_LATER.reset(token)

        # Within a transaction, an earlier write would wait for this thread.
        if not self.in_transaction:
            self._catch_up()
        self._later.append(threads.aside(marked))

    def close(self) -> None:
        self._catch_up()
        super().close()

    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        return self._mending(partial(super().rows, sql, values))

    def scrub(self) -> None:
        self._mending(super().scrub)

    def note(
        self, kind: str, details: dict[str, Any], *, session: str | None = None, project: str | None = None
    ) -> None:
        """Log an event. Any text in it must already be redacted."""
        values = (_now(), kind, session, project, json.dumps(details))
        self.rows("INSERT INTO events (at, kind, session, project, details) VALUES (?, ?, ?, ?, ?)", values)

    def events(
        self,
        kinds: Sequence[str] = (),
        *,
        session: str | None = None,
        project: str | None = None,
        before: int | None = None,
        limit: int = 50,
    ) -> list[Event]:
        """Newest first. `before` is an event's id."""
        rows = self._parsed(
            """SELECT * FROM events WHERE id < ?1 AND (?2 = '[]' OR kind IN (SELECT value FROM json_each(?2)))
               AND (?3 IS NULL OR session = ?3) AND (?5 IS NULL OR project = ?5) ORDER BY id DESC LIMIT ?4""",
            (before or 1 << 62, kinds, session, limit, project),
        )
        return [Event(row[0], clock.from_ticks(row[1]), *row[2:]) for row in rows]

    def given(self, session: str) -> set[str]:
        return set(self.column("SELECT record FROM given WHERE session = ?", (session,)))

    def give(self, session: str | None, records: Sequence[str]) -> None:
        """Count a use of each record, and keep it from being given to this session again."""
        with self.transaction():
            for record in records:
                if session:
                    self.rows("INSERT OR IGNORE INTO given VALUES (?, ?, ?)", (session, record, _now()))
                self.rows(
                    "INSERT INTO uses VALUES (?1, 1, ?2) ON CONFLICT DO UPDATE SET count = count + 1, at = ?2",
                    (record, _now()),
                )

    def take_back(self, session: str, records: Sequence[str] | None = None) -> None:
        """Let these records, or all, be given to the session again."""
        self.rows(
            "DELETE FROM given WHERE session = ?1 AND (?2 = 'null' OR record IN (SELECT value FROM json_each(?2)))",
            (session, json.dumps(records)),
        )

    def uses(self) -> dict[str, tuple[int, datetime]]:
        """How often, and when last, each record was given to an agent."""
        return {record: (count, clock.from_ticks(at)) for record, count, at in self.rows("SELECT * FROM uses")}

    def get(self, session: str, key: str) -> Any:
        rows = self._parsed("SELECT value FROM state WHERE session = ? AND key = ?", (session, key))
        return rows[0][0] if rows else None

    def put(self, session: str, key: str, value: Any) -> None:
        self.rows("INSERT OR REPLACE INTO state VALUES (?, ?, ?, ?)", (session, key, json.dumps(value), _now()))

    def trim(self, before: datetime) -> None:
        with self.transaction():
            self.rows("DELETE FROM events WHERE at < ?", (clock.to_ticks(before),))
            self.rows("DELETE FROM given WHERE at < ?", (clock.to_ticks(before),))
            self.rows("DELETE FROM state WHERE at < ? AND session != ''", (clock.to_ticks(before),))

    def _catch_up(self) -> None:
        with self._catching_up:
            while self._later:
                try:
                    self._later[0]()
                finally:
                    self._later.popleft()

    def _parsed(self, sql: str, values: Sequence[Any]) -> list[Any]:
        """Rows whose last column is JSON."""
        return self._mending(lambda: [(*row[:-1], json.loads(row[-1])) for row in self.rows(sql, values)])

    def _mending(self, work: Callable[[], Result]) -> Result:
        connection = self.connection
        in_transaction = connection.in_transaction
        try:
            return work()
        except _DAMAGE as error:
            self._empty(connection, error)
        if in_transaction:
            connection.execute("BEGIN IMMEDIATE")
        return work()

    def _empty(self, connection: apsw.Connection, cause: Exception) -> None:
        """In place and under SQLite's locks, as other processes may have the file open."""
        log.warning("%s was damaged (%s), and starts afresh. No memory is lost.", self.path, cause)
        if connection.in_transaction:
            connection.execute("ROLLBACK")
        # Only a connection that has tried to read the file keeps it in WAL mode.
        with suppress(*_DAMAGE):
            connection.execute("SELECT 1 FROM sqlite_schema").fetchall()
        connection.config(apsw.SQLITE_DBCONFIG_RESET_DATABASE, 1)
        try:
            connection.execute("VACUUM")
        finally:
            connection.config(apsw.SQLITE_DBCONFIG_RESET_DATABASE, 0)
        self._prepare(connection)

    def _prepare(self, connection: apsw.Connection) -> None:
        super()._prepare(connection)
        use_wal(connection)
        connection.execute(_SCHEMA)

    def _connect(self) -> apsw.Connection:
        try:
            return super()._connect()
        except _DAMAGE as error:
            self._empty(connection := self._bare_connection(), error)
            return connection


def _now() -> int:
    return clock.to_ticks(clock.now())
