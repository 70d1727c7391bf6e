"""The records of DeepSeek Harness, which are the same in its logs and in its `session/event` notifications."""

from collections.abc import Iterator

from harkback.memory.formats.drafts import digest
from harkback.memory.formats.items import Conversation
from harkback.memory.formats.json_values import Json, block_text, mapping, mappings, moment, name, number, string
from harkback.memory.formats.logs.state import Transcript
from harkback.memory.formats.logs.tool_calls import is_own_call

_REPORTING_ADVICE = '\nYour parent agent id is "'
_SCRIPT_CALLS = ("tool/ptc-dispatch", "tool/code-dispatch")


def recognises(record: Json) -> bool:
    return record.get("type") == "session" and "id" in record and "createdAt" in record


def begin(state: Transcript, header: Json) -> None:
    parent = name(header.get("parentSession"))
    # A user's fork has a parent too, but starts from a copy of its history.
    child = parent is not None and not _is_fork(header)
    state.session = name(header.get("id"))
    state.project = name(header.get("cwd"))
    state.delegated = header.get("origin") == "subagent" or bool(number(header.get("delegationDepth"))) or child
    state.parent = parent if state.delegated else None
    state.started = moment(header.get("createdAt"))


def feed(state: Transcript, record: Json) -> Iterator[Conversation]:
    kind, data = record.get("type"), mapping(record.get("data"))
    if kind == "session":
        begin(state, record)
        state.marks = {"seed": str(int(number(record.get("seedLength")) or 0))} if _is_fork(record) else {}
    # Compaction logs its summaries and shortened results as replacements of earlier records.
    if _is_inherited(state, record) or record.get("surfaceOp", "append") != "append":
        return
    at = moment(record.get("time"))
    message = mapping(data.get("message")) or data
    if kind in ("user/message", "assistant/message"):
        text = block_text(message.get("content"))
        ref = digest(kind, name(message.get("id")) or (at, name(data.get("turn")), name(data.get("step"))), text)
        if kind == "assistant/message":
            yield from state.reply(text, ref, at)
        elif mapping(message.get("source")).get("kind") == "user":
            yield from state.prompt(text.partition(_REPORTING_ADVICE)[0] if state.delegated else text, ref, at)
    elif kind == "tool/call":
        state.call(string(data.get("callId")), string(data.get("name")), data.get("arguments"))
    elif kind in _SCRIPT_CALLS and is_own_call(string(data.get("name")), data.get("arguments")):
        state.calls.pop(string(data.get("rootCallId")), None)
    elif kind == "tool/result":
        result = next((b for b in mappings(message.get("content")) if b.get("type") == "tool-result"), message)
        call_id = string(result.get("toolCallId") or data.get("callId"))
        output = block_text(result.get("content"))
        # Some model providers number their calls from 0 in every reply.
        ref = digest(kind, call_id, name(message.get("id")), name(data.get("turn")), name(data.get("step")), output)
        yield from state.result(call_id, output, ref, at, failed=result.get("isError") is True)


def _is_fork(header: Json) -> bool:
    return bool(header.get("seedLength") or header.get("isSeeded"))


def _is_inherited(state: Transcript, record: Json) -> bool:
    """Whether a record is part of the copy of its parent's history with which a fork starts."""
    if (length := state.marks.get("seed")) is None:
        return False
    seq = number(record.get("seq"))
    if length != "0" and seq is not None:
        return seq < int(length)
    if state.started and (at := moment(record.get("time"))):
        return at < state.started
    if record.get("type") == "session/end-seed":
        del state.marks["seed"]
    return True
