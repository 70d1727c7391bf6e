"""What happened on the recall path: what each session was given, and small notes of state.

It has a file of its own, written without syncing, so that a recall never waits for a write to the store.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import apsw

from harkback.core import clock
from harkback.indexing.database import Connections, use_wal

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
        rows = self.rows(
            """SELECT * FROM events WHERE id < ?1 AND (?2 = '[]' OR kind IN (SELECT value FROM json_each(?2)))
               AND (?3 IS NULL OR session = ?3) AND (?5 IS NULL OR project = ?5) ORDER BY id DESC LIMIT ?4""",
            (before or 1 << 62, json.dumps(kinds), session, limit, project),
        )
        return [Event(row[0], clock.from_ticks(row[1]), row[2], row[3], row[4], json.loads(row[5])) for row in rows]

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
        return json.loads(self.value("SELECT value FROM state WHERE session = ? AND key = ?", (session, key)) or "null")

    def put(self, session: str, key: str, value: Any) -> None:
        self.rows("INSERT OR REPLACE INTO state VALUES (?, ?, ?, ?)", (session, key, json.dumps(value), _now()))

    def trim(self, before: datetime) -> None:
        with self.transaction():
            self.rows("DELETE FROM events WHERE at < ?", (clock.to_ticks(before),))
            self.rows("DELETE FROM given WHERE at < ?", (clock.to_ticks(before),))
            self.rows("DELETE FROM state WHERE at < ? AND session != ''", (clock.to_ticks(before),))

    def _connect(self) -> apsw.Connection:
        connection = super()._connect()
        use_wal(connection)
        connection.execute(_SCHEMA)
        return connection


def _now() -> int:
    return clock.to_ticks(clock.now())
