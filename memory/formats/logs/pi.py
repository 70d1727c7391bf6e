"""The entries of a pi session, which form a tree."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import PureWindowsPath

from harkback.memory.formats.drafts import digest
from harkback.memory.formats.items import Conversation
from harkback.memory.formats.json_values import Json, block_text, mapping, mappings, moment, name, string
from harkback.memory.formats.logs.state import Transcript, hold
from harkback.memory.formats.logs.tool_calls import tool_ref


def recognises(record: Json) -> bool:
    return record.get("type") == "session" and {"id", "cwd", "timestamp"} <= record.keys()


def feed(state: Transcript, record: Json) -> Iterator[Conversation]:
    kind, at = record.get("type"), moment(record.get("timestamp"))
    if recognises(record):
        state.session, state.project, state.started = name(record["id"]), name(record["cwd"]), at
        # A fork names its parent's file, TIME_ID.jsonl.
        state.copied_from = name(PureWindowsPath(string(record.get("parentSession"))).stem.partition("_")[2])
        return
    if at and state.started and at > state.started:
        state.copied_from = None
    if kind == "compaction":
        state.compacted = True
    # An entry in the place of a prompt starts another branch.
    if kind in ("message", "branch_summary") and "parentId" in record:
        yield from state.rewind(string(record["parentId"]))
    if kind == "message":
        yield from _message(state, record, at)


def _message(state: Transcript, record: Json, at: datetime | None) -> Iterator[Conversation]:
    message = mapping(record.get("message"))
    role, text = message.get("role"), block_text(message.get("content"))
    ref = name(record.get("id")) or digest(role, at, text)
    if role == "user":
        hold(state.prompts, string(record.get("parentId")), ref)
        yield from state.prompt(text, ref, at)
    elif role == "assistant":
        for block in mappings(message.get("content")):
            if block.get("type") == "toolCall":
                state.call(string(block.get("id")), string(block.get("name")), block.get("arguments"))
        yield from state.reply(text, ref, at)
    elif role == "toolResult":
        call_id = string(message.get("toolCallId"))
        yield from state.result(call_id, text, tool_ref(call_id), at, failed=message.get("isError") is True)
    # What the user runs with `!!` is kept from the model, and so from memory.
    elif role == "bashExecution" and not message.get("excludeFromContext"):
        state.call(ref, "bash", {"command": message.get("command")})
        yield from state.result(ref, {key: message.get(key) for key in ("output", "exitCode")}, ref, at)
