"""Counts and pages for looking at a store as a whole. `projects` are row ids, and None means all."""

import json
from collections.abc import Sequence
from itertools import pairwise

from harkback.core.records import KINDS
from harkback.indexing.storage.activity import Activity
from harkback.indexing.storage.database import Database

_IN_PROJECTS = "(?1 = 'null' OR project IN (SELECT value FROM json_each(?1)))"


def count_pending(db: Database, projects: Sequence[int] | None) -> int:
    sql = f"SELECT count(*) FROM records WHERE status = 'pending' AND {_IN_PROJECTS}"
    return int(db.value(sql, (json.dumps(projects),)))


def has_records(db: Database) -> bool:
    return bool(db.value("SELECT EXISTS (SELECT 1 FROM records)"))


def run_size(db: Database, run: int) -> int:
    return int(db.value("SELECT count(*) FROM history WHERE run = ?", (run,)))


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
        (json.dumps(projects), json.dumps(kinds), json.dumps(list(pairwise(edges)))),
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
