"""The tables of runs and of the changes that they made."""

import json

from harkback.core.clock import now, to_ticks
from harkback.core.records import Author
from harkback.indexing.database import Database
from harkback.indexing.rows import COLUMNS


def start_run(db: Database, action: str, source: str) -> int:
    values = (to_ticks(now()), source, action)
    return int(db.value("INSERT INTO runs (at, source, action) VALUES (?, ?, ?) RETURNING id", values))


def note_created(db: Database, run: int, rows: range, action: str, author: Author | None, reason: str | None) -> None:
    """With no author given, each change has its record's."""
    db.rows(
        """INSERT INTO history (run, record, action, author, reason)
           SELECT ?, id, ?, ifnull(?, author), ? FROM records WHERE id >= ? AND id < ?""",
        (run, action, author, reason, rows.start, rows.stop),
    )


def note_change(db: Database, run: int, uid: str, action: str, author: Author, reason: str | None) -> None:
    """Keep a record as it stands, before it is changed."""
    ((row, *image),) = db.rows(f"SELECT id, {', '.join(COLUMNS)} FROM records WHERE uid = ?", (uid,))
    db.rows(
        "INSERT INTO history (run, record, action, author, reason, before) VALUES (?, ?, ?, ?, ?, ?)",
        (run, row, action, author, reason, json.dumps(dict(zip(COLUMNS, image, strict=True)))),
    )


def was_edited(db: Database, uid: str) -> bool:
    """Has anything but an import changed the record's text?"""
    return bool(
        db.value(
            """SELECT 1 FROM records r JOIN history h ON h.record = r.id JOIN runs ON runs.id = h.run
               WHERE r.uid = ? AND runs.action != 'import' AND h.action = 'update' LIMIT 1""",
            (uid,),
        )
    )
