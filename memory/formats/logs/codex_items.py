"""The tool calls in Codex's `item_completed` events. In code mode, nothing else says what a script called."""

from typing import NamedTuple

from harkback.memory.formats.json_values import Json, block_text, mapping, string
from harkback.memory.formats.logs.tool_calls import command_text
from harkback.memory.formats.logs.tool_results import has_failed


class Finished(NamedTuple):
    """A call under the name, and with the arguments, that it has outside code mode."""

    tool: str
    args: object
    result: object
    failed: bool


def finished(item: Json) -> Finished | None:
    """None for an item that is no tool call."""
    failed = item.get("status") in ("failed", "declined") or has_failed({"exit_code": item.get("exit_code")})
    streams = {"stdout": string(item.get("stdout")), "stderr": string(item.get("stderr"))}
    match item.get("type"):
        case "CommandExecution":
            # As `stdout`, nothing that the command printed is taken for the host's word that it failed.
            result = {"stdout": output} if (output := string(item.get("aggregated_output"))) else streams
            return Finished("exec_command", {"cmd": command_text(item.get("command"))}, result, failed)
        case "McpToolCall":
            tool, given = f"mcp__{string(item.get('server'))}__{string(item.get('tool'))}", mapping(item.get("result"))
            output = block_text(given.get("content")) or string(mapping(item.get("error")).get("message"))
            return Finished(tool, item.get("arguments"), output, failed or given.get("isError") is True)
        case "FileChange":
            return Finished("apply_patch", _patch(mapping(item.get("changes"))), streams, failed)
    return None


def _patch(changes: Json) -> str:
    lines = ["*** Begin Patch"]
    for path, change in ((path, mapping(change)) for path, change in changes.items()):
        lines.append(f"*** {string(change.get('type')).capitalize()} File: {path}")
        if change.get("type") == "add":
            lines += [f"+{line}" for line in string(change.get("content")).splitlines()]
        lines += string(change.get("unified_diff")).splitlines()
    return "\n".join([*lines, "*** End Patch"])
