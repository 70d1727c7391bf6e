"""Finds the routines and the standing commands of a project among a session's successful commands.

A procedure is two to eight commands in a row that build, generate, migrate, deploy, release or update a submodule, or
any other run of commands once it recurs. Commands are read with a Bash parser, and kept in a form that others can run.

- A test, lint, type check or format of a few files becomes the command for the whole project:
  `go test ./cart -run TestEmpty` teaches `go test ./...`. Settings such as `--config` and `-tags` stay. That wider
  command has not itself been seen to pass.
- A variable whose value looks random, or was redacted, is kept as `NAME="$NAME"`. This also holds in fixes.
- A command is not taught if it only lists tests, builds into a temporary folder, needs a loop's variable or a
  here-document, or is no valid Bash.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harkback.learning.experiences import command_kinds, general_form, shell
from harkback.learning.experiences.tool_calls import Step
from harkback.memory import projects
from harkback.memory.read.commands import PURPOSES
from harkback.memory.safety.left_out import REDACTED

_MOST_STEPS = 8
_ROUTINE_GIT = ("commit", "push")
_NOTABLE = ("build", "generate", "migrate", "deploy", "release", "submodule")
_INTERCHANGEABLE = (*command_kinds.CHECKS, "format")
_CHORE = re.compile(r"(?:git|gh|mkdir|cp|mv|rm|touch|chmod|kill|pkill|echo|printf|cat|sed|tee|exit)\b")
_SAVES = re.compile(r"git (?:-C \S+ )?(?:add|commit|push$)")
_CHORE_ELSEWHERE = re.compile(r"(?:mkdir|cp|mv|rm|touch) .*?(?<= )[\"']?(?:[/~]|[A-Za-z]:)")
_ELSEWHERE = re.compile(r"cd [\"']?(?:[/~]|[A-Za-z]:)")
_OWN_VARIABLE = re.compile(r"\$\{?[a-z\d@]")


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
    found: list[Command] = []
    prepared: dict[int, list[str]] = {0: []}
    parts = shell.parts(step.command) if step.effect == "run" and not step.failed else ()
    for part in parts:
        preparation = prepared.setdefault(part.subshell, [*prepared[0]])
        if _ELSEWHERE.match(part.core):
            if (inner := _within(part.core[3:].strip("\"'").rstrip("/\\"), project)) is None:
                return []
            preparation[:] = [f"cd {shlex.quote(inner)}"] if inner else []
        elif part.prepares:
            preparation.append(part.text)
        elif not (part.looks or part.inline or part.garbled):
            general = general_form.of(part)
            if len(general) <= shell.COMMAND_CHARS and _runs_alone(text := " && ".join([*preparation, general]), parts):
                found.append(Command(text, part, step))
    return found


def _within(folder: str, project: str | None) -> str | None:
    """A folder's path from the top of the project, in whichever worktree or clone. None if it is outside."""
    if not (project and re.match(r"/|[A-Za-z]:", project)):
        return ""
    here, home = projects.locate(folder), projects.locate(project).repository
    clones = here.repository and home and home.remote and here.repository.remote == home.remote
    if here.path and here.root and (here.name == project or clones):
        folder, project = here.path, here.root
    return folder.removeprefix(project).lstrip("/") if f"{folder}/".startswith(f"{project}/") else None


def _runs_alone(text: str, parts: Sequence[shell.Part]) -> bool:
    """Not if a piece of it is missing, or it needs a here-document or a variable from the rest of its line."""
    own = [word.partition("=")[0] for part in parts if not part.core for word in part.words]
    needs = [REDACTED, "<<", *(f"${brace}{name}" for name in own for brace in ("", "{"))]
    return not (_OWN_VARIABLE.search(text) or any(need in text for need in needs))


def is_general(command: str) -> bool:
    """Would this be taught as it is, if it were seen to work?"""
    found = commands(Step("bash", "run", command), None)
    return bool(found) and found[-1].text == command and is_standing(found[-1])


def is_standing(command: Command) -> bool:
    """Is it how this project is tested, built or run?"""
    return command.purpose in PURPOSES and not general_form.is_one_off(command.part)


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
