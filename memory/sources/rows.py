"""Plain rows, from JSON Lines, JSON or CSV: each is a memory, a turn, or a row of Harkback's own export."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from harkback.core.drafts import MemoryDraft, TurnDraft
from harkback.core.inputs import MAX_NAME_CHARS
from harkback.core.records import STATUSES
from harkback.memory.sources.drafting import batched, digest, note, turn
from harkback.memory.sources.files import Json
from harkback.memory.sources.items import Conversation, Exported, Item, Skipped

ALIASES = {
    "content": "text", "body": "text", "memory": "text", "note": "text",
    "_id": "ref", "id": "ref",
    "session_id": "session", "sessionid": "session",
    "date": "at", "time": "at", "timestamp": "at", "created": "at", "created_at": "at", "createdat": "at",
    "expires_at": "expires", "expiresat": "expires", "tag": "tags",
}  # fmt: skip
TEXT_KEYS = frozenset({"text", "title", *(alias for alias, name in ALIASES.items() if name == "text")})
_MEMORY_FIELDS = frozenset(MemoryDraft.model_fields) | {"title", "status"}
_TURN_FIELDS = frozenset(TurnDraft.model_fields) | {"session", "project", "parent"}


def is_plain(row: Json) -> bool:
    return "harkback" in row or any(key.lower() in TEXT_KEYS for key in row)


def read_rows(rows: Iterable[tuple[str, Json] | Skipped], *, source: str, project: str | None) -> Iterator[Item]:
    """Turn rows, each after its place, into items. `project` is for the rows that name none."""
    return batched(_items(rows, source, project))


def _items(rows: Iterable[tuple[str, Json] | Skipped], source: str, project: str | None) -> Iterator[Item]:
    positions: Counter[str] = Counter()
    for entry in rows:
        if isinstance(entry, Skipped):
            yield entry
            continue
        place, row = entry
        if "harkback" in row:
            yield Exported(row, place)
        elif row.get("role") and (values := _fields(row, _TURN_FIELDS)).get("session") is not None:
            yield _turn(place, values, source, project, positions)
        else:
            yield _memory(place, _fields(row, _MEMORY_FIELDS), source, project)


def _fields(row: Json, known: frozenset[str]) -> Json:
    """The known fields under their own names, and all others in `details`."""
    values: Json = {}
    others: Json = {}
    for key, value in row.items():
        if value is None or value == "":
            continue
        name = key if key in known else ALIASES.get(key.lower(), key.lower())
        if name in known and (name == key or (name not in values and row.get(name) in (None, ""))):
            values[name] = value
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
    names = {"session": values.pop("session"), "project": values.pop("project", project)}
    names["parent"] = values.pop("parent", None)
    for field, name in names.items():
        if name is not None and not (type(name) in (str, int) and 0 < len(str(name).strip()) <= MAX_NAME_CHARS):
            return Skipped(place, "bad row", f"{field}: must be a name")
    session, project, parent = (None if name is None else str(name) for name in names.values())
    assert session is not None
    if "ref" not in values:
        # The position keeps a second "ok" apart from the first.
        values["ref"] = f"row:{positions[session]}:{digest(values.get('role'), values.get('text'))}"
        positions[session] += 1
    draft = turn(place, values)
    return draft if isinstance(draft, Skipped) else Conversation(session, project, source, parent, [draft])
