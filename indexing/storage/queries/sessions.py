"""Finds a project's latest sessions, and the turns at either end of one."""

from collections.abc import Sequence

from harkback.core.records import Record
from harkback.indexing.storage import reads
from harkback.indexing.storage.database import Database

_SEARCHED_TURNS = 5000
_ACTIVE = "r.session = ? AND r.session != 0 AND +r.status = 'active'"


def latest(
    db: Database, project: int, branch: str | None, but: Sequence[int], limit: int
) -> list[tuple[int, str | None]]:
    """The row ids and branches of the sessions that a person had last. One whose branch is unknown is on any."""
    return db.rows(
        """SELECT s.id, s.branch
           FROM (SELECT session, at FROM records WHERE status = 'active' AND kind = 'turn' AND project = ?1
                 ORDER BY at DESC LIMIT ?2) CROSS JOIN sessions s ON s.id = session
           WHERE s.parent IS NULL AND ifnull(s.branch = ?3, true) AND s.id NOT IN (SELECT value FROM json_each(?4))
           GROUP BY s.id ORDER BY max(at) DESC, s.id DESC LIMIT ?5""",
        (project, _SEARCHED_TURNS, branch, but, limit),
    )


def last_turns(db: Database, session: int, limit: int) -> list[Record]:
    condition = f"{_ACTIVE} AND r.position IS NOT NULL ORDER BY r.position DESC LIMIT ?"
    return reads.select(db, condition, (session, limit))[::-1]


def first_prompts(db: Database, session: int, limit: int) -> list[Record]:
    condition = f"{_ACTIVE} AND r.role = 'user' AND r.author = 'user' ORDER BY r.position LIMIT ?"
    return reads.select(db, condition, (session, limit))
