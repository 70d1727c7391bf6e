"""Plain rows, from JSON Lines, JSON or CSV: each is a memory, a turn, or a row of Harkback's own export.

JSON is one object a line, or a list of objects. A row with `session` and `role` is a turn, and any other is a memory.
Unknown keys are kept in `details`, and a `title` goes on a line before the text. A row without `project` goes to the
import's, unless it has `"scope": "user"`.

A row with a `ref` that the store already has updates that record, whichever file it came from. So does a row whose `id`
is a UUID. Any other `id` counts only within its file: if another file has used it for another text, the row becomes a
record of its own, with a ref such as `1@5f3a9c01`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from unicodedata import normalize

from harkback.core.errors import InputError
from harkback.core.records import STATUSES
from harkback.core.requests.write import MemoryDraft, TurnDraft
from harkback.memory.formats.dates import AmbiguousDateError, Order, read_date
from harkback.memory.formats.drafts import batched, digest, note, turn
from harkback.memory.formats.items import Conversation, Exported, Former, Item, Note, Skipped
from harkback.memory.formats.json_values import Json, block_text, name

ALIASES = {
    "content": "text", "body": "text", "memory": "text", "note": "text",
    "_id": "ref", "id": "ref",
    "session_id": "session", "sessionid": "session",
    "date": "at", "time": "at", "timestamp": "at", "created": "at", "created_at": "at", "createdat": "at",
    "expires_at": "expires", "expiresat": "expires", "tag": "tags",
    "内容": "text", "正文": "text", "文本": "text", "记忆": "text", "笔记": "text", "标题": "title", "标签": "tags",
    "日期": "at", "时间": "at", "创建时间": "at", "创建日期": "at", "过期时间": "expires", "项目": "project",
}  # fmt: skip
DATE_FIELDS = ("at", "expires")
DESCRIPTIONS = (
    "description", "summary", "details", "answer", "notes", "comment", "comments", "描述", "说明", "备注", "答案",
)  # fmt: skip
"""These make the text of a row that has no other, and the first of `SUBJECTS` makes its title."""
SUBJECTS = ("name", "subject", "question", "名称", "主题", "问题")
_TEXT_NAMES = frozenset({"text", "title", *(alias for alias, field in ALIASES.items() if field in ("text", "title"))})
TEXT_KEYS = _TEXT_NAMES | {"description", "answer", "描述", "答案"}
"""A sheet has one of these columns."""
MEMORY_FIELDS = frozenset(MemoryDraft.model_fields) | {"title", "status"}
TURN_FIELDS = frozenset(TurnDraft.model_fields) | {"session", "project", "parent"}
FIELDS = MEMORY_FIELDS | TURN_FIELDS
_CHOICES = ("kind", "scope", "author", "role", "status")
_WORLDWIDE_ID = re.compile(r"[0-9a-fA-F-]{24,}")
_TAG_BREAK = re.compile(r"[,;|，；、]")


def field_of(key: str) -> str:
    return ALIASES.get(key.lower(), key.lower())


def is_plain(row: Json) -> bool:
    return "harkback" in row or any(key.lower() in _TEXT_NAMES for key in row)


def read_rows(
    rows: Iterable[tuple[str, Json] | Skipped], file: Path, *, project: str | None, order: Order | None = None
) -> Iterator[Item]:
    """Turn rows, each after its place, into items. `project` is for the rows that name none."""
    positions: Counter[str] = Counter()
    source = file.name

    def item(place: str, row: Json) -> Item:
        if "harkback" in row:
            return Exported(row, place)
        values = _fields(row, MEMORY_FIELDS)
        has_id = "ref" in values and not any(key.lower() == "ref" and row[key] for key in row)
        is_local = has_id and not _WORLDWIDE_ID.fullmatch(str(values["ref"]))
        if "session" in values and any(key.lower() == "role" and row[key] for key in row):
            values = _fields(row, TURN_FIELDS)
            found = _respell(place, values, order) or _turn(place, values, source, project, positions)
        else:
            found = _respell(place, values, order) or _memory(place, values, source, project)
        return replace(found, ids_of=file) if is_local and isinstance(found, Note | Conversation) else found

    return batched(row if isinstance(row, Skipped) else item(*row) for row in rows)


def _respell(place: str, values: Json, order: Order | None) -> Skipped | None:
    """Put the values that people spell in several ways in the drafts' spelling, or say which cannot be."""
    for field, value in values.items():
        if field in DATE_FIELDS and type(value) in (int, float):
            value = str(value)
        if field == "ref" and isinstance(value, float) and value.is_integer():
            values[field] = int(value)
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
    bare_title = title if text is None else None
    if text is None:
        title, text = _described(values, title)
        values["text"] = text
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
    found = note(place, values, status=status)
    if isinstance(found, Note) and isinstance(bare_title, str) and bare_title != text:
        ref = "row:" + digest(bare_title, values.get("project"), values.get("session"))
        return replace(found, former=Former(ref, bare_title))
    return found


def _described(values: Json, title: object) -> tuple[object, str | None]:
    """Take the title and the text of a row that has no text out of its details."""
    details = values.get("details")
    details = details if isinstance(details, dict) else {"details": details}
    keys = {key.lower(): key for key, value in details.items() if isinstance(value, str)}
    if not (parts := [details[keys[key]] for key in DESCRIPTIONS if key in keys]):
        return title, None
    values["details"] = {key: value for key, value in details.items() if value not in parts}
    return title or next((details[keys[key]] for key in SUBJECTS if key in keys), None), "\n".join(parts)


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
