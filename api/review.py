"""The verbs by which the owner decides what is believed."""

from collections.abc import Mapping, Sequence
from typing import Literal

from harkback.core.records import Author, MemoryKind, Record, Scope, Trait
from harkback.core.requests import change
from harkback.memory.review import approval, conflicts, correct_forget, edit, scope
from harkback.memory.review.conflicts import Conflict
from harkback.memory.write import versions
from harkback.validation import Project, StoreBase, When, public, request


class Review(StoreBase):
    @public(change.Correction)
    def correct(
        self,
        id: str,
        text: str,
        *,
        applies_to: Sequence[str] | None = None,
        author: Author = "user",
        reason: str | None = None,
        source: str = "library",
        session: str | None = None,
    ) -> Record:
        """Write a new version of a memory, and return it. An agent's passes the guard and may be pending."""
        asked = request(change.Correction, locals())
        return correct_forget.correct(self.engine, asked.id, **asked.model_dump(exclude={"id"}))

    @public(change.ById)
    def versions(self, id: str) -> list[Record]:
        """Every version of a memory, oldest first."""
        return versions.chain(self.engine, id)

    @public(change.Authored)
    def forget(self, id: str, *, author: Author = "user", reason: str | None = None, source: str = "library") -> Record:
        """Hide a memory or a turn. If an agent may not, a pending proposal is returned and the record stays."""
        asked = request(change.Authored, locals())
        return correct_forget.forget(self.engine, asked.id, **asked.model_dump(exclude={"id"}))

    @public(change.ActOnRecord)
    def unforget(self, id: str, *, source: str = "library") -> Record:
        """Bring back a forgotten or archived record."""
        asked = request(change.ActOnRecord, locals())
        return correct_forget.unforget(self.engine, asked.id, source=asked.source)

    @public(change.ProjectPage)
    def pending(self, *, project: Project = None, limit: int = 50, offset: int = 0) -> list[Record]:
        """What waits for approval, newest first. `waiting` says why, and `supersedes` what it changes."""
        return approval.pending(self.engine, **dict(request(change.ProjectPage, locals())))

    @public(change.Verdict)
    def approve(self, ids: str | Sequence[str], *, reason: str | None = None, source: str = "library") -> list[Record]:
        """Approve all or none. For a proposal to forget or promote, the record that it was about is returned."""
        asked = request(change.Verdict, locals())
        return approval.approve(self.engine, asked.ids, source=asked.source, reason=asked.reason)

    @public(change.Verdict)
    def reject(self, ids: str | Sequence[str], *, reason: str | None = None, source: str = "library") -> list[Record]:
        """Reject all or none."""
        asked = request(change.Verdict, locals())
        return approval.reject(self.engine, asked.ids, source=asked.source, reason=asked.reason)

    @public(change.ProjectPage)
    def conflicts(self, *, project: Project = None, limit: int = 50, offset: int = 0) -> list[Conflict]:
        """Pairs of active memories that may contradict each other, newest first."""
        return conflicts.unresolved(self.engine, **dict(request(change.ProjectPage, locals())))

    @public(change.Pair)
    def mark_conflict(self, id: str, other: str, *, reason: str | None = None, source: str = "library") -> Conflict:
        """Say that two memories contradict each other, so that `conflicts` lists them."""
        return conflicts.mark(self.engine, request(change.Pair, locals()))

    @public(change.Resolution)
    def resolve(
        self,
        id: str,
        *,
        other: str | None = None,
        both: bool = False,
        reason: str | None = None,
        source: str = "library",
    ) -> Record:
        """Keep this memory and supersede its rivals, or with `both` say that they do not contradict it."""
        return conflicts.resolve(self.engine, request(change.Resolution, locals()))

    @public(change.Feedback)
    def feedback(
        self,
        id: str,
        verdict: Literal["helpful", "wrong"],
        *,
        author: Author = "user",
        reason: str | None = None,
        source: str = "library",
    ) -> Record:
        """Raise or lower a record's confidence. The user's "wrong" also forgets it; an agent's counts for less.

        Your "helpful" moves the confidence a third of the way to 1, as from 0.7 to 0.8. Your "wrong" halves it. An
        agent's "helpful" adds 0.05, up to 0.75. Its "wrong" takes 0.1, but never takes your own memory below 0.5.
        """
        return edit.feedback(self.engine, request(change.Feedback, locals()))

    @public(change.OnRecord)
    def pin(self, id: str, *, reason: str | None = None, source: str = "library") -> Record:
        """Give a memory to every session, and keep upkeep away from it."""
        return edit.pin(self.engine, request(change.OnRecord, locals()), pinned=True)

    @public(change.OnRecord)
    def unpin(self, id: str, *, reason: str | None = None, source: str = "library") -> Record:
        """Make a pinned memory an ordinary one."""
        return edit.pin(self.engine, request(change.OnRecord, locals()), pinned=False)

    @public(change.Edit)
    def edit(
        self,
        id: str,
        *,
        kind: MemoryKind | None = None,
        tags: Sequence[str] | None = None,
        applies_to: Sequence[str] | None = None,
        importance: float | None = None,
        confidence: float | None = None,
        compatibility: Mapping[Trait, str] | None = None,
        expires: When = None,
        reason: str | None = None,
        source: str = "library",
    ) -> Record:
        """Change the given fields of a memory. `expires` may be "never". The text is changed by `correct`."""
        return edit.edit(self.engine, request(change.Edit, locals()))

    @public(change.Promotion)
    def promote(
        self,
        id: str,
        *,
        to: Scope | None = None,
        author: Author = "user",
        force: bool = False,
        reason: str | None = None,
        source: str = "library",
    ) -> Record:
        """Widen a memory from its session to its project, or from there to every project.

        Unless you `force` it, this is refused for a text with a session id, for one that the wider scope already has,
        and into user scope for one with a local path.
        """
        return scope.promote(self.engine, request(change.Promotion, locals()))

    @public(change.Demotion)
    def demote(
        self,
        id: str,
        *,
        project: Project = None,
        session: str | None = None,
        reason: str | None = None,
        source: str = "library",
    ) -> Record:
        """Narrow a memory to a project or a session. The default is where it came from."""
        return scope.demote(self.engine, request(change.Demotion, locals()))
