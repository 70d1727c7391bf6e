"""The made-up projects: their files, four weeks of sessions, and the tasks that follow."""

import json
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from harkback.benchmarks.datasets import OWN_DATA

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


def load(folder: Path = FOLDER) -> list[Project]:
    return [Project(name=path.stem, **json.loads(path.read_bytes())) for path in sorted(folder.glob("*seen-*.json"))]


def other_rules() -> list[str]:
    """Rules that bear on no task."""
    rules: list[str] = json.loads((FOLDER / "other-rules.json").read_bytes())
    return rules
