"""Follows each error of a session until it is overcome, and tells what overcame it."""

import re
from dataclasses import dataclass, field

from rapidfuzz import fuzz

from harkback.learning.traces import errors, shell
from harkback.learning.traces.steps import Step, short

_MOST_OPEN = 5
_PATIENCE_STEPS = 30
_MOST_CHANGES = 4
"""After more than these, nobody can say which of them helped."""
_VARIANT_STEPS = 5
_CHECKS = re.compile(
    r"git (?:add|commit|push)\b|(?:pytest|jest|vitest|mypy|pyright|tsc|ty|flake8|eslint|ruff check)\b(?!.*--fix)"
    r"|(?:npm|pnpm|yarn|bun|make|just|cargo|go) (?:run |--filter \S+ )?(?:test|lint|check|vet|type)(?!.*fix)"
)
_EVASION = re.compile(r"--no-verify|--force\b(?!-)|push .*-f\b|--deselect|--ignore\b|--skip|-DskipTests|--dry-run| -k ")
_RELATIVES = [
    {"npm", "pnpm", "yarn", "bun"}, {"pip", "pip3", "uv", "poetry", "conda"}, {"python", "python3", "py"},
    {"docker", "podman", "docker-compose"}, {"mvn", "mvnw"}, {"gradle", "gradlew"}, {"make", "gmake"},
]  # fmt: skip


@dataclass(slots=True)
class Trouble:
    """An error that is not yet overcome or, once `advance` has returned it, one that is."""

    signature: str
    error: str
    command: str
    permission: str = ""
    changes: list[str] = field(default_factory=list)
    """The commands and edits since it was last seen."""
    instead: str = ""
    """The form of the command that worked, if that differs."""
    turns: list[str] = field(default_factory=list)
    age: int = 0
    passed: bool = False
    """The command has got past it, to another error."""
    edits_only: bool = True


def advance(troubles: list[Trouble], step: Step) -> list[Trouble]:
    """Take one more step into a session's open troubles. Return those that it overcame."""
    for trouble in troubles:
        trouble.age += 1
    troubles[:] = [trouble for trouble in troubles if trouble.age <= _PATIENCE_STEPS]
    if step.failed:
        if step.error and step.command:
            _open(troubles, step)
        return []
    overcome = []
    for trouble in list(troubles):
        if not _settles(trouble, step):
            _note(trouble, step)
            continue
        troubles.remove(trouble)
        trouble.turns += filter(None, [step.turn])
        if (trouble.changes or trouble.instead) and len(trouble.changes) <= _MOST_CHANGES:
            overcome.append(trouble)
    return overcome


def is_variant(failed: str, worked: str) -> bool:
    """Is it another way to do the same thing, and not a smaller task or a way round a check?"""
    before, after = _main(failed), _main(worked)
    if not (before and after) or before.inline or (_EVASION.search(worked) and not _EVASION.search(failed)):
        return False
    if before.core == after.core:
        return before.text != after.text
    old, new = before.core.split(), after.core.split()
    if old[0] != new[0]:
        related = any({old[0], new[0]} <= family for family in _RELATIVES)
        return related and fuzz.token_set_ratio(" ".join(old[1:]), " ".join(new[1:])) >= 80
    old_operands, new_operands = ([word for word in words if word[0] != "-"] for words in (old, new))
    return old_operands == new_operands or (len(old) > 1 and new[: len(old)] == old and new[len(old)][0] == "-")


def _main(command: str) -> shell.Part | None:
    found = shell.actions(command) or shell.parts(command)
    return found[-1] if found else None


def _open(troubles: list[Trouble], step: Step) -> None:
    command, signature = short(step.command), step.signature
    # What was tried before the same error came again did not help.
    troubles[:] = [trouble for trouble in troubles if trouble.signature != signature][1 - _MOST_OPEN :]
    for trouble in troubles:
        if _repeats(trouble, step) and trouble.changes:
            trouble.passed = True
    if step.effect == "run" or step.error.endswith("command not found"):
        troubles.append(Trouble(signature, step.error, command, step.permission, turns=[*filter(None, [step.turn])]))


def _repeats(trouble: Trouble, step: Step) -> bool:
    goal = _main(trouble.command)
    return goal is not None and any(part.core == goal.core for part in shell.parts(short(step.command)))


def _settles(trouble: Trouble, step: Step) -> bool:
    """Does this success end the trouble? If so, the trouble is told how the command differed."""
    goal, command = _main(trouble.command), short(step.command)
    if not goal or not command:
        return False
    if _repeats(trouble, step):
        if "||" in step.command:
            return False
        earlier = {part.text for part in shell.parts(trouble.command)}
        if not trouble.passed and step.permission != trouble.permission and step.permission:
            trouble.instead = f"`{command}` ({step.permission})"
        elif not trouble.passed and any(_adds(part, goal, earlier) for part in _through(command, goal)):
            trouble.instead = f"`{command}`"
        return True
    if trouble.age > _VARIANT_STEPS or trouble.passed or not is_variant(trouble.command, command):
        return False
    if not errors.is_of_code(trouble.error) and not trouble.changes:
        trouble.instead = f"`{command}`"
    return bool(trouble.changes or trouble.instead)


def _through(command: str, goal: shell.Part) -> tuple[shell.Part, ...]:
    found = shell.parts(command)
    return found[: [part.core for part in found].index(goal.core) + 1]


def _adds(part: shell.Part, goal: shell.Part, earlier: set[str]) -> bool:
    return part.text not in earlier and (part.core == goal.core or _changes(part))


def _changes(part: shell.Part) -> bool:
    return not (part.looks or part.inline or _CHECKS.match(part.core))


def _note(trouble: Trouble, step: Step) -> None:
    if trouble.passed or len(trouble.changes) > _MOST_CHANGES:
        return
    if step.effect == "edit":
        change = f"edit {', '.join(step.files)}"
        if earlier := [other for other in trouble.changes if other.partition(" (")[0] == change]:
            trouble.changes[trouble.changes.index(earlier[0])] = change
            return
        change += f" ({step.change})" if step.change else ""
    elif step.effect == "run" and any(map(_changes, shell.actions(step.command))):
        change, trouble.edits_only = f"`{short(step.command)}`", False
    else:
        return
    if change not in trouble.changes:
        trouble.changes.append(change)
        trouble.turns += filter(None, [step.turn])
