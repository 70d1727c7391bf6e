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

    def __init__(
        self, engine: Engine, step: str, kinds: Sequence[Kind], *, again: bool, makes: Sequence[Kind] = ()
    ) -> None:
        """`makes` are the kinds that the step writes. Its own changes to them do not make a project due again."""
        self._engine, self._key, self._makes = engine, f"visited by {step}", makes
        self._terms = f"{changelog.head(engine.db).epoch} {engine.settings()!r}"
        self._sources = learning.project_states(engine.db, kinds)
        self._now = self._marks()
        done = None if again else engine.activity.get(STORE_WIDE, self._key)
        self._done = set(done or ()).intersection(self._now.values())

    def due(self) -> list[str | None]:
        return [project for project, mark in self._now.items() if mark not in self._done]

    def finish(self, projects: Sequence[str | None]) -> None:
        marks = self._marks() if projects else {}
        self._done.update(marks[project] for project in projects if project in marks)
        self._engine.activity.put(STORE_WIDE, self._key, sorted(self._done))

    def _marks(self) -> dict[str | None, int]:
        db = self._engine.db
        made = learning.project_states(db, self._makes, vectors=False)
        return {
            project: db.digest(f"{self._terms} {project} {self._sources.get(project)} {made.get(project)}")
            for project in self._sources | made
        }
