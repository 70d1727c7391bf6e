"""The queries of upkeep. They read a few columns of many records, and leave whole records to those that change."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harkback.core.records import Author, Kind
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.rows import EACH

_AGENTS_OWN = "author = 'agent' AND NOT pinned AND vouched IS NULL"


class Wear(NamedTuple):
    """What the decay of one of an agent's own memories depends on."""

    id: str
    kind: Kind
    project: int
    updated: int
    importance: float
    observations: int
    decay: float


def agents_own(db: Database, kinds: Sequence[Kind]) -> list[Wear]:
    rows = db.rows(
        f"""SELECT uid, kind, project, updated, importance, observations, ifnull(decay, 1.0)
            FROM records WHERE status = 'active' AND kind IN {EACH} AND {_AGENTS_OWN}""",
        (kinds,),
    )
    return [Wear(*row) for row in rows]


def expired(db: Database, kinds: Sequence[Kind], now: int) -> list[str]:
    sql = f"SELECT uid FROM records WHERE status = 'active' AND kind IN {EACH} AND expires <= ?"
    return db.column(sql, (kinds, now))


def old_turns(db: Database, before: int) -> list[str]:
    """Those that no active memory rests on, and that the user has not touched since."""
    return db.column(
        """SELECT uid FROM records r WHERE status = 'active' AND kind = 'turn' AND at < ?1 AND NOT pinned
           AND (updated = created OR updated < ?1)
           AND NOT EXISTS (SELECT 1 FROM citations c CROSS JOIN records m ON m.id = c.record
                           WHERE c.cited = r.uid AND m.status IN ('active', 'pending'))""",
        (before,),
    )


def statements(db: Database, kinds: Sequence[Kind], longest: int) -> Iterator[tuple[str, str, str]]:
    """The id, place and analysed words of each short active memory."""
    return db.connection.execute(
        f"""SELECT uid, concat_ws(' ', project, iif(scope = 'session', session, 0), compatibility), words
            FROM records r CROSS JOIN passages p ON p.record = r.id AND p.start = 0
            WHERE status = 'active' AND kind IN {EACH} AND length(text) <= ?""",
        (kinds, longest),
    )


def last_change(db: Database, kinds: Sequence[Kind]) -> int | None:
    """The latest change to a record of these kinds, or to one that has gone, other than a flag."""
    found: int | None = db.value(
        f"""SELECT h.id FROM history h LEFT JOIN records r ON r.id = h.record
            WHERE action != 'flag' AND (kind IS NULL OR kind IN {EACH}) ORDER BY h.id DESC LIMIT 1""",
        (kinds,),
    )
    return found


def naming_files(db: Database, kinds: Sequence[Kind], project: int) -> list[tuple[str, str, str, str]]:
    """The id, text, paths and stale paths (as JSON) of a project's active memories that may name a file."""
    return db.rows(
        f"""SELECT uid, text, ifnull(paths, '[]'), ifnull(stale, '[]') FROM records
            WHERE status = 'active' AND kind IN {EACH} AND project = ?
            AND (text GLOB '*[./][a-zA-Z]*' OR stale IS NOT NULL)""",
        (kinds, project),
    )


def well_worn(db: Database, kinds: Sequence[Kind], observations: int) -> list[str]:
    """Session memories that were stated this often, and project preferences too."""
    return db.column(
        f"""SELECT uid FROM records WHERE status = 'active' AND kind IN {EACH} AND observations >= ?
            AND (scope = 'session' OR scope = 'project' AND kind = 'preference')""",
        (kinds, observations),
    )


def retired_beside_new_turns(db: Database, since: int | None) -> list[tuple[str, Author]]:
    """Retired memories that a turn may repeat unnoticed, if all was seen to at `since`, and who retired each."""
    said = "FROM records WHERE status = 'active' AND kind = 'turn'"
    if not db.value(f"SELECT 1 {said} LIMIT 1"):
        return []
    start = -(1 << 62) if since is None else since
    oldest = db.value(f"SELECT min(at) {said} AND created >= ? AND role != 'tool'", (start,))
    return db.rows(
        """SELECT uid, (SELECT author FROM history WHERE record = r.id ORDER BY id DESC LIMIT 1) FROM records r
           WHERE status IN ('forgotten', 'superseded', 'rejected') AND kind != 'turn' AND updated >= ?""",
        (start if oldest is None else min(start, oldest),),
    )


def conflicts(db: Database, projects: Sequence[int] | None, limit: int, offset: int) -> list[tuple[str, str]]:
    """Pairs of active memories, of which the first was flagged as contradicting the second. Newest first."""
    return db.rows(
        """SELECT r.uid, o.uid FROM records r INDEXED BY conflicted CROSS JOIN json_each(r.conflicts) c
           CROSS JOIN records o ON o.uid = c.value
           WHERE r.conflicts IS NOT NULL AND r.status = 'active' AND o.status = 'active'
           AND (?1 = 'null' OR r.project IN (SELECT value FROM json_each(?1)))
           ORDER BY r.id DESC LIMIT ?2 OFFSET ?3""",
        (json.dumps(projects), limit, offset),
    )


def dismissed(db: Database) -> set[str]:
    return set(db.column("SELECT suggestion FROM dismissed"))


def dismiss(db: Database, suggestions: Sequence[str]) -> None:
    db.rows("INSERT OR IGNORE INTO dismissed SELECT value FROM json_each(?)", (suggestions,))
