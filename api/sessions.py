"""What a program that hosts an agent needs beside recall."""

from pydantic import BaseModel, Field

from harkback.core.records import Block, Record
from harkback.core.requests.types import Name
from harkback.memory.read import profile, visibility
from harkback.validation import CallContext, Project, StoreBase, public, request


class AroundRequest(BaseModel, extra="forbid", defer_build=True):
    id: Name = Field(description="A turn's id.")
    before: int = Field(default=2, ge=0, le=1000, description="How many earlier turns.")
    after: int = Field(default=2, ge=0, le=1000, description="How many later turns.")


class Sessions(StoreBase):
    @public
    def profile(self, *, session: str | None = None, project: Project = None) -> Block:
        """Pinned memories and the user's standing preferences. A session gets them once, and after a compaction."""
        place = request(CallContext, locals())
        return profile.profile(self.engine, place.project, place.session)

    @public
    def around(self, id: str, *, before: int = 2, after: int = 2) -> list[Record]:
        """A turn with the turns around it, in order."""
        asked = request(AroundRequest, locals())
        return visibility.around(self.engine, self.engine.get(asked.id), before=asked.before, after=asked.after)
