"""The verbs for looking into a store. None of them changes it, logs anything, or counts a record as given."""

from collections.abc import Sequence
from typing import Literal

from harkback.core.records import Kind, Record, Status
from harkback.core.requests.change import ById, ProjectPage, Several
from harkback.core.requests.reports import (
    ActivityRequest,
    EventKind,
    ExplainRequest,
    SiftRequest,
    TrendsRequest,
    Within,
)
from harkback.memory.reports import explain, helped, provenance, stats
from harkback.memory.reports.explain import Explanation
from harkback.memory.reports.helped import Helped
from harkback.memory.reports.provenance import Evidence, Links, Timeline
from harkback.memory.reports.stats import Happening, Overview, Point
from harkback.validation import Project, StoreBase, public, request


class Reports(StoreBase):
    @public(ExplainRequest)
    def explain(
        self,
        prompt: str,
        *,
        project: Project = None,
        all_projects: bool = False,
        session: str | None = None,
        unseen: bool = False,
        limit: int = 10,
    ) -> Explanation:
        """The block that `recall` would give, the filter that stopped each other hit, and the time of each stage.

        Nothing is logged or counts as given. With `all_projects`, the agent is taken to be in the project of the
        session or of the best good hit. The time of `encode` includes the keyword and bigram channels, which run beside
        it. A hit's `stopped` is None if it is in the block, and otherwise one of:

        - `relevance`: the store is unlikely to hold an answer, or a far better hit does.
        - `rank`, `budget`: it missed recall's shortlist, or the block is full.
        - `confidence`: it is below `recall_min_confidence`.
        - `compatibility`: it holds for a language, framework or package manager that the project does not use.
        - `project`, `session`: it belongs to another one.
        - `pending`, `expired`, `forgotten`, `archived`, `superseded`, `rejected`: it is not in force.
        - `withdrawn`: it is a turn behind a memory that was forgotten, superseded or rejected.
        - `in context`, `repeat`: the named session said it, or was given it.
        - `duplicate`: a better or newer hit says the same.
        - `tool output`, `summary`: it is a tool's output, or a scene or persona whose members are recalled instead.
        - `undone`, `momentary`: it is a reply that you rejected or had reverted, or a remark for the moment.
        - `no news`: it is small talk or an old request, or it repeats the prompt.
        - `guard: RULE`: it reads like an attempt to steer the agent.
        - `small talk`, `switched off`: recall did not look at all.
        """
        return explain.explain(self.engine, request(ExplainRequest, locals()))

    @public(Within)
    def overview(self, *, project: Project = None) -> Overview:
        """The projects, the language, and how much waits for review."""
        return stats.overview(self.engine, request(Within, locals()))

    @public(SiftRequest)
    def sift(
        self,
        words: str = "",
        *,
        project: Project = None,
        kinds: Sequence[Kind] | None = None,
        statuses: Sequence[Status] | None = None,
        tags: Sequence[str] | None = None,
        pinned: bool = False,
        limit: int = 50,
        offset: int = 0,
    ) -> list[Record]:
        """Records that hold each of the words literally, newest first. Unlike `search`, it sees any status."""
        return stats.sift(self.engine, request(SiftRequest, locals()))

    @public(Within)
    def tags(self, *, project: Project = None) -> list[str]:
        """The tags that are in use, in lower case."""
        return stats.tags(self.engine, request(Within, locals()))

    @public(ProjectPage)
    def undone(self, *, project: Project = None, limit: int = 50, offset: int = 0) -> list[Record]:
        """Records whose creation was rolled back. The history keeps their text until they are purged."""
        return stats.undone(self.engine, request(ProjectPage, locals()))

    @public(ActivityRequest)
    def activity(
        self,
        *,
        project: Project = None,
        kinds: Sequence[EventKind] | None = None,
        session: str | None = None,
        before: int | None = None,
        limit: int = 30,
    ) -> list[Happening]:
        """What sessions were given and why, newest first. `kinds` also reaches silences and learning runs."""
        return stats.activity(self.engine, request(ActivityRequest, locals()))

    @public(Within)
    def helped(self, *, project: Project = None) -> Helped:
        """What the last session was given and why, and the counts of the last seven days."""
        return helped.helped(self.engine, request(Within, locals()))

    @public(TrendsRequest)
    def trends(
        self, *, project: Project = None, step: Literal["hour", "day", "week"] = "day", steps: int = 30
    ) -> list[Point]:
        """The store's size, and the number and latency of recalls, oldest first."""
        return stats.trends(self.engine, request(TrendsRequest, locals()))

    @public(ById)
    def timeline(self, id: str) -> Timeline:
        """The history of a record through all its versions, a step for each run."""
        return provenance.timeline(self.engine, id)

    @public(ById)
    def links(self, id: str) -> Links:
        """The memories and conversations that a record came from, what was made of it, and what it replaced."""
        return provenance.links(self.engine, id)

    @public(Several)
    def evidence(self, ids: str | Sequence[str]) -> list[Evidence]:
        """For each of these pending writes, what it would replace, what it contradicts, and where it came from."""
        return [provenance.evidence(self.engine, uid) for uid in request(Several, locals()).ids]
