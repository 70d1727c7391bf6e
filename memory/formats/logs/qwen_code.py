"""The lines of a Qwen Code chat."""

from collections.abc import Iterator
from datetime import datetime

from harkback.memory.formats.drafts import digest
from harkback.memory.formats.items import Conversation
from harkback.memory.formats.json_values import Json, mapping, mappings, moment, name, string
from harkback.memory.formats.logs import gemini_parts
from harkback.memory.formats.logs.claude_code import subagent_session
from harkback.memory.formats.logs.state import Transcript, hold
from harkback.memory.formats.logs.tool_calls import tool_ref

_TYPED = (None, "mid_turn_user_message")


def recognises(record: Json) -> bool:
    """Its lines have the same frame as Claude Code's."""
    own = "provenance" in record or "systemPayload" in record or "parts" in mapping(record.get("message"))
    return own and "sessionId" in record and "parentUuid" in record


def feed(state: Transcript, record: Json) -> Iterator[Conversation]:
    if not (session := name(record.get("sessionId"))):
        return
    agent = name(record.get("agentId")) if record.get("isSidechain") else None
    state.session, state.parent = (subagent_session(session, agent), session) if agent else (session, None)
    state.delegated = bool(agent)
    state.project = state.project or name(record.get("cwd"))
    state.branch = name(record.get("gitBranch")) or state.branch
    state.copied_from = name(mapping(record.get("forkedFrom")).get("sessionId"))
    kind, parts = record.get("type"), mappings(mapping(record.get("message")).get("parts"))
    text, at, after = gemini_parts.text(parts), moment(record.get("timestamp")), string(record.get("parentUuid"))
    ref = name(record.get("uuid")) or digest(kind, at, text)
    if kind == "user":
        typed = record.get("subtype") in _TYPED and record.get("provenance", "real_user") == "real_user"
        shown = string(mapping(record.get("systemPayload")).get("displayText"))
        hold(state.prompts, after, ref)
        # The parts hold a slash command's whole template, which the user did not say.
        yield from state.prompt(shown if shown.startswith("/") else text, ref, at, typed=typed)
    elif kind == "assistant":
        for call in filter(None, (mapping(part.get("functionCall")) for part in parts)):
            state.call(string(call.get("id")), *called(string(call.get("name")), call.get("args")))
        yield from state.reply(text, ref, at)
    elif kind == "tool_result":
        yield from _results(state, parts, at)
    elif record.get("subtype") == "rewind":
        yield from state.rewind(after)


def called(tool: str, args: object) -> tuple[str, object]:
    """A tool that is not loaded is called through `tool_call`."""
    if tool == "tool_call" and (inner := name(mapping(args).get("name"))):
        return inner, mapping(args).get("arguments")
    return tool, args


def _results(state: Transcript, parts: list[Json], at: datetime | None) -> Iterator[Conversation]:
    for part in parts:
        call_id = string(mapping(part.get("functionResponse")).get("id"))
        if call := state.calls.get(call_id):
            yield from state.result(call_id, gemini_parts.response(call.tool, part), tool_ref(call_id), at)
