"""The lines of a Claude Code transcript."""

from collections.abc import Iterator
from datetime import datetime

from harkback.memory.formats.drafts import digest
from harkback.memory.formats.items import Conversation
from harkback.memory.formats.json_values import Json, block_text, mapping, mappings, moment, name, string
from harkback.memory.formats.logs.boilerplate import prompt_text, tagged
from harkback.memory.formats.logs.state import Transcript, hold
from harkback.memory.formats.logs.tool_calls import tool_ref

_HOUSEKEEPING_AGENTS = ("acompact", "aprompt_suggestion")
_HIDDEN_FLAGS = ("isMeta", "isCompactSummary", "isApiErrorMessage", "isVisibleInTranscriptOnly")
_REFUSALS = ("The user doesn't want to proceed with this tool use", "The user doesn't want to take this action")
_REFUSAL_REASONS = ("reason for the rejection:", "the user said:")
_SHORTEST_REQUEST_BYTES = 20


def subagent_session(session: str, agent_id: str) -> str:
    """The session of a subagent, from the `session_id` and `agent_id` that a hook is given."""
    return f"{session}/{agent_id}"


def recognises(record: Json) -> bool:
    kind = record.get("type")
    return (
        (kind is not None and "sessionId" in record and "parentUuid" in record)
        or (kind in ("user", "assistant") and "sessionId" in record and "message" in record)
        or (kind in ("queue-operation", "permission-mode", "last-prompt") and "sessionId" in record)
        or (kind == "summary" and "leafUuid" in record)
        or kind == "file-history-snapshot"
    )


def feed(state: Transcript, record: Json) -> Iterator[Conversation]:
    if not _enter(state, record) or any(record.get(flag) for flag in _HIDDEN_FLAGS):
        return
    kind, message, at = record.get("type"), mapping(record.get("message")), moment(record.get("timestamp"))
    text = block_text(message.get("content"))
    ref = name(record.get("uuid")) or digest(kind, at, text)
    blocks = mappings(message.get("content"))
    if kind == "assistant" and message.get("model") != "<synthetic>":
        for block in blocks:
            if block.get("type") == "tool_use":
                state.call(string(block.get("id")), string(block.get("name")), block.get("input"))
        yield from state.reply(text, ref, at)
    elif kind == "user":
        for block in blocks:
            if block.get("type") == "tool_result":
                yield from _result(state, block, at)
        if _is_rewindable(state, record, text):
            # Nothing marks a rewind, but the next prompt follows the same line as the one that was taken back.
            after = f"{state.session} {string(record.get('parentUuid'))}"
            if state.prompts.get(after) != ref and "linked" in state.marks:
                yield from state.rewind(after)
            hold(state.prompts, after, ref)
        yield from _prompt(state, text, ref, at, typed=_is_typed(record))
    elif kind == "attachment":
        # What the user types while the agent works reaches it, and the log, in this form only.
        queued = mapping(record.get("attachment"))
        if queued.get("type") == "queued_command" and queued.get("commandMode", "prompt") == "prompt":
            yield from state.prompt(block_text(queued.get("prompt")), ref, at, typed=_is_typed(queued))


def _is_rewindable(state: Transcript, record: Json, text: str) -> bool:
    """Whether a line is a prompt that the user typed. Local commands often share the line that they follow."""
    return not state.delegated and _is_typed(record) and not text.startswith("<bash-") and bool(prompt_text(text))


def _is_typed(record: Json) -> bool:
    return not record.get("isMeta") and mapping(record.get("origin")).get("kind", "human") == "human"


def _enter(state: Transcript, record: Json) -> bool:
    """Point the state at the record's session, and say whether that session is worth keeping."""
    if not (session := name(record.get("sessionId"))):
        return False
    # Later lines follow the shell's `cd`, and a session belongs where it started.
    state.project = state.project or name(record.get("cwd"))
    state.delegated = record.get("isSidechain") is True
    if branch := name(record.get("gitBranch")):
        state.branch = None if branch == "HEAD" else branch
    if not state.delegated:
        if record.get("parentUuid"):
            state.marks["linked"] = ""
        state.session, state.parent = session, None
        return True
    agent = name(record.get("agentId"))
    if not agent:
        # Old versions mix subagents into the main file, and only the chain of parents tells them apart.
        uuid = string(record.get("uuid"))
        agent = state.marks.get(string(record.get("parentUuid")), uuid[:8])
        hold(state.marks, uuid, agent)
    state.session, state.parent = subagent_session(session, agent), session
    if not record.get("parentUuid") and (
        record.get("type") == "assistant" or block_text(mapping(record.get("message")).get("content")) == "Warmup"
    ):
        # The host primes its prompt cache with these, and some versions log only the answer.
        hold(state.marks, f"warmup:{agent}", "")
    return f"warmup:{agent}" not in state.marks and not agent.startswith(_HOUSEKEEPING_AGENTS)


def _prompt(state: Transcript, text: str, ref: str, at: datetime | None, *, typed: bool) -> Iterator[Conversation]:
    if text.startswith("<bash-input>"):
        state.call("!", "Bash", {"command": tagged(text, "bash-input")})
    elif text.startswith(("<bash-stdout>", "<bash-stderr>")):
        yield from state.result("!", f"{tagged(text, 'bash-stdout')}\n{tagged(text, 'bash-stderr')}", ref, at)
    elif text.startswith(("<command-name>", "<command-message>")):
        # `/review check the retry logic` holds a request, and `/model opus` does not.
        if len((request := tagged(text, "command-args")).encode()) >= _SHORTEST_REQUEST_BYTES:
            yield from state.prompt(f"{tagged(text, 'command-name')} {request}", ref, at, typed=typed)
    else:
        yield from state.prompt(text, ref, at, typed=typed)


def _result(state: Transcript, block: Json, at: datetime | None) -> Iterator[Conversation]:
    call_id, output = string(block.get("tool_use_id")), block_text(block.get("content"))
    failed = block.get("is_error") is True
    call = state.calls.get(call_id)
    if failed and output.startswith("[Request interrupted"):
        output = "Interrupted by the user."
    # An MCP server chooses its own error text, so it could pose as the user here.
    if not (failed and call and output.startswith(_REFUSALS) and not call.tool.startswith("mcp__")):
        yield from state.result(call_id, output, tool_ref(call_id), at, failed=failed)
        return
    yield from state.result(call_id, "Refused by the user.", tool_ref(call_id), at, failed=True)
    reason = next((output.partition(mark)[2] for mark in _REFUSAL_REASONS if mark in output), "")
    yield from state.prompt(reason.partition("\n\nNote: The user's next message")[0], f"refusal:{call_id}", at)
