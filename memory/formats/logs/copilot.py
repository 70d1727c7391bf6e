"""The events of a GitHub Copilot CLI session, among which are those of its subagents."""

import re
from collections.abc import Iterator

from harkback.memory.formats.drafts import digest
from harkback.memory.formats.items import Conversation
from harkback.memory.formats.json_values import Json, mapping, moment, name, string
from harkback.memory.formats.logs.state import Transcript
from harkback.memory.formats.logs.tool_calls import tool_ref

_GUIDANCE = re.compile(r'\n\nTool "[^"\n]+" \w+\. Additional guidance from ')
_EXIT = re.compile(r"\n?<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,10})>\s*\Z")


def recognises(record: Json) -> bool:
    return record.get("type") == "session.start" and "sessionId" in mapping(record.get("data"))


def feed(state: Transcript, record: Json) -> Iterator[Conversation]:
    kind, data, at = record.get("type"), mapping(record.get("data")), moment(record.get("timestamp"))
    if recognises(record) and (session := name(data["sessionId"])):
        context = mapping(data.get("context"))
        state.marks["session"] = session
        state.project, state.branch = name(context.get("cwd")), name(context.get("branch"))
    main, agent = state.marks.get("session"), name(record.get("agentId"))
    state.session, state.parent, state.delegated = agent or main, main if agent else None, bool(agent)
    text, call_id = string(data.get("content")), string(data.get("toolCallId"))
    ref = name(record.get("id")) or digest(kind, at, text)
    if kind == "user.message":
        typed = data.get("source") in (None, "user") and not data.get("isAutopilotContinuation")
        yield from state.prompt(text, ref, at, typed=typed)
    elif kind == "assistant.message":
        yield from state.reply(text, ref, at)
    elif kind == "tool.execution_start":
        state.call(call_id, string(data.get("toolName")), data.get("arguments"))
    elif kind == "tool.execution_complete":
        output = mapping(data.get("result")).get("content") or mapping(data.get("error")).get("message")
        yield from state.result(call_id, result(output), tool_ref(call_id), at, failed=data.get("success") is False)
    elif kind == "session.compaction_complete" and not agent and data.get("success") is not False:
        state.compacted = True


def result(content: object) -> Json:
    """A tool's output and exit code. To the host, a command that ran at all is a success."""
    output = _GUIDANCE.split(string(content), maxsplit=1)[0]
    if ending := _EXIT.search(output, max(len(output) - 200, 0)):
        return {"output": output[: ending.start()], "exit_code": int(ending[1])}
    return {"output": output}
