"""The stores of dsh-self-improved and TencentDB Agent Memory: conversations, memories, scenes and a persona."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from glob import escape
from pathlib import Path

from harkback.core.errors import InputError
from harkback.core.records import Status
from harkback.indexing.storage.foreign import ForeignDatabase, open_foreign
from harkback.memory.formats.drafts import batched, by_agent, digest, note, turn
from harkback.memory.formats.files import json_rows, plain_name, read_text
from harkback.memory.formats.items import Conversation, Item, Reader, Skipped, UnrecognisedError
from harkback.memory.formats.json_values import Json, moment, name, number, share, string
from harkback.memory.formats.logs.boilerplate import prompt_text
from harkback.memory.formats.logs.tool_calls import tool_turn

_SELF_IMPROVED = "dsh-self-improved"
_TENCENT = "memory-tdai"
_KINDS = ("fact", "preference", "event", "instruction", "persona")
# That plugin never counts a use, so everything in it decays within weeks, whatever its worth.
_STATUSES: dict[str, Status] = {"forgotten": "forgotten", "corrected": "superseded"}
_TENCENT_KINDS = {"persona": "preference", "episodic": "event", "instruction": "instruction"}
_SCENE_HEADER = re.compile(r"\s*-----META-START-----\n(.*?)-----META-END-----", re.DOTALL)
_SCENE_INDEX = re.compile(r"^(?:---\n+)?## \S* ?Scene Navigation", re.MULTILINE)
_RECALL_BLOCK = re.compile(r"(?=[^\n]*记忆)[^\n]{1,80}\n+- [^\n]*\d/10\b")
_MIRRORED_TABLES = {
    "records": ("vectors.db", "l1_records"),
    "conversations": ("vectors.db", "l0_conversations"),
    "persona": ("memory.db", "persona_versions"),
}


def markdown_reader(path: Path) -> Reader | None:
    if path.parent.name == "scene_blocks":
        return _read_scene
    beside = path.parent.name in ("persona", _TENCENT) or (path.parent / "scene_blocks").is_dir()
    return _read_persona if plain_name(path) == "persona.md" and beside else None


def lines_reader(row: Json) -> Reader | None:
    if {"type", "seq", "ts", "text", "sessionId"} <= row.keys():
        return lambda path, _: batched(_each(json_rows(path), _self_improved_turn))
    if {"sessionKey", "role", "content"} <= row.keys():
        return lambda path, _: batched(_each(json_rows(path), _tencent_turn))
    if {"sessionKey", "priority", "content"} <= row.keys():
        return lambda path, project: _each(json_rows(path), lambda place, row: _tencent_memory(place, row, project))
    return None


def is_mirror(path: Path) -> bool:
    """Whether a better source beside the file holds the same: the database, or the host's own log."""
    store = path.parent.parent
    if path.parent.name == "conversations" and any(store.parent.glob(f"sessions/*/{escape(path.stem)}/session*")):
        return True
    if path.parent.name in _MIRRORED_TABLES:
        file, table = _MIRRORED_TABLES[path.parent.name]
        with suppress(InputError), open_foreign(store / file) as database:
            return any(database.rows(table))
    return False


def read_database(path: Path, project: str | None) -> Iterator[Item]:
    with open_foreign(path) as database:
        if {"memories", "extract_state"} <= database.tables or {"memories", "persona_versions"} <= database.tables:
            yield from _self_improved(path, database, project)
        elif database.tables & {"l1_records", "l0_conversations"}:
            memories = _placed(path, database, "l1_records", "created_time")
            yield from _each(memories, lambda place, row: _tencent_memory(place, row, project))
            turns = _placed(path, database, "l0_conversations", "session_key", "session_id", "timestamp")
            yield from batched(_each(turns, _tencent_turn))
        else:
            raise UnrecognisedError(f"{path} is a SQLite database, but not the memories of a plugin that is known.")


def _placed(path: Path, database: ForeignDatabase, table: str, *order: str) -> Iterator[tuple[str, Json]]:
    return ((f"{path}:{table}#{place}", row) for place, row in enumerate(database.rows(table, *order), start=1))


def _each(rows: Iterable[tuple[str, Json] | Skipped], convert: Callable[[str, Json], Item]) -> Iterator[Item]:
    return (row if isinstance(row, Skipped) else convert(*row) for row in rows)


def _self_improved(path: Path, database: ForeignDatabase, project: str | None) -> Iterator[Item]:
    for place, row in _placed(path, database, "memories", "created_at"):
        kind = row["kind"] if row.get("kind") in _KINDS else "note"
        values = by_agent(_SELF_IMPROVED, name(row.get("id")), string(row.get("content"))) | {
            "kind": kind,
            "importance": share(row.get("importance"), of=10),
            "at": moment(row.get("created_at")),
            "project": None if kind in ("preference", "persona") else project,
        }
        replaced = f"{_SELF_IMPROVED}:{row['supersedes']}" if name(row.get("supersedes")) else None
        yield note(place, values, status=_STATUSES.get(string(row.get("status")), "active"), supersedes_ref=replaced)
    # Each run writes its scenes again under new ids, so only the last of a title counts.
    scenes = {string(row.get("title")): (place, row) for place, row in _placed(path, database, "scenes", "updated_at")}
    for title, (place, row) in scenes.items():
        values = _scene(_SELF_IMPROVED, title, string(row.get("markdown")), project)
        yield note(place, values | {"at": moment(row.get("updated_at"))})
    versions = list(_placed(path, database, "persona_versions", "ver"))
    previous = None
    for place, row in versions:
        values = by_agent(_SELF_IMPROVED, f"persona:{row.get('ver')}", string(row.get("content")).strip())
        values |= {"kind": "persona", "at": moment(row.get("created_at"))}
        status: Status = "active" if row is versions[-1][1] else "superseded"
        yield note(place, values, status=status, supersedes_ref=previous)
        previous = values["ref"]


def _scene(system: str, title: str, body: str, project: str | None) -> Json:
    text = body.strip() if title in body.strip().partition("\n")[0] else f"{title}\n{body.strip()}"
    values = by_agent(system, f"scene:{digest(title or body)}", text)
    return values | {"kind": "scene", "project": project, "details": {"title": title}}


def _tencent_memory(place: str, row: Json, project: str | None) -> Item:
    kind = _TENCENT_KINDS.get(string(row.get("type")), "note")
    values = by_agent(_TENCENT, name(row.get("record_id") or row.get("id")), string(row.get("content"))) | {
        "kind": kind,
        # A priority of -1 marks an instruction that must always hold.
        "importance": 1 if number(row.get("priority")) == -1 else share(row.get("priority"), of=100),
        "tags": [scene] if (scene := name(row.get("scene_name"))) else [],
        "at": moment(row.get("timestamp_start")) or moment(row.get("created_time") or row.get("createdAt")),
        "project": None if kind == "preference" else project,
    }
    return note(place, values)


def _tencent_turn(place: str, row: Json) -> Item:
    session = row.get("session_id") or row.get("sessionId") or row.get("session_key") or row.get("sessionKey")
    text, role = string(row.get("message_text") or row.get("content")), string(row.get("role"))
    at = moment(row.get("timestamp")) or moment(row.get("recorded_at") or row.get("recordedAt"))
    return _piece(place, _TENCENT, session, {"role": role, "text": text, "at": at, "ref": digest(role, at, text)})


def _self_improved_turn(place: str, row: Json) -> Item:
    role, text = string(row.get("type")), string(row.get("text"))
    # That plugin logs a stretch again after a restart, and logs its own recall blocks as the user's words.
    values = {"role": role, "text": text, "at": moment(row.get("ts")), "ref": digest(role, name(row.get("seq")), text)}
    if _RECALL_BLOCK.match(text):
        return Skipped(place, "host boilerplate")
    return _piece(place, _SELF_IMPROVED, row.get("sessionId"), values)


def _piece(place: str, host: str, session_id: object, values: Json) -> Item:
    if not (session := name(session_id)):
        return Skipped(place, "bad row", "session: must be a name")
    if values["role"] == "tool":
        draft = tool_turn("tool", None, values["text"], ref=values["ref"], at=values["at"])
        return Conversation(session, None, host, None, [draft] if draft else [])
    if not (text := prompt_text(values["text"])):
        return Skipped(place, "host boilerplate" if values["text"].strip() else "no text")
    said = turn(place, values | {"text": text})
    return said if isinstance(said, Skipped) else Conversation(session, None, host, None, [said])


def _read_scene(path: Path, project: str | None) -> Iterator[Item]:
    text = read_text(path)
    header = _SCENE_HEADER.match(text)
    fields = {k: v.strip() for k, _, v in (line.partition(":") for line in header[1].split("\n"))} if header else {}
    body = text[header.end() :].strip() if header else text.strip()
    if body in ("", "[DELETED]"):
        yield Skipped(str(path), "no text")
        return
    values = _scene(_TENCENT, string(path.stem), f"{fields.get('summary', '')}\n\n{body}", project)
    yield note(str(path), values | {"at": moment(fields.get("updated"))})


def _read_persona(path: Path, project: str | None) -> Iterator[Item]:
    system = _SELF_IMPROVED if path.parent.name == "persona" else _TENCENT
    text = _SCENE_INDEX.split(read_text(path), maxsplit=1)[0].strip()
    yield note(str(path), by_agent(system, "persona", text) | {"kind": "persona"})
