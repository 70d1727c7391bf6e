"""Follows each error of a session until it is overcome, and tells what overcame it.

Two errors are the same when the line that names the cause is the same without its folders, line numbers, times and ids.
Module names, error codes, ports and the name of a missing file still count. A line that says little, such as
`Error: failed`, matches only for the same program. Of an output with several errors, one line stands for all. A
captured call keeps only the ends of its output, so an error between them is found only live.

The agent is given that line with the commands or edits that followed. An edit is quoted if it is a line or two, and
otherwise only its file is named. The newest fix replaces an older one. These are not fixes:

- looking around (`ls`, `cat`, `grep`, `git status`), or a retry that just passes;
- a smaller task, or a way round the check (`-k`, `--no-verify`, `|| true`, `# type: ignore`);
- what was tried before the same error came again;
- mending a script that the agent had just written;
- more than four changes, or a pass more than 30 steps later.

Between calls, Harkback keeps hashes of the last steps and each open error's redacted line, command and changes. `purge`
removes them with their session or project. Where capture is off it keeps only the hashes and learns nothing, but still
gives known fixes and resets. `failures` counts among the latest 5,000 failed calls.
"""

import re
from dataclasses import dataclass, field

from rapidfuzz import fuzz

from harkback.learning.experiences import command_kinds, error_lines, shell
from harkback.learning.experiences.tool_calls import Step, key

_MOST_OPEN = 5
_PATIENCE_STEPS = 30
_VARIANT_STEPS = 5
_MOST_CREATED = 20
_MOST_CHANGES = 4
"""After more than these, nobody can say which of them helped."""
_EVASION = re.compile(
    r"--no-verify|--force\b(?!-)|push .*-f\b|--deselect|--ignore\b|--skip|-DskipTests|--dry-run|--collect-only| -k "
    r"|--insecure|--passWithNoTests|--exit-zero"
)
_SCRIPT = re.compile(r"[\w-]+\.(?:py|[cm]?js|ts|sh|rb)\b")
_QUOTING = re.compile(r"""["'\\]""")
_OF_QUOTING = re.compile(r"(?i)syntax|unexpected|no matches|pattern|no such|not found|unterminated|argument|语法")
_SILENCING = re.compile(r"continue-on-error|type: ignore|noqa|\.skip\b|xfail|@ts-(?:ignore|nocheck)|eslint-disable")
_RELATIVES = [
    {"npm", "pnpm", "yarn", "bun"}, {"pip", "pip3", "uv", "poetry", "conda"}, {"python", "python3", "py"},
    {"docker", "podman", "docker-compose"}, {"mvn", "mvnw"}, {"gradle", "gradlew"}, {"make", "gmake"},
]  # fmt: skip


@dataclass(slots=True)
class Trouble:
    """An error that is not yet overcome or, once `advance` has returned it, one that is."""

    signature: str
    error: str
    tool: str
    command: str
    call: str
    permission: str
    script: str
    """The file that was run, if the agent had just written it."""
    turns: list[str]
    changes: list[str] = field(default_factory=list)
    """The commands, in backticks, and the edited files since it was last seen."""
    instead: str = ""
    """The form of the command that worked, if that differs."""
    age: int = 0
    passed: bool = False
    """The command has got past it, to another error."""


@dataclass(slots=True)
class Trail:
    """What is remembered of a session's steps."""

    troubles: list[Trouble] = field(default_factory=list)
    created: list[str] = field(default_factory=list)
    """Keys of the names of the files that the agent wrote whole."""


def advance(trail: Trail, step: Step) -> list[Trouble]:
    """Take one more step into a session's trail. Return the troubles that it overcame."""
    for trouble in trail.troubles:
        trouble.age += 1
    troubles = trail.troubles = [trouble for trouble in trail.troubles if trouble.age <= _PATIENCE_STEPS]
    if step.failed:
        if step.error and step.effect != "edit":
            _open(trail, step)
        return []
    if step.creates:
        trail.created = [*trail.created, *map(key, step.files)][-_MOST_CREATED:]
    overcome = []
    for trouble in list(troubles):
        if not _settles(trouble, step):
            _note(trouble, step)
            continue
        troubles.remove(trouble)
        trouble.turns += filter(None, [step.turn])
        if _teaches(trouble):
            overcome.append(trouble)
    return overcome


def _teaches(trouble: Trouble) -> bool:
    """That the agent mended a script of its own, or silenced a check, is no lesson about the project."""
    if any(_SILENCING.search(change.rpartition("→")[2]) for change in trouble.changes):
        return False
    if trouble.script and any(change[0] != "`" or trouble.script in change for change in trouble.changes):
        return False
    if trouble.script and trouble.script in trouble.error:
        return False
    return bool(trouble.changes or trouble.instead) and len(trouble.changes) <= _MOST_CHANGES


def is_variant(failed: str, worked: str) -> bool:
    """Is it another way to do the same thing, and not a smaller task or a way round a check?"""
    before, after = shell.main(failed), shell.main(worked)
    if not (before and after) or before.inline or (after.looks and not before.looks) or _evades(failed, worked):
        return False
    old, new = (_QUOTING.sub("", part.core).split() for part in (before, after))
    if not (old and new):
        return False
    if old[0] != new[0]:
        related = any({old[0], new[0]} <= family for family in _RELATIVES)
        return related and (old[1:] == new[1:] or fuzz.token_set_ratio(" ".join(old[1:]), " ".join(new[1:])) >= 90)
    old_operands, new_operands = ([word for word in words if word[0] != "-"] for words in (old, new))
    extended = len(new) > len(old) > 1 and new[: len(old)] == old and new[len(old)][0] == "-"
    return before.text != after.text and (old_operands == new_operands or extended)


def _unquoted(command: str) -> str:
    return _QUOTING.sub("", shell.short(command))


def _evades(failed: str, worked: str) -> bool:
    return bool(_EVASION.search(worked) and not _EVASION.search(failed)) or ("||" in worked and "||" not in failed)


def _open(trail: Trail, step: Step) -> None:
    troubles, signature = trail.troubles, step.signature
    # What was tried before the same error came again did not help.
    troubles[:] = [trouble for trouble in troubles if trouble.signature != signature]
    for trouble in list(troubles):
        if _repeats(trouble, step):
            trouble.passed = True
            if not trouble.changes:
                troubles.remove(trouble)
    # To look for a file that is not there is an answer, not a fault.
    if step.effect != "run" and error_lines.is_missing_file(step.error):
        return
    # A commit that fails without an error was stopped by someone, and nothing is broken.
    if error_lines.is_recognised(step.error) or "git commit" not in step.command:
        turns = [step.turn] if step.turn else []
        script = next((name for name in _SCRIPT.findall(step.shown) if key(name) in trail.created), "")
        troubles.append(
            Trouble(signature, step.error, step.tool, step.command, step.call, step.permission, script, turns)
        )
        del troubles[:-_MOST_OPEN]


def _repeats(trouble: Trouble, step: Step) -> bool:
    if (goal := shell.main(trouble.command)) is None:
        return step.call == trouble.call != ""
    wanted = command_kinds.quiet(goal.core)
    return any(command_kinds.quiet(part.core) == wanted for part in shell.parts(step.command))


def _settles(trouble: Trouble, step: Step) -> bool:
    """Does this success end the trouble? If so, the trouble is told how the command differed."""
    if _evades(trouble.command, step.command):
        return False
    if _repeats(trouble, step):
        if not trouble.passed:
            trouble.instead = _difference(trouble, step)
        return True
    if trouble.age > _VARIANT_STEPS or trouble.passed or not is_variant(trouble.command, step.command):
        return False
    if _unquoted(trouble.command) == _unquoted(step.command) and not _OF_QUOTING.search(trouble.error):
        return bool(trouble.changes)
    # When the code is at fault, a command that passes without a change has only checked something else.
    if not error_lines.is_of_code(trouble.error):
        trouble.instead = f"`{step.shown}`"
    return bool(trouble.changes or trouble.instead)


def _difference(trouble: Trouble, step: Step) -> str:
    """The command that was run again, if it came with something that the failed run lacked."""
    if step.permission and step.permission != trouble.permission:
        return f"`{step.shown}` ({step.permission})"
    if (goal := shell.main(trouble.command)) is None:
        return ""
    earlier = {command_kinds.quiet(part.text) for part in shell.parts(trouble.command)}
    added = []
    for part in shell.parts(step.command):
        is_goal = command_kinds.quiet(part.core) == command_kinds.quiet(goal.core)
        if command_kinds.quiet(part.text) not in earlier and (is_goal or part.prepares or _changes(part)):
            added.append(part)
        if is_goal:
            break
    if added and added[0].program == "cd" and added[0].text not in step.shown:
        return "" if trouble.changes else f"`{added[0].text} && {step.shown}`"
    return f"`{step.shown}`" if added else ""


def _changes(part: shell.Part) -> bool:
    if part.looks or part.inline or part.core.startswith("git add"):
        return False
    return "fix" in part.core or command_kinds.purpose(part) not in (*command_kinds.CHECKS, "commit", "push")


def _note(trouble: Trouble, step: Step) -> None:
    if trouble.passed or len(trouble.changes) > _MOST_CHANGES:
        return
    if step.effect == "edit":
        change = ", ".join(step.files).lstrip("`") or "…"
        if earlier := [other for other in trouble.changes if other.partition(" (")[0] == change]:
            trouble.changes[trouble.changes.index(earlier[0])] = change
            return
        change += f" ({step.change})" if step.change else ""
    elif any(_changes(part) and not _probes(trouble, part) for part in shell.actions(step.command)):
        change = f"`{step.shown}`"
    else:
        return
    if change not in trouble.changes:
        trouble.changes.append(change)
        trouble.turns += filter(None, [step.turn])


def _probes(trouble: Trouble, part: shell.Part) -> bool:
    """Running a script to see what it prints does not mend wrong code."""
    return (
        error_lines.is_of_code(trouble.error)
        and part.program in ("python", "python3", "node")
        and "." in part.core[-4:]
    )
