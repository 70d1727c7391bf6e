"""What a program that hosts an agent needs beside recall."""

from harkback.core.records import Block, Record
from harkback.core.requests.read import AroundRequest, CallRequest, ProfileRequest
from harkback.memory.read import before_call, profile, visibility
from harkback.validation import Project, StoreBase, public, request


class Sessions(StoreBase):
    @public(ProfileRequest)
    def profile(self, *, session: str | None = None, project: Project = None, host: str | None = None) -> Block:
        """The standing rules, the stack and the last session. A session gets them once, and after a compaction."""
        return profile.profile(self.engine, request(ProfileRequest, locals()))

    @public(CallRequest)
    def before_call(
        self,
        session: str | None = None,
        *,
        tool: str,
        args: object = None,
        project: Project = None,
        dry_run: bool = False,
    ) -> Block:
        """What is known of the file, command, package or code that a tool call is about to touch. Mostly nothing."""
        return before_call.before_call(self.engine, request(CallRequest, locals()))

    @public(AroundRequest)
    def around(self, id: str, *, before: int = 2, after: int = 2) -> list[Record]:
        """A turn with the turns around it, in order."""
        asked = request(AroundRequest, locals())
        return visibility.around(self.engine, self.engine.get(asked.id), before=asked.before, after=asked.after)
