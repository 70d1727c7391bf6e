"""The SQL of a purge: finding every trace of a record, deleting it, and the tombstones that stay."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from harkback.indexing.storage.activity import Activity
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.rows import EACH


class Link(NamedTuple):
    """Where one version of a record was, and what it pointed to."""

    id: str
    kind: str
    author: str
    project: int
    session: int
    supersedes: str | None
    cites: list[str]
    echoes: list[str]
    believed: bool
    """False for an edit that waits or was rejected, and for a proposal."""


def links(db: Database) -> Iterator[Link]:
    """Every version of every record: those in the history oldest first, and then those that stand."""
    columns = ("uid", "kind", "author", "project", "session", "supersedes", "cites", "echoes", "status", "proposal")
    earlier = ", ".join(f"before ->> '{column}'" for column in columns)
    for sql in (
        f"SELECT {earlier} FROM history WHERE before IS NOT NULL ORDER BY id",
        f"SELECT {', '.join(columns)} FROM records",
    ):
        for row in db.rows(sql):
            cites, echoes = json.loads(row[6]) if row[6] else [], json.loads(row[7]) if row[7] else []
            believed = row[8] in ("active", "archived", "superseded") and not row[9]
            yield Link(row[0], row[1], row[2], row[3], row[4], row[5], cites, echoes, believed)


def holding(db: Database, text: str) -> list[str]:
    """The ids of the records in which some version holds this very text."""
    once = json.dumps(text)[1:-1]
    return db.column(
        """SELECT uid FROM records WHERE instr(text, ?1) OR instr(details, ?2)
           UNION SELECT before ->> 'uid' FROM history WHERE instr(before, ?2) OR instr(before, ?3)""",
        (text, once, json.dumps(once)[1:-1]),
    )


def history_of(db: Database, uids: Sequence[str]) -> list[int]:
    """The changes to these records, including those whose creation was taken back."""
    return db.column(
        """SELECT id FROM history WHERE record IN (
               SELECT id FROM records WHERE uid IN (SELECT value FROM json_each(?1))
               UNION SELECT record FROM history
               WHERE action = 'remove' AND before ->> 'uid' IN (SELECT value FROM json_each(?1)))""",
        (uids,),
    )


def drop_history(db: Database, changes: Sequence[int]) -> None:
    """Delete changes, and the runs that are left empty."""
    db.rows(f"DELETE FROM history WHERE id IN {EACH}", (changes,))
    db.rows("DELETE FROM runs WHERE NOT EXISTS (SELECT 1 FROM history WHERE run = runs.id)")


def rewrite_history(db: Database, uid: str, reworded: Callable[[str], str], uncited: Collection[str]) -> None:
    """Change the text and the citations of each earlier version of a record."""
    sql = f"SELECT id, before FROM history WHERE before IS NOT NULL AND id IN {EACH}"
    for change, before in db.rows(sql, (history_of(db, [uid]),)):
        image = json.loads(before)
        if "text" in image:
            image["text"] = reworded(image["text"])
        cites = [cited for cited in json.loads(image["cites"] or "[]") if cited not in uncited]
        image["cites"] = json.dumps(cites) if cites else None
        db.rows("UPDATE history SET before = ? WHERE id = ?", (json.dumps(image), change))


def drop_reasons(db: Database, quoted: Iterable[str]) -> None:
    db.connection.executemany("UPDATE history SET reason = NULL WHERE instr(reason, ?)", zip(quoted))


def sessions_in(db: Database, project: int) -> dict[int, str]:
    return dict(db.rows("SELECT id, name FROM sessions WHERE project = ?", (project,)))


def session_family(db: Database, name: str, project: int | None) -> dict[int, str]:
    """A session and those of its subagents, by row id. With a project, not those of other projects."""
    return dict(
        db.rows(
            """WITH RECURSIVE family (name) AS (
                   SELECT ?1 UNION SELECT s.name FROM sessions s JOIN family f ON s.parent = f.name)
               SELECT id, name FROM sessions WHERE name IN family AND ifnull(project IN (0, ?2), true)""",
            (name, project),
        )
    )


def drop_places(db: Database, sessions: Sequence[int], projects: Sequence[int]) -> None:
    db.rows(f"DELETE FROM sessions WHERE id IN {EACH} OR project IN {EACH}", (sessions, projects))
    db.rows(f"DELETE FROM projects WHERE id IN {EACH}", (projects,))


def tombstone_salts(db: Database) -> list[bytes]:
    """The salts that tombstones were made with."""
    return db.column("SELECT salt FROM tombstone_salts")


def tombstones(db: Database) -> list[int]:
    return db.column("SELECT digest FROM tombstones")


def add_tombstones(db: Database, digests: Iterable[int], salts: Iterable[bytes]) -> None:
    db.connection.executemany("INSERT OR IGNORE INTO tombstones VALUES (?)", zip(digests))
    db.connection.executemany("INSERT OR IGNORE INTO tombstone_salts VALUES (?)", zip(salts))


def drop_activity(
    activity: Activity,
    uids: Collection[str],
    sessions: Collection[str],
    project: str | None,
    touches: Callable[[str], bool],
    quotes: Callable[[str], bool],
) -> None:
    """Delete all about these records, sessions and project, and each row whose JSON `touches` on them.

    State of the whole store is harder to do without, and goes only if it `quotes` them.
    """
    with activity.transaction():
        for table in ("given", "uses"):
            activity.rows(f"DELETE FROM {table} WHERE record IN {EACH}", (uids,))
        seen = activity.column("DELETE FROM events WHERE project = ? RETURNING session", (project,))
        named = list(filter(None, {*sessions, *seen}))
        for table in ("events", "given", "state"):
            activity.rows(f"DELETE FROM {table} WHERE session IN {EACH}", (named,))
        events = [row for row, details in activity.rows("SELECT id, details FROM events") if touches(details)]
        activity.rows(f"DELETE FROM events WHERE id IN {EACH}", (events,))
        for session, key, value in activity.rows("SELECT session, key, value FROM state"):
            if (touches if session else quotes)(f"[{json.dumps(key)}, {value}]"):
                activity.rows("DELETE FROM state WHERE session = ? AND key = ?", (session, key))
