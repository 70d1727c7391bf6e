"""Plain rows, from JSON Lines, JSON or CSV: each is a memory, a turn, or a row of Harkback's own export."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any
from unicodedata import normalize

from harkback.core.errors import InputError
from harkback.core.records import STATUSES
from harkback.core.requests.write import MemoryDraft, TurnDraft
from harkback.memory.formats.dates import AmbiguousDateError, Order, read_date
from harkback.memory.formats.drafts import batched, digest, note, turn
from harkback.memory.formats.items import Conversation, Exported, Item, Skipped
from harkback.memory.formats.json_values import Json, block_text, name

ALIASES = {
    "content": "text", "body": "text", "memory": "text", "note": "text",
    "_id": "ref", "id": "ref",
    "session_id": "session", "sessionid": "session",
    "date": "at", "time": "at", "timestamp": "at", "created": "at", "created_at": "at", "createdat": "at",
    "expires_at": "expires", "expiresat": "expires", "tag": "tags",
}  # fmt: skip
DATE_FIELDS = ("at", "expires")
TEXT_KEYS = frozenset({"text", "title", *(alias for alias, field in ALIASES.items() if field == "text")})
_MEMORY_FIELDS = frozenset(MemoryDraft.model_fields) | {"title", "status"}
_TURN_FIELDS = frozenset(TurnDraft.model_fields) | {"session", "project", "parent"}
FIELDS = _MEMORY_FIELDS | _TURN_FIELDS
_CHOICES = ("kind", "scope", "author", "role", "status")
_TAG_BREAK = re.compile(r"[,;|，；、]")


def field_of(key: str) -> str:
    return ALIASES.get(key.lower(), key.lower())


def is_plain(row: Json) -> bool:
    return "harkback" in row or any(key.lower() in TEXT_KEYS for key in row)


def read_rows(
    rows: Iterable[tuple[str, Json] | Skipped], *, source: str, project: str | None, order: Order | None = None
) -> Iterator[Item]:
    """Turn rows, each after its place, into items. `project` is for the rows that name none."""
    positions: Counter[str] = Counter()

    def item(place: str, row: Json) -> Item:
        if "harkback" in row:
            return Exported(row, place)
        values = _fields(row, _MEMORY_FIELDS)
        if "session" in values and any(key.lower() == "role" and row[key] for key in row):
            values = _fields(row, _TURN_FIELDS)
            return _respell(place, values, order) or _turn(place, values, source, project, positions)
        return _respell(place, values, order) or _memory(place, values, source, project)

    return batched(row if isinstance(row, Skipped) else item(*row) for row in rows)


def _respell(place: str, values: Json, order: Order | None) -> Skipped | None:
    """Put the values that people spell in several ways in the drafts' spelling, or say which cannot be."""
    for field, value in values.items():
        if field in DATE_FIELDS and type(value) in (int, float):
            value = str(value)
        if field == "text" or not isinstance(value, str):
            continue
        if field in _CHOICES:
            values[field] = normalize("NFKC", value).strip().lower()
        elif field == "tags":
            values[field] = [tag.strip() for tag in _TAG_BREAK.split(value) if tag.strip()]
        elif field in DATE_FIELDS:
            try:
                values[field] = read_date(value, order)
            except InputError as error:
                reason = "ambiguous date" if isinstance(error, AmbiguousDateError) else "bad date"
                return Skipped(place, reason, f"{field}: {error}")
    return None


def _fields(row: Json, known: frozenset[str]) -> Json:
    """The known fields under their own names, and all others in `details`."""
    values: Json = {}
    others: Json = {}
    for key, value in row.items():
        if value is None or value == "":
            continue
        field = key if key in known else field_of(key)
        if field in known and (field == key or (field not in values and row.get(field) in (None, ""))):
            values[field] = value
        else:
            others[key] = value
    if others:
        details = values.get("details", {})
        values["details"] = others | (details if isinstance(details, dict) else {"details": details})
    return values


def _memory(place: str, values: Json, source: str, project: str | None) -> Item:
    title, text = values.pop("title", None), values.get("text")
    if isinstance(title, str) and (text is None or (isinstance(text, str) and not text.startswith(title))):
        text = values["text"] = f"{title}\n{text}" if text else title
    if text is None:
        return Skipped(place, "no text")
    status: Any = values.pop("status", "active")
    if status not in STATUSES:
        return Skipped(place, "bad row", f"status: must be one of {', '.join(STATUSES)}")
    if project is not None and values.get("scope") != "user":
        values.setdefault("project", project)
    if "ref" not in values:
        values["ref"] = "row:" + digest(text, values.get("project"), values.get("session"))
    values.setdefault("source", source)
    return note(place, values, status=status)


def _turn(place: str, values: Json, source: str, project: str | None, positions: Counter[str]) -> Item:
    given = {field: values.pop(field) for field in ("session", "project", "parent") if field in values}
    names = {field: valid for field, value in given.items() if (valid := name(value))}
    if bad := sorted(given.keys() - names.keys()):
        return Skipped(place, "bad row", f"{bad[0]}: must be a name")
    session, project, parent = names["session"], names.get("project", project), names.get("parent")
    if isinstance(values.get("text"), list):
        values["text"] = block_text(values["text"])
    if "ref" not in values:
        # The position keeps a second "ok" apart from the first.
        values["ref"] = f"row:{positions[session]}:{digest(values.get('role'), values.get('text'))}"
        positions[session] += 1
    draft = turn(place, values)
    return draft if isinstance(draft, Skipped) else Conversation(session, project, source, parent, [draft])
