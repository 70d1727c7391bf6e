"""Finds exchanges: a prompt that a person typed, with the replies on either side of it."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from harkback.core.records import Record, TurnVerdict
from harkback.indexing.storage import reads, writes
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.rows import EACH

_PROMPT = "r.role = 'user' AND r.author = 'user'"
_BESIDE = "FROM records r WHERE r.session = t.session AND r.session != 0"


class Turns(NamedTuple):
    before: list[Record]
    """The replies to the prompt before, in order. Tool calls are left out."""
    prompt: Record
    after: list[Record]
    last_call: Record | None
    """The last tool call before the prompt, if it was made for the prompt before."""


def due(db: Database, after: int, through: int) -> list[str]:
    """The ids of the active prompts in these rows, and of the earlier prompts that replies in these rows answer."""
    return db.column(
        f"""SELECT uid FROM records WHERE +status = 'active' AND id IN (
                SELECT (SELECT r.id {_BESIDE} AND r.position <= t.position AND {_PROMPT} ORDER BY position DESC LIMIT 1)
                FROM records t WHERE t.id > ? AND t.id <= ? AND t.role IN ('user', 'assistant'))
            ORDER BY id""",
        (after, through),
    )


def any_turns(db: Database, after: int) -> bool:
    return bool(db.value("SELECT 1 FROM records WHERE id > ? AND role IS NOT NULL LIMIT 1", (after,)))


def any_read(db: Database, rows: Sequence[int]) -> bool:
    """Has learning read any of these turns, of those between a person and an agent?"""
    return bool(db.value(f"SELECT 1 FROM records WHERE id IN {EACH} AND verdict NOTNULL AND speaker ISNULL", (rows,)))


def row_after_prompts(db: Database, after: int, count: int) -> int | None:
    """The last row before the prompt that follows so many prompts, if there is one."""
    sql = f"SELECT id - 1 FROM records r WHERE r.id > ? AND {_PROMPT} ORDER BY id LIMIT 1 OFFSET ?"
    row: int | None = db.value(sql, (after, count))
    return row


def count_prompts(db: Database, after: int) -> int:
    return int(db.value(f"SELECT count(*) FROM records r WHERE r.id > ? AND {_PROMPT}", (after,)))


def calls_between(db: Database, after: int, through: int, tools: tuple[str, ...]) -> list[Record]:
    sql = f"""SELECT uid FROM records WHERE id > ? AND id <= ? AND role = 'tool' AND +status = 'active'
             AND speaker IN {EACH}"""
    return reads.by_ids(db, db.column(sql, (after, through, tools)))


def around(db: Database, prompt: Record) -> Turns:
    (bounds,) = db.rows(
        f"""SELECT t.session,
                   ifnull((SELECT position {_BESIDE} AND r.position < t.position AND {_PROMPT}
                           ORDER BY position DESC LIMIT 1), -1),
                   ifnull((SELECT position {_BESIDE} AND r.position > t.position AND {_PROMPT}
                           ORDER BY position LIMIT 1), 1 << 62)
            FROM records t WHERE t.uid = ?""",
        (prompt.id,),
    ) or [(0, 0, 0)]
    between = "r.session = ? AND r.session != 0 AND r.position > ? AND r.position < ? AND +r.status = 'active'"
    replies = reads.select(db, f"{between} AND r.role = 'assistant' ORDER BY r.position", bounds)
    earlier = sum((reply.position or 0) < (prompt.position or 0) for reply in replies)
    last = "AND r.role = 'tool' ORDER BY r.position DESC LIMIT 1"
    calls = reads.select(db, f"{between} {last}", (*bounds[:2], prompt.position))
    return Turns(replies[:earlier], prompt, replies[earlier:], next(iter(calls), None))


def prompt_of(db: Database, turn: Record) -> Record | None:
    """The prompt that a turn is, or answers, whatever its status."""
    sql = f"""SELECT (SELECT r.uid {_BESIDE} AND r.position <= t.position AND {_PROMPT} ORDER BY position DESC LIMIT 1)
              FROM records t WHERE t.uid = ?"""
    uid = db.value(sql, (turn.id,))
    return reads.by_id(db, uid) if uid else None


def set_verdicts(db: Database, verdicts: Mapping[str, TurnVerdict]) -> None:
    """They are derived, as vectors are, and so have no history."""
    with db.transaction():
        for uid, verdict in verdicts.items():
            if db.value(
                "UPDATE records SET verdict = ?1 WHERE uid = ?2 AND verdict IS NOT ?1 RETURNING 1", (verdict, uid)
            ):
                writes.log_change(db, uid)


def taken_back(db: Database) -> set[str]:
    """The turns behind the memories whose creation the user has rolled back."""
    undone = "action = 'remove' AND author = 'user' AND before ->> 'extracted' NOTNULL"
    cited = db.column(f"SELECT before ->> 'cites' FROM history WHERE {undone}")
    return {uid for uids in cited for uid in json.loads(uids or "[]")}
