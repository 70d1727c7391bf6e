"""The table of frozen cases."""

import json
from dataclasses import dataclass

from harkback.indexing.storage.database import Database


@dataclass(frozen=True, slots=True)
class Case:
    name: str
    prompt: str
    project: str | None
    must: tuple[str, ...]
    must_not: tuple[str, ...]
    sealed_rubric: str | None


def listed(db: Database) -> list[Case]:
    return [
        Case(name, prompt, project, tuple(json.loads(must)), tuple(json.loads(must_not)), rubric)
        for name, prompt, project, must, must_not, rubric in db.rows("SELECT * FROM cases ORDER BY name")
    ]


def save(db: Database, case: Case) -> None:
    values = (case.name, case.prompt, case.project, case.must, case.must_not)
    db.rows("INSERT OR REPLACE INTO cases VALUES (?, ?, ?, ?, ?, ?)", (*values, case.sealed_rubric))


def remove(db: Database, name: str) -> None:
    db.rows("DELETE FROM cases WHERE name = ?", (name,))
