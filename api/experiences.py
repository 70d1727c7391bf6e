"""Watching an agent's tool calls, and what was learned from them."""

from harkback.core.records import Block, Record, Status
from harkback.core.requests.change import ById, Rewording
from harkback.core.requests.experiences import ExperiencesRequest, FailuresRequest, Mine, Observe, Type
from harkback.core.requests.read import InSession
from harkback.learning.experiences import live, mining, queries
from harkback.memory.review import correct_forget
from harkback.validation import Project, StoreBase, When, public, request


class Experiences(StoreBase):
    @public(Observe)
    def observe(
        self, session: str, *, tool: str, args: object, result: object, failed: bool = False, project: Project = None
    ) -> Block:
        """After a tool call: the fix of an error that was overcome before, a reset when stuck, or nothing."""
        call = request(Observe, locals(), but=["args", "result"])
        return live.observe(self.engine, call.session, call.project, call.tool, args, result, failed=call.failed)

    @public(InSession)
    def prompted(self, session: str) -> None:
        """Say that the user has sent a prompt, so that earlier steps no longer count towards being stuck."""
        live.prompted(self.engine, request(InSession, locals()).session)

    @public(ExperiencesRequest)
    def experiences(
        self,
        *,
        project: Project = None,
        all_projects: bool = False,
        type: Type | None = None,
        status: Status = "active",
        limit: int = 50,
        offset: int = 0,
    ) -> list[Record]:
        """What was learned from tool calls, the best supported first."""
        return queries.listing(self.engine, request(ExperiencesRequest, locals()))

    @public(ById)
    def experience(self, id: str) -> Record:
        """One experience. Its evidence is in `details` and `cites`."""
        return queries.get(self.engine, id)

    @public(Rewording)
    def edit_experience(self, id: str, text: str, *, source: str = "library") -> Record:
        """Put an experience in your own words, which learning then leaves alone. Return the new version."""
        edit = request(Rewording, locals())
        return correct_forget.correct(self.engine, queries.get(self.engine, id).id, edit.text, source=edit.source)

    @public(Mine)
    def mine_experiences(self, *, full: bool = False) -> mining.MiningReport:
        """Learn from the tool calls that were captured since the last time or, with `full`, from all of them."""
        return mining.mine(self.engine, full=full)

    @public(FailuresRequest)
    def failures(
        self,
        *,
        project: Project = None,
        all_projects: bool = False,
        since: When = None,
        min_count: int = 2,
        limit: int = 50,
    ) -> list[queries.Failure]:
        """The errors that keep coming back, the most frequent first, each with its fix if one is known."""
        return queries.failures(self.engine, request(FailuresRequest, locals()))
