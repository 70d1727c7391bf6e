"""The sessions of OpenCode, which are all in one database. A record is a part, with its message and its session."""

import re
from collections.abc import Iterator
from contextlib import suppress

from harkback.indexing.storage.foreign import ForeignDatabase
from harkback.memory.formats.files import loads
from harkback.memory.formats.items import Conversation
from harkback.memory.formats.json_values import Json, mapping, moment, name, number, string
from harkback.memory.formats.logs.state import Transcript
from harkback.memory.formats.logs.tool_calls import tool_ref

TABLES = frozenset({"session", "message", "part"})

_PARTS = """
SELECT part.id, part.time_updated AS updated, part.data AS part, message.data AS message, session.id AS session,
    session.parent_id AS parent, session.directory, session.time_created AS started
FROM session JOIN part ON part.session_id = session.id JOIN message ON message.id = part.message_id
WHERE {} ORDER BY session.time_created, session.id, message.time_created, message.id, part.id
"""
_QUOTED = re.compile(r'"((?:\\"|[^"])*+)"')
_ARGUMENTS = {"filePath": "file_path", "oldString": "old_string", "newString": "new_string", "patchText": "input"}


def recognises(record: Json) -> bool:
    """No file of lines is one of its logs."""
    return False


def records(database: ForeignDatabase, session: str | None = None, since_ms: int = 0) -> Iterator[Json]:
    """All parts, or those of one session that were written at or after a time."""
    if session is None:
        return database.select(_PARTS.format("true"))
    # Pruning writes an old call again, perhaps one from while capture was off.
    news = """session.id = ?1 AND part.time_updated >= ?2 AND (?2 = 0 OR part.data NOT LIKE '%"compacted":%')"""
    return database.select(_PARTS.format(news), session, since_ms)


def feed(state: Transcript, record: Json) -> Iterator[Conversation]:
    part, message, ref = _parsed(record["part"]), _parsed(record["message"]), string(record["id"])
    state.session, state.parent, state.project = (name(record[key]) for key in ("session", "parent", "directory"))
    state.delegated = state.parent is not None
    created = number(mapping(message.get("time")).get("created")) or 0
    # A fork starts with a copy of older messages, and does not say whose they are.
    if created < (number(record["started"]) or 0) or message.get("summary") is True:
        return
    if part.get("type") == "compaction":
        state.compacted = True
    elif part.get("type") == "tool":
        yield from _call(state, part)
    elif part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored")):
        times = mapping(part.get("time"))
        if message.get("role") == "user":
            yield from state.prompt(typed(part.get("text")), ref, moment(created))
        elif "start" not in times or "end" in times or message.get("error"):
            yield from state.reply(string(part.get("text")), ref, moment(times.get("end") or created))


def typed(prompt: object) -> str:
    """`opencode run` puts its argument in quotes, in which it would pass for someone else's words."""
    quoted = _QUOTED.fullmatch(text := string(prompt))
    return quoted[1].replace('\\"', '"') if quoted else text


def arguments(given: object) -> Json:
    """A call's arguments, under the names that the other hosts use."""
    return {_ARGUMENTS.get(key, key): value for key, value in mapping(given).items()}


def result(outcome: Json) -> Json:
    details = mapping(outcome.get("metadata"))
    # What is displayed of a file has no line numbers.
    output = mapping(details.get("display")).get("text") or outcome.get("output") or outcome.get("error")
    return {"output": string(output), "exit_code": details.get("exit")}


def _call(state: Transcript, part: Json) -> Iterator[Conversation]:
    call_id, outcome = string(part.get("callID")), mapping(part.get("state"))
    if outcome.get("status") in ("completed", "error"):
        state.call(call_id, string(part.get("tool")), arguments(outcome.get("input")))
        failed, at = outcome["status"] == "error", moment(mapping(outcome.get("time")).get("end"))
        yield from state.result(call_id, result(outcome), tool_ref(call_id), at, failed=failed)


def _parsed(data: object) -> Json:
    with suppress(ValueError):
        return mapping(loads(string(data)))
    return {}
