"""What a program that hosts an agent needs beside recall."""

from pydantic import Field

from harkback.core.records import Block, Record
from harkback.core.requests.types import Name, ProjectName
from harkback.service.operations.registry import ById, Request, Sourced, operation
from harkback.sessions import AroundRequest
from harkback.store import Store


class Profile(Request):
    session: Name | None = Field(default=None, description="A session gets it once, and again after a compaction.")
    project: ProjectName | None = Field(default=None, description="A path or a name.")


class Compacted(Request):
    session: Name


class Answer(ById, Sourced):
    approved: bool


@operation()
def profile(store: Store, request: Profile) -> Block:
    """Pinned memories and the user's standing preferences."""
    return store.profile(**dict(request))


@operation()
def compacted(store: Store, request: Compacted) -> None:
    """Say that a session has lost its context, so that what it was given may be given again."""
    store.compacted(request.session)


@operation()
def around(store: Store, request: AroundRequest) -> list[Record]:
    """A turn with the turns around it."""
    return store.around(**dict(request))


@operation()
def answer(store: Store, request: Answer) -> str:
    """Settle a write that the user was asked about in the turn, and return what to tell the model."""
    (store.approve if request.approved else store.reject)([request.id], source=request.source)
    return f"The user {'approved' if request.approved else 'rejected'} {request.id}."
