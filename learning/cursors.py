"""Where learning has been, so that a run costs what is new and not what is stored."""

from collections.abc import Sequence

from harkback.core.records import Kind
from harkback.indexing.storage import changelog
from harkback.indexing.storage.activity import STORE_WIDE
from harkback.indexing.storage.queries import learning
from harkback.memory.engine import Engine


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
