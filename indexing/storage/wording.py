"""Visits the text that is kept beside the records: their history, and the activity log.

Each function takes `clean`, which copies a JSON value with some of its text changed, and counts the rows that differ.
"""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from harkback.indexing.storage.activity import Activity
from harkback.indexing.storage.database import Database

Clean = Callable[[Any], Any]

_TEXTS = ("text", "speaker", "waiting")
_DOCUMENTS = ("details", "tags", "applies_to")


def clean_history(db: Database, clean: Clean, *, dry_run: bool) -> int:
    changed = []
    for row, reason, before in db.connection.execute(
        "SELECT id, reason, before FROM history WHERE reason IS NOT NULL OR before IS NOT NULL"
    ):
        cleaned = clean(reason), before and _clean_image(before, clean)
        if cleaned != (reason, before):
            changed.append((*cleaned, row))
    if not dry_run:
        db.connection.executemany("UPDATE history SET reason = ?, before = ? WHERE id = ?", changed)
    return len(changed)


def clean_activity(activity: Activity, clean: Clean, *, dry_run: bool) -> int:
    count = 0
    for table, column, key in (("events", "details", "id"), ("state", "value", "json_array(session, key)")):
        is_cursor = "key LIKE 'log %'" if table == "state" else "false"
        for row, stored, cursor in activity.rows(f"SELECT {key}, {column}, {is_cursor} FROM {table}"):
            if (cleaned := _clean_document(stored, partial(_clean_cursor, clean) if cursor else clean)) != stored:
                count += 1
                if not dry_run:
                    activity.rows(
                        f"UPDATE {table} SET {column} = ? WHERE {key} = ? AND {column} = ?", (cleaned, row, stored)
                    )
    return count


def _clean_cursor(clean: Clean, cursor: dict[str, Any]) -> dict[str, Any]:
    """The rest of a log's cursor is the host's ids, which may look as random as a secret."""
    if not (state := cursor.get("state")):
        return cursor
    calls = {uid: clean(call) for uid, call in state.get("calls", {}).items()}
    return cursor | {"state": state | {"calls": calls}}


def _clean_image(stored: str, clean: Clean) -> str:
    image = json.loads(stored)
    fields = {name: clean(image[name]) for name in _TEXTS if image.get(name)}
    fields |= {name: _clean_document(image[name], clean) for name in _DOCUMENTS if image.get(name)}
    return stored if image | fields == image else json.dumps(image | fields)


def _clean_document(stored: str, clean: Clean) -> str:
    value = json.loads(stored)
    return stored if (cleaned := clean(value)) == value else json.dumps(cleaned)
