"""Watching an agent's tool calls, and what was learned from them."""

from harkback.boundary import Place, Project, Verbs, public, request
from harkback.core.errors import InputError
from harkback.core.inputs import Name
from harkback.core.records import Block
from harkback.learning.traces import observing


class _Call(Place):
    session: Name
    tool: Name
    failed: bool = False


class Observing(Verbs):
    @public
    def observe(
        self, session: str, *, tool: str, args: object, result: object, failed: bool = False, project: Project = None
    ) -> Block:
        """After a tool call: the fix of an error that was overcome before, a reset when stuck, or nothing."""
        call = request(_Call, locals())
        return observing.observe(self.engine, call.session, call.project, call.tool, args, result, failed=call.failed)

    @public
    def prompted(self, session: str) -> None:
        """Say that the user has sent a prompt, so that earlier steps no longer count towards being stuck."""
        if (name := request(Place, locals()).session) is None:
            raise InputError("session: must not be empty")
        observing.prompted(self.engine, name)
