"""How far learning has come, so that a run costs what is new and not what is stored."""

import json
from collections.abc import Sequence
from typing import Any

from harkback.core.records import Kind
from harkback.indexing.storage import changelog
from harkback.indexing.storage.activity import STORE_WIDE
from harkback.indexing.storage.queries import learning
from harkback.memory.engine import Engine


def position(engine: Engine, key: str) -> list[Any]:
    """It is kept beside the records, as reading them again would bring back a run that the user has rolled back."""
    if saved := engine.db.meta(key):
        return list(json.loads(saved))
    # The first stores kept it with their activity, where it held for one epoch.
    epoch, *earlier = engine.activity.get(STORE_WIDE, key) or [None]
    return earlier if epoch == changelog.head(engine.db).epoch else []


def save_position(engine: Engine, key: str, value: list[Any]) -> None:
    if engine.db.meta(key) != (text := json.dumps(value)):
        with engine.db.transaction():
            engine.db.set_meta(key, text)


class Rounds:
    """Which projects a step has to visit: those whose records of some kinds have changed since it finished there.

    Losing this costs only time.
    """

    def __init__(self, engine: Engine, step: str, kinds: Sequence[Kind]) -> None:
        self._engine, self._key = engine, f"visited by {step}"
        terms = f"{changelog.head(engine.db).epoch} {engine.settings()!r}"
        self._now = {
            project: engine.db.digest(f"{terms} {project} {state}")
            for project, state in learning.project_states(engine.db, kinds).items()
        }
        self._done = set(engine.activity.get(STORE_WIDE, self._key) or ()).intersection(self._now.values())

    def due(self) -> list[str | None]:
        return [project for project, mark in self._now.items() if mark not in self._done]

    def start_over(self) -> None:
        self._done.clear()

    def finish(self, projects: Sequence[str | None]) -> None:
        self._done.update(self._now[project] for project in projects)
        self._engine.activity.put(STORE_WIDE, self._key, sorted(self._done))
