"""The made-up projects: their files, four weeks of sessions, and the tasks that follow."""

import json
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from harkback.benchmarks.datasets import OWN_DATA, Case, World

FOLDER = OWN_DATA / "agent"

Group = Literal["related", "unworded", "call", "conclusion", "changed", "resume", "temporary", "nothing"]


class Said(NamedTuple):
    role: Literal["user", "agent"]
    text: str


class Call(NamedTuple):
    tool: str
    args: dict[str, Any]
    result: str = ""
    outcome: Literal["ok", "failed"] = "ok"


class Session(BaseModel):
    day: int
    branch: str = "main"
    steps: list[Said | Call]


class Task(BaseModel):
    group: Group
    prompt: str
    branch: str = "main"
    calls: list[Call] = []
    """What an agent without memory would do."""
    any: list[str] = []
    """The agent must be given one of these."""
    none: list[str] = []


class Project(BaseModel):
    name: str
    files: dict[str, str]
    history: list[Session]
    tasks: list[Task]

    @property
    def seen(self) -> bool:
        """Of the others, only totals are ever shown."""
        return not self.name.startswith("unseen")

    def as_world(self) -> World:
        """What was said, and the prompts of the tasks that it helps with or that nothing does."""
        sessions, exchanges = {}, list[list[dict[str, str]]]()
        for number, session in enumerate(self.history):
            said = [step for step in session.steps if isinstance(step, Said)]
            sessions[str(number)] = turns = [
                {"ref": f"{number}/{place}", "role": "user" if role == "user" else "assistant", "text": text}
                for place, (role, text) in enumerate(said)
            ]
            for turn in turns:
                exchanges += [[]] * (turn["role"] == "user")
                exchanges[-1].append(turn)

        def helping(task: Task) -> dict[str, int]:
            keys = [key.casefold() for key in task.any]
            holding = [its for its in exchanges if any(key in turn["text"].casefold() for turn in its for key in keys)]
            return {turn["ref"]: 1 for its in holding for turn in its}

        asked = [task for task in self.tasks if task.group in ("related", "conclusion", "nothing")]
        return World([Case(task.prompt, helping(task), self.seen) for task in asked], sessions=sessions)


def load(folder: Path = FOLDER) -> list[Project]:
    return [Project(name=path.stem, **json.loads(path.read_bytes())) for path in sorted(folder.glob("*seen-*.json"))]


def other_rules() -> list[str]:
    """Rules that bear on no task."""
    rules: list[str] = json.loads((FOLDER / "other-rules.json").read_bytes())
    return rules
