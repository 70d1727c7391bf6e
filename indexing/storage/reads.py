"""Finds records by their keys."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from harkback.core.clock import to_ticks
from harkback.core.records import Kind, Record, Status
from harkback.core.text.passages import shown
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.rows import EACH, NAMED_COLUMNS, NAMES, from_row

_LITERAL = str.maketrans({sign: f"!{sign}" for sign in "!%_"})


def by_ids(db: Database, uids: Sequence[str]) -> list[Record]:
    return select(db, f"r.uid IN {EACH} ORDER BY r.id", [uids])


def by_id(db: Database, uid: str) -> Record | None:
    found = select(db, "r.uid = ?", [uid])
    return found[0] if found else None


def by_passages(db: Database, passages: Sequence[int]) -> dict[int, tuple[Record, str]]:
    """Each passage's record and its own text."""
    rows = db.rows(
        f"""SELECT g.id, g.start, g.stop, {NAMED_COLUMNS} FROM json_each(?) CROSS JOIN passages g ON g.id = value
            CROSS JOIN records r ON r.id = g.record {NAMES}""",
        (passages,),
    )
    return {row[0]: (from_row(row[3:]), shown(row[-1], row[1], row[2])) for row in rows}


def known_keys(db: Database, keys: Sequence[str]) -> set[str]:
    """Those that are some record's id or ref."""
    sql = f"SELECT uid FROM records WHERE uid IN {EACH} UNION SELECT ref FROM records WHERE ref IN {EACH}"
    return set(db.column(sql, [keys] * 2))


def memories_by_ref(db: Database, project: int, refs: Sequence[str]) -> list[Record]:
    return select(db, f"r.kind != 'turn' AND r.project = ? AND r.ref IN {EACH}", [project, refs])


def turns_by_ref(db: Database, session: int, refs: Sequence[str]) -> list[Record]:
    return select(db, f"r.kind = 'turn' AND r.session = ? AND r.ref IN {EACH}", [session, refs])


def memories_by_digest(db: Database, digests: Sequence[int]) -> list[Record]:
    return select(db, f"r.digest IN {EACH} AND r.kind != 'turn' ORDER BY r.id", [digests])


def turns_by_digest(db: Database, session: int, digests: Sequence[int]) -> list[Record]:
    own = "r.session = ? AND r.session != 0 AND r.kind = 'turn'"
    return select(db, f"{own} AND +r.digest IN {EACH} ORDER BY r.position", [session, digests])


def turns_anywhere(db: Database, keys: Sequence[tuple[int, str | None]]) -> list[Record]:
    """The turns, of any session, that have one of these pairs of a digest and a ref."""
    pairs = "SELECT t.id FROM json_each(?) CROSS JOIN records t ON t.digest = value ->> 0 AND +t.ref = value ->> 1"
    return select(db, f"r.id IN ({pairs}) AND +r.kind = 'turn'", [keys])


def said_since(
    db: Database, sessions: Sequence[int], since: int, digests: Sequence[int], uids: Sequence[str]
) -> tuple[set[str], set[int]]:
    """The ids and digests of those turns of the sessions that have one of the given digests or ids."""
    rows = db.rows(
        f"""SELECT uid, digest FROM records WHERE (digest IN {EACH} OR uid IN {EACH})
            AND +session IN {EACH} AND +kind = 'turn' AND at >= ?""",
        (digests, uids, sessions, since),
    )
    return {row[0] for row in rows}, {row[1] for row in rows}


def successors(db: Database, uid: str) -> list[Record]:
    return select(db, "r.supersedes = ? ORDER BY r.id", [uid])


def citing(db: Database, uids: Sequence[str]) -> list[Record]:
    return select(db, f"r.id IN (SELECT record FROM citations WHERE cited IN {EACH})", [uids])


def count_pending(db: Database, projects: Sequence[int] | None = None) -> int:
    sql = "SELECT count(*) FROM records WHERE status = 'pending'"
    return int(db.value(sql) if projects is None else db.value(f"{sql} AND +project IN {EACH}", [projects]))


def vouched(db: Database, projects: Sequence[int], kinds: Sequence[Kind], limit: int) -> list[Record]:
    """The newest active memories that the user said or agreed to in a conversation."""
    chosen = f"""SELECT id FROM records INDEXED BY spoken WHERE vouched IN ('said', 'agreed') AND project IN {EACH}
                 AND status = 'active' AND kind IN {EACH} ORDER BY at DESC LIMIT ?"""
    return select(db, f"r.id IN ({chosen})", [projects, kinds, limit])


def applying(db: Database, projects: Sequence[int]) -> list[tuple[str, list[str]]]:
    """The id and `applies_to` of each active memory that has one."""
    rows = db.rows(
        f"""SELECT uid, applies_to FROM records INDEXED BY applying
            WHERE applies_to IS NOT NULL AND project IN {EACH} AND status = 'active'""",
        [projects],
    )
    return [(uid, json.loads(patterns)) for uid, patterns in rows]


def pinned(db: Database, project: int) -> list[Record]:
    return select(db, "r.pinned AND r.project IN (0, ?) AND +r.status = 'active'", [project])


def turns(db: Database, session: int, *, first: int = 0, last: int = 1 << 62) -> list[Record]:
    """A session's turns between two positions, in order, whatever their status."""
    return select(
        db,
        "r.session = ? AND r.session != 0 AND r.position BETWEEN ? AND ? ORDER BY r.position",
        [session, first, last],
    )


def next_turns(db: Database, session: int, position: int, count: int) -> list[Record]:
    """So many active turns after a position or, for a negative count, before it. They are in order."""
    sign, order = ("<", "DESC") if count < 0 else (">", "ASC")
    near = f"r.session = ? AND r.session != 0 AND r.position {sign} ? AND +r.status = 'active'"
    found = select(db, f"{near} ORDER BY r.position {order} LIMIT ?", [session, position, abs(count)])
    return found[::-1] if count < 0 else found


def next_position(db: Database, session: int) -> int:
    return int(
        db.value("SELECT ifnull(max(position) + 1, 0) FROM records WHERE session = ? AND session != 0", (session,))
    )


def turn_digests(db: Database, session: int) -> list[tuple[str, int, int]]:
    """The role, digest and time of a session's turns, in order."""
    return db.rows(
        "SELECT role, digest, at FROM records WHERE session = ? AND session != 0 AND kind = 'turn' ORDER BY position",
        (session,),
    )


def tagged_passages(db: Database, tag: str) -> list[int]:
    return db.column("SELECT id FROM tags JOIN passages USING (record) WHERE tag = ?", (tag.casefold(),))


def browse(
    db: Database,
    *,
    kinds: Sequence[Kind],
    statuses: Sequence[Status],
    projects: Sequence[int] | None = None,
    sessions: Sequence[int] | None = None,
    tags: Sequence[str] = (),
    words: Sequence[str] = (),
    pinned: bool = False,
    since: datetime | None = None,
    until: datetime | None = None,
    limit: int = -1,
    offset: int = 0,
) -> list[Record]:
    """Records that pass every given filter, newest first."""
    clauses: list[tuple[str, Any]] = [("id IN (SELECT record FROM tags WHERE tag = ?)", tag.casefold()) for tag in tags]
    for column, allowed in (("status", statuses), ("kind", kinds), ("project", projects)):
        if allowed is not None:
            # With a session to go by, its index is far narrower than these.
            clauses.append((f"{'' if sessions is None else '+'}{column} IN {EACH}", allowed))
    if sessions is not None:
        clauses.append((f"session != 0 AND session IN {EACH}", sessions))
    clauses += [(f"at {sign} ?", to_ticks(moment)) for sign, moment in ((">=", since), ("<=", until)) if moment]
    clauses += [("text LIKE ? ESCAPE '!'", f"%{word.translate(_LITERAL)}%") for word in words]
    if pinned:
        clauses.append(("id IN (SELECT id FROM records WHERE pinned) AND ?", True))
    chosen = f"SELECT id FROM records WHERE {' AND '.join(sql for sql, _ in clauses)} ORDER BY at DESC, id DESC"
    values = [*(value for _, value in clauses), limit, offset]
    return select(db, f"r.id IN ({chosen} LIMIT ? OFFSET ?) ORDER BY r.at DESC, r.id DESC", values)


def everything(db: Database) -> Iterator[Record]:
    """Every record, oldest first, as of one moment."""
    return map(from_row, db.connection.execute(f"SELECT {NAMED_COLUMNS} FROM records r {NAMES} ORDER BY r.id"))


def census(db: Database) -> list[tuple[Status, Kind, int]]:
    return db.rows("SELECT status, kind, count(*) FROM records GROUP BY status, kind")


def tombstoned(db: Database, digests: Sequence[int]) -> set[int]:
    return set(db.column(f"SELECT digest FROM tombstones WHERE digest IN {EACH}", (digests,)))


def select(db: Database, condition: str, values: Sequence[Any]) -> list[Record]:
    """For this package's queries. The condition calls the table `r`."""
    return list(map(from_row, db.rows(f"SELECT {NAMED_COLUMNS} FROM records r {NAMES} WHERE {condition}", values)))
