"""Writing, finding and looking after records."""

from typing import Any

from pydantic import Field

from harkback.core.records import Block, Hit, Record
from harkback.core.requests.change import Authored
from harkback.core.requests.read import ListRequest, RecallRequest, SearchRequest
from harkback.core.requests.types import Name, ProjectName
from harkback.core.requests.write import MemoryDraft, TurnDraft
from harkback.memory.admin.health import Check, StoreStatus
from harkback.service.operations.registry import ById, Request, Sourced, operation
from harkback.store import Store


class RememberMany(Sourced):
    memories: list[MemoryDraft] = Field(description="All of them are written, or none.")


class Capture(Sourced):
    session: Name
    turns: list[TurnDraft]
    project: ProjectName | None = None
    parent: Name | None = Field(default=None, description="The session that started this one, for a subagent.")


class Search(SearchRequest):
    vector: list[float] | None = Field(default=None, description="The query's vector from the store's encoder.")


class Change(ById, Sourced):
    pass


class Reindex(Request):
    vectors: bool = Field(default=False, description="Also embed every passage again.")


def _given(request: MemoryDraft, **defaults: Any) -> dict[str, Any]:
    return defaults | {name: getattr(request, name) for name in request.model_fields_set}


@operation()
def remember(store: Store, request: MemoryDraft) -> Record:
    """Write a memory."""
    return store.remember(**_given(request, source="http"))


@operation()
def remember_many(store: Store, request: RememberMany) -> list[Record]:
    """Write many memories at once."""
    return store.remember_many(map(_given, request.memories), source=request.source)


@operation()
def capture(store: Store, request: Capture) -> list[Record]:
    """Add turns to a session, and return those that were new."""
    return store.capture(**dict(request))


@operation()
def search(store: Store, request: Search) -> list[Hit]:
    """Rank memories and turns, best first."""
    return store.search(**dict(request))


@operation()
def recall(store: Store, request: RecallRequest) -> Block:
    """What an agent should be told before it acts on a prompt, or nothing."""
    return store.recall(**dict(request))


@operation()
def get(store: Store, request: ById) -> Record:
    """A whole record."""
    return store.get(request.id)


@operation(name="list")
def records(store: Store, request: ListRequest) -> list[Record]:
    """List records, newest first."""
    return store.records(**dict(request))


@operation()
def forget(store: Store, request: Authored) -> Record:
    """Hide a record. It can be brought back."""
    return store.forget(**dict(request))


@operation()
def unforget(store: Store, request: Change) -> Record:
    """Bring back a forgotten or archived record."""
    return store.unforget(**dict(request))


@operation()
def status(store: Store, request: Request) -> StoreStatus:
    """What the store holds."""
    return store.status()


@operation()
def doctor(store: Store, request: Request) -> list[Check]:
    """Check the database, the encoder and the indexes."""
    return store.doctor()


@operation()
def reindex(store: Store, request: Reindex) -> None:
    """Rebuild the indexes from SQLite."""
    store.reindex(vectors=request.vectors)


@operation()
def wait_indexed(store: Store, request: Request) -> None:
    """Return when every record has its vectors."""
    store.wait_indexed()
