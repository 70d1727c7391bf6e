"""What the store knows about skills beyond their records: their earlier states, and when an agent loaded one."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from harkback.core.clock import from_ticks
from harkback.indexing.storage.activity import Activity
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.rows import EACH


def earlier_states(db: Database, uid: str) -> list[tuple[datetime, dict[str, Any]]]:
    """When a record was changed to each state in which it was live or archived, and its details then. Oldest first."""
    rows = db.rows(
        """SELECT before ->> 'updated', before ->> 'details' FROM history
           WHERE record = (SELECT id FROM records WHERE uid = ?) AND before ->> 'status' IN ('active', 'archived')
           ORDER BY id""",
        (uid,),
    )
    return [(from_ticks(at), json.loads(details or "{}")) for at, details in rows]


def loading_rows(db: Database, after: int, through: int) -> list[int]:
    """The calls to a host's skill tool, those that name a SKILL.md, and the prompts that may start a skill."""
    return db.column(
        """SELECT id FROM records WHERE id > ? AND id <= ?
           AND (role = 'tool' AND (lower(speaker) = 'skill' OR instr(details, 'SKILL.md'))
                OR role = 'user' AND text GLOB '[/$]*')""",
        (after, through),
    )


def successful_calls(db: Database, ids: Sequence[int]) -> list[tuple[str | None, datetime, str]]:
    """The project, time and first line of each."""
    rows = db.rows(
        """SELECT p.name, r.at, substr(r.text, 1, instr(r.text || char(10), char(10)) - 1)
           FROM json_each(?) CROSS JOIN records r ON r.id = value LEFT JOIN projects p ON p.id = r.project
           WHERE NOT ifnull(r.details ->> 'failed', 0)""",
        (ids,),
    )
    return [(project, from_ticks(at), line) for project, at, line in rows]


def recalls(activity: Activity, uids: Sequence[str]) -> list[tuple[int, datetime]]:
    """How often, and when last, each of those that were given to an agent was."""
    rows = activity.rows(f"SELECT count, at FROM uses WHERE record IN {EACH}", (uids,))
    return [(count, from_ticks(at)) for count, at in rows]
