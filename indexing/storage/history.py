"""The tables of runs and of the changes that they made."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from typing import Any

from harkback.core.clock import from_ticks, now, to_ticks
from harkback.core.records import Author, Record
from harkback.indexing.storage import project_ids
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.rows import COLUMNS, from_row

REMOVE = "remove"
"""The action that takes back a creation. The record then lives on in its history alone."""

_LATER = "FROM history n WHERE n.record = h.record AND n.id > h.id"
# An image has a text only if the change altered it, so a later image or the record itself supplies the rest.
_CHANGES = f"""
    SELECT h.id, h.run, runs.at, h.action, h.author, runs.source, h.reason, h.before,
           (SELECT ifnull(n.before, 'null') {_LATER} ORDER BY n.id LIMIT 1),
           ifnull((SELECT n.before ->> 'text' {_LATER} AND n.before ->> 'text' IS NOT NULL ORDER BY n.id LIMIT 1),
                  r.text),
           {", ".join(f"r.{column}" for column in COLUMNS[:-1])}
    FROM json_each(?) CROSS JOIN history h ON h.id = value CROSS JOIN runs ON runs.id = h.run
    LEFT JOIN records r ON r.id = h.record"""


@dataclass(frozen=True, slots=True)
class Change:
    id: int
    run: int
    at: datetime
    action: str
    author: Author
    source: str
    reason: str | None
    record: str
    before: Record | None
    """None if the change made the record."""
    after: Record | None
    """None if the change took back the record's creation. Its `cites` are the source turns."""


@dataclass(frozen=True, slots=True)
class RunSummary:
    id: int
    at: datetime
    action: str
    source: str
    changes: int


def start_run(db: Database, action: str, source: str) -> int:
    values = (to_ticks(now()), source, action)
    return int(db.value("INSERT INTO runs (at, source, action) VALUES (?, ?, ?) RETURNING id", values))


def has_run(db: Database, run: int, action: str, source: str) -> bool:
    return bool(db.value("SELECT 1 FROM runs WHERE id = ? AND action = ? AND source = ?", (run, action, source)))


def note_created(db: Database, run: int, rows: range, action: str, author: Author | None, reason: str | None) -> None:
    """With no author given, each change has its record's."""
    db.rows(
        """INSERT INTO history (run, record, action, author, reason)
           SELECT ?, id, ?, ifnull(?, author), ? FROM records WHERE id >= ? AND id < ?""",
        (run, action, author, reason, rows.start, rows.stop),
    )


def note_change(
    db: Database, run: int, uid: str, action: str, author: Author, reason: str | None, *, with_text: bool
) -> None:
    """Keep a record as it stands, before it is changed."""
    columns = COLUMNS if with_text else COLUMNS[:-1]
    ((row, *image),) = db.rows(f"SELECT id, {', '.join(columns)} FROM records WHERE uid = ?", (uid,))
    db.rows(
        "INSERT INTO history (run, record, action, author, reason, before) VALUES (?, ?, ?, ?, ?, ?)",
        (run, row, action, author, reason, json.dumps(dict(zip(columns, image, strict=True)))),
    )


def note_undone(db: Database, changes: Sequence[int], run: int) -> None:
    db.rows("UPDATE history SET undone_by = ? WHERE id IN (SELECT value FROM json_each(?))", (run, changes))


def is_undone(db: Database, run: int, change: int | None = None) -> bool:
    """Was all of a run, or this one change of it, rolled back by runs that still stand?"""
    sql = "SELECT DISTINCT undone_by FROM history WHERE run = ?1 AND (?2 IS NULL OR id = ?2)"
    undoing = db.column(sql, (run, change))
    return bool(undoing) and all(later and later > run and not is_undone(db, later) for later in undoing)


def row_of(db: Database, uid: str) -> int | None:
    """Where a record's history is filed, even if its creation was taken back."""
    row: int | None = db.value("SELECT id FROM records WHERE uid = ?", (uid,)) or removed_row(db, uid)
    return row


def removed_row(db: Database, uid: str) -> int | None:
    sql = f"SELECT max(record) FROM history WHERE action = '{REMOVE}' AND before ->> 'uid' = ?"
    row: int | None = db.value(sql, (uid,))
    return row


def refile(db: Database, change: int, uid: str) -> None:
    """Give a record that was made again the history that this change belongs to."""
    db.rows(
        """UPDATE history SET record = (SELECT id FROM records WHERE uid = ?)
           WHERE record = (SELECT record FROM history WHERE id = ?)""",
        (uid, change),
    )


def change_ids(
    db: Database,
    *,
    change: int | None = None,
    run: int | None = None,
    row: int | None = None,
    author: Author | None = None,
    turns: bool = True,
    limit: int = -1,
    offset: int = 0,
) -> list[int]:
    """Newest first."""
    filters = {"id": change, "run": run, "record": row, "author": author}
    given = {column: value for column, value in filters.items() if value is not None}
    clauses = [*(f"{column} = ?" for column in given), "true" if turns else "action != 'capture'"]
    sql = f"SELECT id FROM history WHERE {' AND '.join(clauses)} ORDER BY id DESC LIMIT ? OFFSET ?"
    return db.column(sql, (*given.values(), limit, offset))


def changes(db: Database, ids: Sequence[int]) -> list[Change]:
    project, session = cache(partial(project_ids.project_name, db)), cache(partial(project_ids.session_name, db))

    def record_of(image: dict[str, Any] | None, text: str) -> Record | None:
        if not image or image["uid"] is None:
            return None
        # An image lacks the columns that were added after it.
        middle = (image.get(column) for column in COLUMNS[2:-1])
        return from_row((project(image["project"]), session(image["session"]), *middle, image.get("text", text)))

    found = []
    for row in db.rows(_CHANGES, (ids,)):
        change, run, at, action, author, source, reason, earlier, later, text, *standing = row
        before = record_of(json.loads(earlier or "null"), text)
        after = record_of(json.loads(later) if later else dict(zip(COLUMNS, standing, strict=False)), text)
        if record := before or after:
            found.append(Change(change, run, from_ticks(at), action, author, source, reason, record.id, before, after))
    return found


def runs(db: Database, *, captures: bool, limit: int, offset: int) -> list[RunSummary]:
    rows = db.rows(
        """SELECT *, (SELECT count(*) FROM history WHERE run = page.id)
           FROM (SELECT id, at, action, source FROM runs WHERE ? OR action != 'capture'
                 ORDER BY id DESC LIMIT ? OFFSET ?) page""",
        (captures, limit, offset),
    )
    return [RunSummary(run, from_ticks(at), action, source, count) for run, at, action, source, count in rows]


def has_had(db: Database, uid: str, action: str) -> bool:
    query = "SELECT 1 FROM records r JOIN history h ON h.record = r.id WHERE r.uid = ? AND h.action = ? LIMIT 1"
    return bool(db.value(query, (uid, action)))


def was_edited(db: Database, uid: str) -> bool:
    """Has anything but an import given the record its text?"""
    return bool(
        db.value(
            """SELECT 1 FROM records r JOIN history h ON h.record = r.id JOIN runs ON runs.id = h.run
               WHERE r.uid = ? AND runs.action != 'import' AND h.action IN ('update', 'correct') LIMIT 1""",
            (uid,),
        )
    )
