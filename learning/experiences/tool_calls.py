"""A tool call in the one form that is learned from, whether it is seen live or read from a captured turn."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from harkback.core.records import Record
from harkback.learning.experiences import error_lines, shell
from harkback.memory.formats.logs import tool_calls
from harkback.memory.safety.private_spans import without_private

Effect = Literal["run", "edit", "look"]

_SNIPPET_CHARS = 70
_WINDOW_CHARS = 3_000
_SHELL_TOOL = re.compile(r"(?i)bash|shell|pwsh|terminal|exec|command|^(?:sh|zsh|cmd|run)$")
_EDIT_TOOL = re.compile(r"(?i)edit|write|patch|replace|create_file|^create$")
_PERMISSIONS = ("with_escalated_permissions", "sandbox_permissions", "dangerouslyDisableSandbox")


@dataclass(frozen=True, slots=True)
class Step:
    """All of its text is redacted and bounded."""

    tool: str
    effect: Effect
    command: str = ""
    call: str = ""
    """For a tool that runs no command, a key that the same call shares."""
    files: tuple[str, ...] = ()
    """The names of the files that it edited."""
    creates: bool = False
    """It wrote them whole."""
    change: str = ""
    """What a small edit did."""
    permission: str = ""
    """The argument by which it asked to leave the sandbox."""
    purpose: str = ""
    """The agent's own description."""
    failed: bool = False
    refused: bool = False
    error: str = ""
    turn: str | None = None

    @property
    def shown(self) -> str:
        return shell.short(self.command) or self.tool

    @property
    def signature(self) -> str:
        """Equal for the same error. One that says little is the same only from the same program."""
        goal = shell.main(self.command)
        program = "" if error_lines.is_telling(self.error) else goal.program if goal else self.tool
        return key(program, self.error.casefold())


def key(*texts: str) -> str:
    return hashlib.blake2b("\n".join(texts).encode(errors="replace"), digest_size=8).hexdigest()


def from_turn(turn: Record) -> Step:
    args = tool_calls.named(turn.details.get("args"))
    # A turn that came from a host starts with a line that sums up the call.
    summed = turn.text.startswith(f"{turn.speaker}:") or turn.text.partition("\n")[0] == turn.speaker
    output = turn.text.partition("\n")[2] if summed else turn.text
    return _step(turn.speaker or "tool", args, output, bool(turn.details.get("failed")), turn.id)


def from_call(call: tool_calls.Call, output: str, *, failed: bool) -> Step:
    """The step that the call's captured turn would give. Output is read only where it may hold an error."""
    if not (failed or any(part.unchecked for part in shell.actions(_command(call.tool, call.args)))):
        return _step(call.tool, call.args, "", False, None)
    output = without_private(output)
    step = _read(call, ends(output), failed)
    if step.failed and not (step.error or step.refused) and (place := error_lines.first_sign(output)) is not None:
        # The turn keeps only the ends of the output, and so has no error that this one could be counted beside.
        start = output.rfind("\n", 0, place) + 1
        return _read(call, output[start : start + 2 * _WINDOW_CHARS], failed=True)
    return step


def ends(text: str, chars: int = _WINDOW_CHARS) -> str:
    return text if len(text) <= 2 * chars else f"{text[:chars]}\n{text[-chars:]}"


def _read(call: tool_calls.Call, output: str, failed: bool) -> Step:
    turn = tool_calls.finished_call(call, output, failed=failed, ref=None, at=None)
    return _step(call.tool, call.args, turn.text.partition("\n")[2], failed, None)


def _step(tool: str, args: Mapping[str, Any], output: str, failed: bool, turn: str | None) -> Step:
    command = _command(tool, args)
    files, change = _edit(tool, args, command)
    actions = () if files else shell.actions(command)
    failed = failed or (any(part.unchecked for part in actions) and error_lines.shows_failure(output))
    refused = failed and error_lines.is_refusal(output)
    return Step(
        tool=tool,
        effect="edit" if files else "run" if actions else "look",
        command="" if files else command,
        call="" if command or files else key(tool, json.dumps(args, sort_keys=True)),
        files=files,
        creates=bool(files) and ("content" in args or "file_text" in args or "*** Add File" in str(args)),
        change=change,
        permission=next((f"{name}={args[name]}"[:60] for name in _PERMISSIONS if args.get(name)), ""),
        purpose=shell.clip(_text(args, "description"), 100),
        failed=failed,
        refused=refused,
        error=error_lines.error_line(output) if failed and not refused else "",
        turn=turn,
    )


def _command(tool: str, args: Mapping[str, Any]) -> str:
    if _EDIT_TOOL.search(tool):
        return ""
    named = args.get("command") or args.get("cmd")
    return tool_calls.command_text(named or (args.get("input") if _SHELL_TOOL.search(tool) else "") or "")


def _edit(tool: str, args: Mapping[str, Any], command: str) -> tuple[tuple[str, ...], str]:
    """The files that a call edits, and the change if it is short enough to quote."""
    patch = command or _text(args, "input", "patch", "command")
    if paths := tool_calls.PATCHED_FILE.findall(patch):
        old, new = ("\n".join(line[1:] for line in patch.splitlines() if line[:1] == sign) for sign in "-+")
    elif _EDIT_TOOL.search(tool) and args.get("command") != "view":
        paths = [_text(args, "file_path", "path", "notebook_path", "file", "filename")]
        old = _text(args, "old_string", "old_str", "old")
        new = _text(args, "new_string", "new_str", "new", "content", "file_text")
    else:
        return (), ""
    names = (re.split(r"[/\\]", path.strip())[-1][:80] for path in paths[:10] if path)
    return tuple(dict.fromkeys(names)), _difference(old, new)


def _difference(old: str, new: str) -> str:
    before, after = ([line.strip() for line in text.splitlines() if line.strip()] for text in (old, new))
    gone, added = (" ".join(line for line in a if line not in b) for a, b in ((before, after), (after, before)))
    if max(len(gone), len(added)) > _SNIPPET_CHARS:
        return ""
    return f"`{gone}` → `{added}`" if gone and added else f"+ `{added}`" if added else f"- `{gone}`" if gone else ""


def _text(args: Mapping[str, Any], *names: str) -> str:
    return next((value for name in names if isinstance(value := args.get(name), str)), "")
