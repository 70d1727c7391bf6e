"""What learning from conversations reads: the prompts that are new, and the memories that are worth summing up."""

import json
from collections.abc import Mapping, Sequence

from harkback.core.records import Kind, Record
from harkback.indexing.storage import reads
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.rows import EACH


def last_row(db: Database) -> int:
    return int(db.value("SELECT ifnull(max(id), 0) FROM records"))


def reply_before(db: Database, uid: str) -> str:
    """What the assistant last said before a turn."""
    text: str | None = db.value(
        """SELECT r.text FROM records t JOIN records r ON r.session = t.session AND r.session != 0
           WHERE t.uid = ? AND r.position < t.position AND r.role = 'assistant' AND +r.status = 'active'
           AND NOT EXISTS (
               SELECT 1 FROM citations c CROSS JOIN records m ON m.id = c.record
               WHERE c.cited = r.uid AND m.status IN ('forgotten', 'superseded', 'rejected'))
           ORDER BY r.position DESC LIMIT 1""",
        (uid,),
    )
    return text or ""


def project_states(db: Database, kinds: Sequence[Kind], *, vectors: bool = True) -> dict[str | None, str]:
    """For each place with active or waiting records of these kinds, sums that change when one does or is embedded."""
    rows = db.rows(
        f"""SELECT (SELECT name FROM projects WHERE id = project), concat_ws(' ', count(*), sum(id),
                   sum(status = 'active'), sum(updated % 1000003), sum(digest % 1000003),
                   total(importance + confidence + observations + pinned),
                   total(octet_length(concat(details, vouched, conflicts, stale, stale_since, applies_to, breadth))),
                   sum(? AND id IN (SELECT record FROM unembedded CROSS JOIN passages p ON p.id = passage)))
            FROM records WHERE status IN ('active', 'pending') AND kind IN {EACH} GROUP BY project""",
        (vectors, kinds),
    )
    return dict(rows)


def foremost(db: Database, project: int, kinds: Sequence[Kind], limit: int, *, users_own: bool = False) -> list[Record]:
    """A place's most important active memories that hold for good and for any stack, best first."""
    order = "ORDER BY importance DESC, observations DESC, at DESC"
    chosen = f"""SELECT id FROM records WHERE status = 'active' AND kind IN {EACH} AND project = ?
                 AND scope != 'session' AND expires IS NULL AND compatibility IS NULL
                 AND (NOT ? OR written_by IS NULL AND (author = 'user' OR pinned OR vouched IS NOT NULL))"""
    return reads.select(db, f"r.id IN ({chosen} {order}, id LIMIT ?) {order}, r.id", (kinds, project, users_own, limit))


def first_passages(db: Database, uids: Sequence[str]) -> dict[str, int]:
    return dict(
        db.rows(
            """SELECT uid, min(p.id) FROM json_each(?) CROSS JOIN records r ON r.uid = value
               CROSS JOIN passages p ON p.record = r.id GROUP BY uid""",
            (uids,),
        )
    )


def written_by(db: Database, run: int) -> list[str]:
    return db.column("SELECT DISTINCT uid FROM history h JOIN records r ON r.id = h.record WHERE run = ?", (run,))


def dormant_sessions(db: Database, kinds: Sequence[Kind], before: int) -> list[str]:
    """The sessions that have active memories of their own, and in which nothing was written since."""
    return db.column(
        f"""SELECT DISTINCT name FROM sessions s WHERE id IN (
                SELECT session FROM records WHERE status = 'active' AND kind IN {EACH} AND scope = 'session')
            AND NOT EXISTS (SELECT 1 FROM records WHERE session = s.id AND session != 0 AND created >= ?)""",
        (kinds, before),
    )


def cursor(db: Database, step: str) -> tuple[int, list[str]]:
    """The last row that a step has read, and the ids of the records that it must read again."""
    found = db.rows("SELECT record, deferred FROM cursors WHERE step = ?", (step,))
    return (found[0][0], json.loads(found[0][1])) if found else (0, [])


def move_cursor(db: Database, step: str, row: int, deferred: Sequence[str] = ()) -> None:
    """It is kept beside the records, as reading them again would bring back a run that the user has rolled back."""
    if cursor(db, step) != (row, list(deferred)):
        with db.transaction():
            db.rows("INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)", (step, row, deferred))


def without_breadth(db: Database, kinds: Sequence[Kind], limit: int) -> list[tuple[str, str]]:
    """The ids and texts of the newest active memories whose breadth is not known."""
    sql = f"""SELECT uid, text FROM records WHERE status = 'active' AND kind IN {EACH} AND breadth IS NULL
              ORDER BY id DESC LIMIT ?"""
    return db.rows(sql, (kinds, limit))


def set_breadths(db: Database, breadths: Mapping[str, float]) -> None:
    """They are derived, as vectors are, and so have no history."""
    with db.transaction():
        for uid, breadth in breadths.items():
            db.rows("UPDATE records SET breadth = round(?, 2) WHERE uid = ?", (breadth, uid))
