"""Finds the routines and the standing commands of a project among a session's successful commands."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harkback.learning.experiences import command_kinds, shell
from harkback.learning.experiences.tool_calls import Step

_MOST_STEPS = 8
_ROUTINE_GIT = ("commit", "push")
_STANDING = ("test", "lint", "types", "format", "build", "generate", "migrate", "serve", "deploy", "ci")
_NOTABLE = ("build", "generate", "migrate", "deploy", "release", "submodule")
_INTERCHANGEABLE = (*command_kinds.CHECKS, "format")
_CHORE = re.compile(r"(?:git|gh|mkdir|cp|mv|rm|touch|chmod|kill|pkill|echo|printf|cat|sed|tee|exit)\b")
_SAVES = re.compile(r"git (?:-C \S+ )?(?:add|commit|push$)")
_CHORE_ELSEWHERE = re.compile(r"(?:mkdir|cp|mv|rm|touch) .*?(?<= )[\"']?(?:[/~]|[A-Za-z]:)")
_ELSEWHERE = re.compile(r"cd [\"']?(?:[/~]|[A-Za-z]:)")


class Command(NamedTuple):
    text: str
    """In its general form, after whatever prepares the shell for it."""
    part: shell.Part
    step: Step

    @property
    def purpose(self) -> str | None:
        return command_kinds.purpose(self.part)


def commands(step: Step, project: str | None) -> list[Command]:
    """The commands of a successful step that someone could run again in this project."""
    found, preparation = [], []
    for part in shell.parts(step.command) if step.effect == "run" and not step.failed else ():
        if _ELSEWHERE.match(part.core):
            folder = part.core[3:].strip("\"'").rstrip("/\\")
            if project and re.match(r"/|[A-Za-z]:", project) and not f"{folder}/".startswith(f"{project}/"):
                return []
            inner = folder.removeprefix(project or folder).lstrip("/") if project and folder.startswith(project) else ""
            preparation = [f"cd {inner}"] if inner else []
        elif part.prepares:
            preparation.append(part.text)
        elif not (part.looks or part.inline) and len(part.text) <= shell.COMMAND_CHARS:
            found.append(Command(" && ".join([*preparation, command_kinds.general(part)]), part, step))
    return found


def is_standing(command: Command) -> bool:
    """Is it how this project is tested, built or run?"""
    return command.purpose in _STANDING and not re.search(r"--(?:collect-only|markers|list|dry-run)", command.text)


def routines(steps: Sequence[Step | None], project: str | None) -> Iterator[list[Command]]:
    """Runs of commands that no edit, failure or prompt (None) came between."""
    run: dict[str, Command] = {}
    for step in (*steps, None):
        if step is None or step.effect == "edit" or (step.failed and step.effect == "run"):
            if _is_routine(found := list(run.values())):
                yield found
            run = {}
        else:
            for command in commands(step, project):
                # A commit ends a piece of work, and does not begin the next. Nor is another folder's upkeep part of it.
                if (run or not _SAVES.match(command.part.core)) and not _CHORE_ELSEWHERE.match(command.part.core):
                    run.setdefault(command.text, command)


def is_notable(routine: Sequence[Command]) -> bool:
    """Is one sighting enough? Running a few checks is a routine only when it recurs."""
    return any(command.purpose in _NOTABLE for command in routine)


def identity(routine: Sequence[Command]) -> list[str]:
    """What two runs of a routine share. Checks may come in any order and form, and it is no matter what was staged."""
    steps = [command for command in routine if not _SAVES.match(command.part.core)]
    return sorted({str(command.purpose) if command.purpose in _INTERCHANGEABLE else command.text for command in steps})


def _is_routine(run: Sequence[Command]) -> bool:
    """Every agent knows how to commit, and how to move files."""
    particular = [
        command
        for command in run
        if command.purpose not in _ROUTINE_GIT and (command.purpose or not _CHORE.match(command.part.core))
    ]
    aims = {command.purpose or command.text for command in run}
    checks_only = all(command.purpose in (*command_kinds.CHECKS, "format") for command in particular)
    return (
        2 <= len(run) <= _MOST_STEPS and bool(particular) and not (checks_only and min(len(aims), len(particular)) < 2)
    )
