"""The lines of a Codex rollout."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from harkback.memory.formats.drafts import digest
from harkback.memory.formats.items import Conversation
from harkback.memory.formats.json_values import Json, block_text, mapping, moment, name, number, string
from harkback.memory.formats.logs import codex_items
from harkback.memory.formats.logs.boilerplate import tagged
from harkback.memory.formats.logs.state import Transcript, hold
from harkback.memory.formats.logs.tool_calls import tool_ref

_ROLES = {"user_message": "user", "UserMessage": "user", "agent_message": "assistant", "AgentMessage": "assistant"}
_SCRIPT = "exec"
_SCRIPT_WAIT = "wait"
"""It gives the rest of a slow script's output."""
_PAUSE = timedelta(seconds=2)


def recognises(record: Json) -> bool:
    return (record.get("type") == "session_meta" and "payload" in record) or _is_bare_header(record)


def _is_bare_header(record: Json) -> bool:
    """The first releases wrote the header and the model's items with no envelope, and no events."""
    return {"id", "timestamp", "instructions"} <= record.keys() <= {"id", "timestamp", "instructions", "git"}


def feed(state: Transcript, record: Json) -> Iterator[Conversation]:
    kind, payload, at = record.get("type"), mapping(record.get("payload")), moment(record.get("timestamp"))
    if state.copied_from and at:
        _follow_copy(state, at)
    if recognises(record):
        # A fork repeats its parent's header after its own.
        if state.session is None:
            _begin(state, payload or record)
    elif kind == "turn_context":
        state.project = state.project or name(payload.get("cwd"))
    elif kind == "event_msg":
        yield from _event(state, payload, at)
    elif kind == "response_item":
        yield from _tool(state, payload, at)
    elif kind == "message":
        yield from _bare_message(state, record)
    elif not payload:
        yield from _tool(state, record, at)


def _begin(state: Transcript, header: Json) -> None:
    subagent = mapping(header.get("source")).get("subagent")
    spawn = mapping(mapping(subagent).get("thread_spawn"))
    state.session = name(header.get("id"))
    state.project = name(header.get("cwd"))
    # The state is saved, and a URL may hold a password.
    state.remote_url = re.sub(r"(?<=//)[^/]*@", "", string(mapping(header.get("git")).get("repository_url"))) or None
    state.delegated = subagent is not None
    if state.delegated:
        state.parent = name(spawn.get("parent_thread_id") or header.get("parent_thread_id"))
    state.started = moment(header.get("timestamp"))
    state.branch = name(mapping(header.get("git")).get("branch"))
    # A newer fork points into its parent's log, and copies nothing.
    state.copied_from = None if header.get("history_base") else name(header.get("forked_from_id"))


def _follow_copy(state: Transcript, at: datetime) -> None:
    """A fork writes its parent's history in one go, so the first pause ends that."""
    if at - (moment(state.marks.get("copied")) or at) > _PAUSE:
        state.copied_from = None
    state.marks["copied"] = at.isoformat()


def _event(state: Transcript, event: Json, at: datetime | None) -> Iterator[Conversation]:
    item = mapping(event.get("item")) if event.get("type") == "item_completed" else event
    form = string(item.get("type"))
    if role := _ROLES.get(form):
        yield from _message(state, item, role, at)
    elif form == "thread_rolled_back" and (count := int(number(item.get("num_turns")) or 0)) > 0:
        for first in list(state.prompts)[-count:][:1]:
            yield from state.rewind(first)
    elif call := codex_items.finished(item):
        call_id = string(item.get("id"))
        if call_id not in state.calls:
            # A script made this call. What the script printed only repeats its calls' results, Harkback's among them.
            state.calls = {key: waiting for key, waiting in state.calls.items() if waiting.tool != _SCRIPT}
            state.call(call_id, call.tool, call.args)
        yield from state.result(call_id, call.result, tool_ref(call_id), at, failed=call.failed)


def _message(state: Transcript, item: Json, role: str, at: datetime | None) -> Iterator[Conversation]:
    form = string(item.get("type"))
    text = string(item.get("message")) or block_text(item.get("content")) or string(item.get("text"))
    # A log may give one message in both the older and the newer form.
    said = digest(role, text)
    if state.marks.get("said") == said and state.marks.get("form") != form:
        del state.marks["said"]
        return
    state.marks.update(said=said, form=form)
    ref = digest(role, at, text)
    if role == "user":
        hold(state.prompts, ref, ref)
    yield from (state.prompt if role == "user" else state.reply)(text, ref, at)


def _bare_message(state: Transcript, item: Json) -> Iterator[Conversation]:
    role, text = item.get("role"), block_text(item.get("content"))
    if role == "user" and text.startswith("<environment_context>"):
        state.project = state.project or name(tagged(text, "cwd"))
    # With neither ids nor times, a message is known by all that came before it.
    ref = state.marks["before"] = digest(state.marks.get("before"), string(role), text)
    if role in ("user", "assistant"):
        yield from (state.prompt if role == "user" else state.reply)(text, ref, None)


def _tool(state: Transcript, item: Json, at: datetime | None) -> Iterator[Conversation]:
    kind, call_id = item.get("type"), string(item.get("call_id"))
    if kind in ("function_call", "custom_tool_call"):
        tool, server = string(item.get("name")), string(item.get("namespace"))
        if server.startswith("mcp__"):
            tool = f"{server.rstrip('_')}__{tool}"
        if tool != _SCRIPT_WAIT:
            state.call(call_id, tool, item.get("arguments", item.get("input")))
    elif kind == "local_shell_call":
        state.call(call_id, "shell", item.get("action"))
    elif kind in ("function_call_output", "custom_tool_call_output"):
        yield from state.result(call_id, item.get("output"), tool_ref(call_id), at)
