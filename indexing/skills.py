"""What the store knows about skills beyond their records: their earlier states, and when an agent loaded one."""

import json
from datetime import datetime
from typing import Any

from harkback.core.clock import from_ticks
from harkback.indexing.database import Database


def earlier_states(db: Database, uid: str) -> list[tuple[datetime, dict[str, Any]]]:
    """When a record was changed to each state in which it was live or archived, and its details then. Oldest first."""
    rows = db.rows(
        """SELECT before ->> 'updated', before ->> 'details' FROM history
           WHERE record = (SELECT id FROM records WHERE uid = ?) AND before ->> 'status' IN ('active', 'archived')
           ORDER BY id""",
        (uid,),
    )
    return [(from_ticks(at), json.loads(details or "{}")) for at, details in rows]


def loading_calls(db: Database) -> list[tuple[str | None, datetime, str]]:
    """The project, time and first line of each successful call to a host's skill tool or that names a SKILL.md."""
    rows = db.rows(
        """SELECT p.name, r.at, substr(r.text, 1, instr(r.text || char(10), char(10)) - 1)
           FROM records r LEFT JOIN projects p ON p.id = r.project
           WHERE r.role = 'tool' AND (lower(r.speaker) = 'skill' OR instr(r.details, 'SKILL.md'))
           AND NOT ifnull(r.details ->> 'failed', 0)"""
    )
    return [(project, from_ticks(at), line) for project, at, line in rows]
