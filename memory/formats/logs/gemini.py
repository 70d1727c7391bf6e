"""The lines of a Gemini CLI chat. A message is written again each time that it gains something."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from harkback.core.errors import InputError
from harkback.memory.formats.files import read_text
from harkback.memory.formats.items import Conversation
from harkback.memory.formats.json_values import Json, mappings, moment, name, string
from harkback.memory.formats.logs import gemini_parts
from harkback.memory.formats.logs.state import Transcript, hold
from harkback.memory.formats.logs.tool_calls import tool_ref

_FINISHED = ("success", "error", "cancelled")
_COPYING = "copying"
"""The host is writing out a history that it has reworked, under new ids. A `$patch` ends that."""


def recognises(record: Json) -> bool:
    return "sessionId" in record and "projectHash" in record and "messages" not in record


def locate(state: Transcript, path: Path) -> None:
    """Only its place tells a chat's project, and a subagent's parent."""
    if chats := next((folder for folder in path.parents[:2] if folder.name == "chats"), None):
        state.parent = None if chats == path.parent else name(path.parent.name)
        with suppress(InputError):
            state.project = name(read_text(chats.parent / ".project_root").strip())


def feed(state: Transcript, record: Json) -> Iterator[Conversation]:
    kind, ref, at = record.get("type"), name(record.get("id")), moment(record.get("timestamp"))
    if recognises(record):
        state.session, state.delegated = name(record["sessionId"]), record.get("kind") == "subagent"
    elif "$patch" in record:
        state.marks.pop(_COPYING, None)
    elif "$rewindTo" in record:
        yield from state.rewind(string(record["$rewindTo"]))
    elif ref and kind == "user":
        yield from _prompt(state, record, ref, at)
    # What the host makes up or copies in the model's name is a list of parts.
    elif ref and kind == "gemini" and isinstance(record.get("content"), str):
        state.marks.pop(_COPYING, None)
        if _is_new(state, ref if record["content"] else None):
            yield from state.reply(string(record["content"]), ref, at)
        for call in mappings(record.get("toolCalls")):
            if call.get("status") in _FINISHED and _is_new(state, name(call.get("id"))):
                yield from _call(state, call)


def _is_new(state: Transcript, key: str | None) -> bool:
    if key is None or f"seen:{key}" in state.marks:
        return False
    hold(state.marks, f"seen:{key}", "")
    return True


def _prompt(state: Transcript, record: Json, ref: str, at: datetime | None) -> Iterator[Conversation]:
    text = gemini_parts.text(record.get("displayContent") or record.get("content"))
    if state.latest and "<state_snapshot>" in text and text.rstrip("`\n ").endswith("</state_snapshot>"):
        state.marks[_COPYING] = ""
        state.compacted = True
    elif state.latest and text.startswith("<session_context>"):
        state.marks[_COPYING] = ""
    elif text and _COPYING not in state.marks:
        hold(state.prompts, ref, ref)
        yield from state.prompt(text, ref, at, typed=text != "Please continue.")


def _call(state: Transcript, call: Json) -> Iterator[Conversation]:
    call_id, tool = string(call["id"]), string(call.get("name"))
    result = gemini_parts.response(tool, next(iter(mappings(call.get("result"))), {}))
    state.call(call_id, tool, call.get("args"))
    at = moment(call.get("timestamp"))
    yield from state.result(call_id, result, tool_ref(call_id), at, failed=call["status"] != "success")
