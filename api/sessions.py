"""What a program that hosts an agent needs beside recall."""

from harkback.core.records import Block, Record
from harkback.core.requests.read import AroundRequest, ProfileRequest
from harkback.memory.read import profile, visibility
from harkback.validation import Project, StoreBase, public, request


class Sessions(StoreBase):
    @public(ProfileRequest)
    def profile(self, *, session: str | None = None, project: Project = None) -> Block:
        """Pinned memories and the user's standing preferences. A session gets them once, and after a compaction."""
        place = request(ProfileRequest, locals())
        return profile.profile(self.engine, place.project, place.session)

    @public(AroundRequest)
    def around(self, id: str, *, before: int = 2, after: int = 2) -> list[Record]:
        """A turn with the turns around it, in order."""
        asked = request(AroundRequest, locals())
        return visibility.around(self.engine, self.engine.get(asked.id), before=asked.before, after=asked.after)
