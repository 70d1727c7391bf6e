"""Finds the captured tool calls, for learning from them."""

import json
from collections.abc import Sequence
from typing import Any

from harkback.core.records import Record, Status
from harkback.indexing.storage import reads
from harkback.indexing.storage.activity import Activity
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.rows import EACH


def sessions_between(db: Database, after: int, through: int) -> list[int]:
    """The sessions that have a tool turn in these rows."""
    return db.column(
        "SELECT session FROM records WHERE id > ? AND id <= ? AND role = 'tool' GROUP BY +session ORDER BY min(id)",
        (after, through),
    )


def failed(db: Database, projects: Sequence[int] | None, since: int, limit: int) -> list[Record]:
    """The latest active tool turns that failed. Of all projects, the last captured, which needs no sorting."""
    wanted = "status = 'active' AND kind = 'turn' AND at >= ? AND role = 'tool' AND details ->> 'failed'"
    if projects is None:
        uids = db.column(f"SELECT uid FROM records NOT INDEXED WHERE {wanted} ORDER BY id DESC LIMIT ?", (since, limit))
    else:
        sql = f"SELECT uid FROM records WHERE {wanted} AND project IN {EACH} ORDER BY at DESC LIMIT ?"
        uids = db.column(sql, (since, json.dumps(projects), limit))
    return reads.by_ids(db, uids)


def best_experiences(
    db: Database, projects: Sequence[int] | None, status: Status, type: str | None, now: int, limit: int, offset: int
) -> list[Record]:
    """Those that have not expired, the surest first."""
    uids = db.column(
        f"""SELECT uid FROM records WHERE status = ?1 AND kind = 'experience' AND ifnull(expires > ?2, true)
            AND (?3 IS NULL OR details ->> 'type' = ?3)
            AND {"?4 = 'null'" if projects is None else "project IN (SELECT value FROM json_each(?4))"}
            ORDER BY confidence DESC, at DESC, id DESC LIMIT ?5 OFFSET ?6""",
        (status, now, type, json.dumps(projects), limit, min(offset, 1 << 62)),
    )
    found = {record.id: record for record in reads.by_ids(db, uids)}
    return [found[uid] for uid in uids if uid in found]


def has_calls(db: Database, session: str) -> bool:
    sessions = "SELECT id FROM sessions WHERE name = ?"
    sql = f"SELECT 1 FROM records WHERE session IN ({sessions}) AND session != 0 AND role = 'tool' LIMIT 1"
    return db.value(sql, (session,)) is not None


def states(db: Database, activity: Activity, project: int, key: str) -> dict[str, Any]:
    """The state under a key of each of a project's sessions."""
    sessions = db.column("SELECT name FROM sessions WHERE project = ?", (project,))
    sql = f"SELECT session, value FROM state WHERE session IN {EACH} AND key = ? ORDER BY at"
    return {session: json.loads(value) for session, value in activity.rows(sql, (sessions, key))}
