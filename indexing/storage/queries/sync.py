"""What a store remembers of its exchanges with a server, and which of its records have changed since."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from harkback.indexing.storage.database import Database
from harkback.indexing.storage.rows import EACH

_QUEUE = "INSERT OR REPLACE INTO sync_outbox (space, uid)"
# A trigger slows every insert, so a store has these only while it shares something.
_TRIGGERS = {
    "sync_added": ("INSERT", "new", "new.project"),
    "sync_changed": ("UPDATE", "new", "new.project"),
    "sync_deleted": ("DELETE", "old", "old.project"),
}


class Space(NamedTuple):
    id: int
    uuid: str
    project: int
    position: int
    restored: bool
    """It comes from a backup, and has not caught up since."""
    sending: str | None


class Link(NamedTuple):
    """A record that the server has. `theirs` and `ours` are fingerprints as of the last exchange."""

    uid: str
    revision: int
    theirs: bytes
    ours: bytes | None
    kept: bool = False


def spaces(db: Database) -> dict[str, Space]:
    rows = db.rows("SELECT id, uuid, project, position, restored, sending FROM sync_spaces")
    return {row[1]: Space(*row) for row in rows}


def open_space(db: Database, uuid: str, project: int) -> Space:
    """Follow a project, or 0 for the user's own memories, and queue all that it has."""
    for name, (event, row, place) in _TRIGGERS.items():
        db.rows(
            f"""CREATE TRIGGER IF NOT EXISTS {name} AFTER {event} ON records WHEN {row}.kind != 'turn' BEGIN
                {_QUEUE} SELECT id, {row}.uid FROM sync_spaces WHERE project = {place}; END"""
        )
    space = db.value(
        "INSERT INTO sync_spaces (uuid, project) VALUES (?, ?2) ON CONFLICT DO UPDATE SET project = ?2 RETURNING id",
        (uuid, project),
    )
    db.rows(f"{_QUEUE} SELECT ?, uid FROM records WHERE project = ? AND kind != 'turn' ORDER BY id", (space, project))
    return spaces(db)[uuid]


def close_space(db: Database, space: int) -> None:
    for table, column in (("sync_spaces", "id"), ("sync_links", "space"), ("sync_outbox", "space")):
        db.rows(f"DELETE FROM {table} WHERE {column} = ?", (space,))
    for name in () if spaces(db) else _TRIGGERS:
        db.rows(f"DROP TRIGGER IF EXISTS {name}")


def set_position(db: Database, space: int, position: int) -> None:
    db.rows("UPDATE sync_spaces SET position = ? WHERE id = ?", (position, space))


def set_sending(db: Database, space: int, sending: str | None) -> None:
    db.rows("UPDATE sync_spaces SET sending = ? WHERE id = ?", (sending, space))


def set_restored(db: Database, restored: bool, space: int | None = None) -> None:
    db.rows("UPDATE sync_spaces SET restored = ? WHERE id = ifnull(?, id)", (restored, space))


def links(db: Database, space: int, uids: Iterable[str]) -> dict[str, Link]:
    rows = db.rows(
        f"SELECT uid, revision, theirs, ours, kept FROM sync_links WHERE uid IN {EACH} AND space = ?",
        (uids, space),
    )
    return {row[0]: Link(*row) for row in rows}


def links_anywhere(db: Database, uid: str) -> dict[int, Link]:
    rows = db.rows("SELECT space, uid, revision, theirs, ours, kept FROM sync_links WHERE uid = ?", (uid,))
    return {row[0]: Link(*row[1:]) for row in rows}


def count_shared(db: Database, uids: Sequence[str]) -> int:
    return int(db.value(f"SELECT count(DISTINCT uid) FROM sync_links WHERE uid IN {EACH}", (uids,)))


def kept_links(db: Database, space: int) -> list[Link]:
    sql = "SELECT uid, revision, theirs, ours, kept FROM sync_links INDEXED BY kept_links WHERE kept AND space = ?"
    return [Link(*row) for row in db.rows(sql, (space,))]


def put_links(db: Database, space: int, changed: Iterable[Link]) -> None:
    sql = "INSERT OR REPLACE INTO sync_links VALUES (?, ?, ?, ?, ?, ?)"
    db.connection.executemany(sql, [(space, *link) for link in changed])


def drop_links(db: Database, space: int, uids: Sequence[str]) -> None:
    db.rows(f"DELETE FROM sync_links WHERE uid IN {EACH} AND space = ?", (uids, space))


def queue_shared(db: Database, uids: Sequence[str]) -> None:
    """For records that may live on in their history alone, of which no trigger tells."""
    db.rows(f"{_QUEUE} SELECT space, uid FROM sync_links WHERE uid IN {EACH}", (uids,))


def queued(db: Database, space: int, limit: int = -1) -> dict[str, int]:
    """The ids of the records that have changed, oldest first, each with its place in the queue."""
    return dict(db.rows("SELECT uid, id FROM sync_outbox WHERE space = ? ORDER BY id LIMIT ?", (space, limit)))


def count_queued(db: Database, space: int) -> int:
    return int(db.value("SELECT count(*) FROM sync_outbox WHERE space = ?", (space,)))


def unqueue(db: Database, places: Iterable[int]) -> None:
    """A record that has changed again since has a later place, and stays."""
    db.rows(f"DELETE FROM sync_outbox WHERE id IN {EACH}", (places,))


def unqueue_records(db: Database, space: int, uids: Sequence[str]) -> None:
    db.rows(f"DELETE FROM sync_outbox WHERE uid IN {EACH} AND space = ?", (uids, space))
