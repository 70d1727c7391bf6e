"""Watching an agent's tool calls, and what was learned from them."""

from harkback.core.errors import InputError
from harkback.core.records import Block, Record, Status
from harkback.core.requests.types import Name, Text
from harkback.learning.experiences import live, mining, queries
from harkback.learning.experiences.store import Type
from harkback.memory.review import correct_forget
from harkback.validation import CallContext, Project, StoreBase, When, public, request


class _Call(CallContext):
    session: Name
    tool: Name
    failed: bool = False


class _Edit(CallContext):
    text: Text


class Experiences(StoreBase):
    @public
    def observe(
        self, session: str, *, tool: str, args: object, result: object, failed: bool = False, project: Project = None
    ) -> Block:
        """After a tool call: the fix of an error that was overcome before, a reset when stuck, or nothing."""
        call = request(_Call, locals())
        return live.observe(self.engine, call.session, call.project, call.tool, args, result, failed=call.failed)

    @public
    def prompted(self, session: str) -> None:
        """Say that the user has sent a prompt, so that earlier steps no longer count towards being stuck."""
        if (name := request(CallContext, locals()).session) is None:
            raise InputError("session: must not be empty")
        live.prompted(self.engine, name)

    @public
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
        return queries.listing(self.engine, request(queries.ExperiencesRequest, locals()))

    @public
    def experience(self, id: str) -> Record:
        """One experience. Its evidence is in `details` and `cites`."""
        return queries.get(self.engine, id)

    @public
    def edit_experience(self, id: str, text: str, *, source: str = "library") -> Record:
        """Put an experience in your own words, which learning then leaves alone. Return the new version."""
        edit = request(_Edit, locals())
        return correct_forget.correct(self.engine, queries.get(self.engine, id).id, edit.text, source=edit.source)

    @public
    def mine_experiences(self, *, full: bool = False) -> mining.MiningReport:
        """Learn from the tool calls that were captured since the last time or, with `full`, from all of them."""
        return mining.mine(self.engine, full=full)

    @public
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
        return queries.failures(self.engine, request(queries.FailuresRequest, locals()))
