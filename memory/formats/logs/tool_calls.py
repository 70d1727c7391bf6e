"""A tool call and its result as one bounded turn."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any

from harkback.core.requests.types import parse
from harkback.core.requests.write import TurnDraft
from harkback.memory.formats.files import loads
from harkback.memory.formats.json_values import Json, mapping, mappings, number, string
from harkback.memory.formats.logs.boilerplate import output_text
from harkback.memory.formats.logs.dialogs import is_dialog
from harkback.memory.formats.logs.tool_results import has_failed, result_text
from harkback.memory.safety.private_spans import without_private
from harkback.memory.safety.secrets.redact import redact, redact_json, take_secrets

OUTPUT_CHARS = 2_000
ARGS_CHARS = 2_000
SUMMARY_CHARS = 200
DIALOG_CHARS = 1_000_000
"""What the user answers is their own word, so it is kept whole, as a prompt is."""
OWN_TOOLS = frozenset({
    "memory_search", "conversation_search", "memory_get", "memory_remember", "memory_correct", "memory_forget",
    "skill_manage",
})  # fmt: skip
BOOKKEEPING = frozenset({
    "TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskGet", "TaskList", "ToolSearch",
    "todo_write", "get_goal", "update_goal", "update_plan", "tool_search", "todowrite", "todoread", "write_todos",
    "update_topic", "update_todo", "report_intent",
})  # fmt: skip

_SUBJECT_KEYS = ("command", "cmd", "pattern", "query", "url", "file_path", "notebook_path", "path")
_FALLBACK_KEYS = ("description", "skill", "name", "input", "plan", "text", "message", "prompt")
_SERVER_PREFIX = re.compile(r".*__|(?:mcp_)?harkback[-_]|MCP:")
_OWN_COMMAND = re.compile(r"(?:^|[;&|]\s*)(?:\S*/)?harkback(?:\.exe)? [a-z]")
_SCRIPT_TOOLS = ("exec", "run_code", "codemode")
_OWN_COMMAND_IN_CODE = re.compile(r"""["'`;&|/]\s?harkback(?:\.exe)? [a-z]""")
_TOOL_IN_CODE = re.compile(r"\btools\.(\w+)")
_LINE_NUMBER = re.compile(r"^ {0,6}\d{1,7}\t", re.MULTILINE)
PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|[\x00-\x08\x0e-\x1f]")
_MOST_ITEMS = 20
_MOST_DEPTH = 5


@dataclass(frozen=True, slots=True)
class Call:
    """A call in the redacted and bounded form in which it waits for its result."""

    tool: str
    summary: str
    args: Json


def tool_ref(call_id: str) -> str:
    """The `ref` of a Claude Code or Codex tool turn, from the `tool_use_id` that a hook is given."""
    return f"tool:{call_id}"


def is_own_tool(tool: str) -> bool:
    return tool[prefix.end() if (prefix := _SERVER_PREFIX.match(tool)) else 0 :] in OWN_TOOLS


def is_own_call(tool: str, args: object) -> bool:
    """Whether a call asks Harkback, whose answer would bring back a memory after it is forgotten."""
    if is_own_tool(tool):
        return True
    if tool in _SCRIPT_TOOLS:
        values = mapping(args)
        code = string(values.get("input") or values.get("code"))
        if _OWN_COMMAND_IN_CODE.search(code) or any(map(is_own_tool, _TOOL_IN_CODE.findall(code))):
            return True
    return bool(_OWN_COMMAND.search(_subject(mapping(args))[:ARGS_CHARS]))


def tool_turn(
    tool: str,
    args: object,
    result: object,
    *,
    failed: bool = False,
    ref: str | None = None,
    at: datetime | None = None,
) -> TurnDraft | None:
    """Build the turn of a finished call, or None for a call that is not kept.

    `args` may be an object or its JSON. `failed` is the host's own flag; the result is examined as well.
    """
    call = kept_call(tool, args)
    return None if call is None else finished_call(call, result, failed=failed, ref=ref, at=at)


def parsed(args: object) -> object:
    """Some hosts give a call's arguments as JSON."""
    if isinstance(args, str):
        with suppress(ValueError):
            return mapping(loads(args)) or args
    return args


def named(args: object) -> Json:
    """Arguments that are no object, such as a bare patch, are called `input`."""
    return args if isinstance(args, dict) else {"input": args} if args else {}


def kept_call(tool: str, args: object) -> Call | None:
    """None for Harkback's own tools and for the host's bookkeeping."""
    if is_own_tool(tool) or tool in BOOKKEEPING:
        return None
    values = redact_json(_pruned(named(parsed(args))))
    if is_own_call(tool, values):
        return None
    subject = _subject(values)
    tool = string(tool).strip()[:SUMMARY_CHARS] or "tool"
    summary = " ".join((f"{tool}: {subject}" if subject else tool).split())
    summary = summary if len(summary) <= SUMMARY_CHARS else summary[: SUMMARY_CHARS - 1] + "…"
    return Call(tool, summary, _bounded(values, DIALOG_CHARS if is_dialog(tool) else ARGS_CHARS))


def finished_call(call: Call, result: object, *, failed: bool, ref: str | None, at: datetime | None) -> TurnDraft:
    """The turn of a `kept_call` whose result has come."""
    failed = failed or has_failed(result)
    loaded_skill = call.tool.lower() == "skill" and not failed
    output = "" if loaded_skill else _TERMINAL_CODES.sub("", result_text(result))
    if call.tool == "Read" and isinstance(result, str):
        output = _LINE_NUMBER.sub("", output)
    output, secrets = take_secrets(output_text(without_private(output)))
    output = _cut(output.strip("\n").rstrip(), DIALOG_CHARS if is_dialog(call.tool) else OUTPUT_CHARS)
    values = {"role": "tool", "speaker": call.tool, "text": f"{call.summary}\n{output}".rstrip()}
    turn = parse(TurnDraft, values | {"ref": ref, "at": at, "details": {"args": call.args, "failed": failed}})
    turn.taken.extend(secrets)
    return turn


def _subject(args: Json) -> str:
    parts = [text for key in _SUBJECT_KEYS if (text := command_text(args.get(key)))]
    parts = parts or [text for key in _FALLBACK_KEYS if (text := string(args.get(key)))][:1]
    parts = parts or [string(each.get("question")) for each in mappings(args.get("questions"))]
    subject = " ".join(parts) or (json.dumps(args, ensure_ascii=False) if args else "")
    if "*** Begin Patch" in subject and (files := PATCHED_FILE.findall(subject)):
        return "patch " + ", ".join(files)
    return subject


def command_text(value: object) -> str:
    if not isinstance(value, list):
        return string(value)
    words = [string(word) for word in value]
    through_shell = len(words) == 3 and words[1] in ("-lc", "-c", "-Command")
    return words[2] if through_shell else " ".join(words)


def _pruned(value: Any, depth: int = 0) -> Any:
    """A JSON value of bounded depth and width, without private spans. Its strings are still whole."""
    if isinstance(value, dict | list | tuple) and depth == _MOST_DEPTH:
        return "…"
    if isinstance(value, dict):
        return {string(key): _pruned(item, depth + 1) for key, item in islice(value.items(), _MOST_ITEMS)}
    if isinstance(value, list | tuple):
        items = [_pruned(item, depth + 1) for item in value[:_MOST_ITEMS]]
        if all(isinstance(item, str) for item in items):
            # Apart, `--password` and its value do not look like a secret.
            joined = " ".join(items)
            if len(items) > 1 and (clean := redact(joined)) != " ".join(map(redact, items)):
                return clean
        return items
    return without_private(string(value)) if isinstance(value, str) else number(value)


def _bounded(value: Any, chars: int) -> Any:
    """Share `chars` among the parts of a value, so that short parts stay whole."""
    if not isinstance(value, dict | list):
        return _cut(value, chars) if isinstance(value, str) else value
    parts: dict[Any, Any] = dict(enumerate(value)) if isinstance(value, list) else value
    if chars < 10 * len(parts) and len(str(value)) > chars:
        return "…"
    kept: dict[Any, Any] = {}
    for key in sorted(parts, key=lambda key: len(str(parts[key]))):
        kept[key] = _bounded(parts[key], chars // (len(parts) - len(kept)))
        chars -= len(str(kept[key])) + len(str(key)[:60])
    return [kept[key] for key in parts] if isinstance(value, list) else {key[:60]: kept[key] for key in parts}


def _cut(text: str, chars: int) -> str:
    """Keep the head and the tail, where commands say what they do and how they ended."""
    half = max(chars // 2, 10)
    return text if len(text) <= 2 * half + 5 else f"{text[:half]}\n[…]\n{text[-half:]}"
