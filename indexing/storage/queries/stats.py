"""Counts and pages for looking at a store as a whole. `projects` are row ids, and None means all."""

import json
from collections.abc import Sequence
from itertools import pairwise

from harkback.core.records import KINDS
from harkback.indexing.storage.activity import Activity
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.history import REMOVE

_IN_PROJECTS = "(?1 = 'null' OR project IN (SELECT value FROM json_each(?1)))"


def has_records(db: Database) -> bool:
    return bool(db.value("SELECT EXISTS (SELECT 1 FROM records)"))


def run_size(db: Database, run: int) -> int:
    return int(db.value("SELECT count(*) FROM history WHERE run = ?", (run,)))


def tags(db: Database, projects: Sequence[int] | None) -> list[str]:
    sql = f"SELECT DISTINCT tag FROM tags CROSS JOIN records ON id = record WHERE {_IN_PROJECTS} ORDER BY tag"
    return db.column(sql, (json.dumps(projects),))


def removals(db: Database, projects: Sequence[int] | None, limit: int, offset: int) -> list[int]:
    """The changes that took back the creation of a record that has not been made again, newest first."""
    return db.column(
        f"""SELECT max(id) FROM (SELECT id, before ->> 'uid' AS uid, before ->> 'project' AS project
                                 FROM history INDEXED BY removed_records WHERE action = '{REMOVE}') gone
            WHERE {_IN_PROJECTS} AND NOT EXISTS (SELECT 1 FROM records WHERE uid = gone.uid)
            GROUP BY uid ORDER BY 1 DESC LIMIT ?2 OFFSET ?3""",
        (json.dumps(projects), limit, offset),
    )


def superseded_for(db: Database, reason: str) -> list[str]:
    return db.column(
        """SELECT DISTINCT uid FROM history h CROSS JOIN records r ON r.id = h.record
           WHERE action = 'supersede' AND reason = ?""",
        (reason,),
    )


def text_at(db: Database, uid: str, moment: int) -> str | None:
    """What a record said at a tick, if it has been reworded since."""
    text: str | None = db.value(
        """SELECT h.before ->> 'text' FROM records r CROSS JOIN history h ON h.record = r.id
           CROSS JOIN runs ON runs.id = h.run
           WHERE r.uid = ? AND runs.at > ? AND h.before ->> 'text' IS NOT NULL ORDER BY h.id LIMIT 1""",
        (uid, moment),
    )
    return text


def sessions_like(db: Database, activity: Activity, pattern: str) -> set[str]:
    """The sessions that have said or been given something, and whose names fit a GLOB pattern."""
    said = db.column("SELECT name FROM sessions WHERE name GLOB ?", (pattern,))
    return {*said, *activity.column("SELECT DISTINCT session FROM given WHERE session GLOB ?", (pattern,))}


def arrivals(db: Database, projects: Sequence[int] | None, edges: Sequence[int], *, turns: bool) -> list[int]:
    """How many active turns, or memories, date from between each two neighbouring ticks."""
    kinds = [kind for kind in KINDS if (kind == "turn") == turns]
    # A count for each range of the index spares the sort that GROUP BY would need.
    return db.column(
        f"""WITH places AS MATERIALIZED (
                SELECT k.value AS kind, project
                FROM json_each(?2) k, (SELECT id AS project FROM projects UNION SELECT 0) p
                WHERE {_IN_PROJECTS} AND EXISTS (
                    SELECT 1 FROM records r WHERE r.status = 'active' AND r.kind = k.value AND r.project = p.project))
            SELECT (SELECT count(*) FROM places CROSS JOIN records r
                    WHERE r.status = 'active' AND r.kind = places.kind AND r.project = places.project
                    AND r.at >= span.value ->> 0 AND r.at < span.value ->> 1)
            FROM json_each(?3) span ORDER BY span.key""",
        (json.dumps(projects), kinds, pairwise(edges)),
    )


def recalls(activity: Activity, project: str | None, since: int) -> list[tuple[int, bool, float]]:
    """Each recall's time, whether it gave a block, and its milliseconds."""
    return activity.rows(
        """SELECT at, kind = 'recall', details ->> 'ms' FROM events
           WHERE +kind IN ('recall', 'silence') AND at >= ?1 AND (?2 IS NULL OR project = ?2)""",
        (since, project),
    )


def event_counts(activity: Activity, project: str | None, since: int) -> dict[str, int]:
    sql = "SELECT kind, count(*) FROM events WHERE at >= ?1 AND (?2 IS NULL OR project = ?2) GROUP BY kind"
    return dict(activity.rows(sql, (since, project)))
