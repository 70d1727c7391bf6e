"""Finds the captured tool calls, for learning from them."""

import json
from collections.abc import Sequence
from typing import Any

from harkback.core.records import Record
from harkback.indexing import reads
from harkback.indexing.activity import Activity
from harkback.indexing.database import Database


def sessions_after(db: Database, row: int) -> tuple[list[int], int]:
    """The sessions that have a tool turn after a row, and the last row that was looked at."""
    last = int(db.value("SELECT ifnull(max(id), 0) FROM records"))
    sessions = db.column(
        "SELECT session FROM records WHERE id > ? AND id <= ? AND role = 'tool' GROUP BY +session ORDER BY min(id)",
        (row, last),
    )
    return sessions, last


def failed(db: Database, projects: Sequence[int] | None, since: int, limit: int) -> list[Record]:
    """The latest active tool turns that failed."""
    uids = db.column(
        """SELECT uid FROM records WHERE status = 'active' AND kind = 'turn' AND at >= ?2 AND role = 'tool'
           AND (?1 = 'null' OR project IN (SELECT value FROM json_each(?1))) AND details ->> 'failed'
           ORDER BY at DESC LIMIT ?3""",
        (json.dumps(projects), since, limit),
    )
    return reads.by_ids(db, uids)


def has_calls(db: Database, session: str) -> bool:
    sessions = "SELECT id FROM sessions WHERE name = ?"
    sql = f"SELECT 1 FROM records WHERE session IN ({sessions}) AND session != 0 AND role = 'tool' LIMIT 1"
    return db.value(sql, (session,)) is not None


def states(activity: Activity, key: str) -> dict[str, Any]:
    """Each session's state under a key."""
    rows = activity.rows("SELECT session, value FROM state WHERE key = ? ORDER BY at", (key,))
    return {session: json.loads(value) for session, value in rows}
