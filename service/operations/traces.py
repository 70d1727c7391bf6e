"""Tool calls, and what was learned from them."""

from pydantic import Field, JsonValue

from harkback.core.records import Block, Record
from harkback.core.requests.types import Name, ProjectName, Text
from harkback.learning.experiences.mining import MiningReport
from harkback.learning.experiences.queries import ExperiencesRequest, Failure, FailuresRequest
from harkback.service.operations.registry import ById, Request, Sourced, operation
from harkback.store import Store


class Observe(Request):
    session: Name
    tool: Name = Field(description="The tool's name.")
    args: JsonValue = Field(default=None, description="The call's arguments.")
    result: JsonValue = Field(default=None, description="What the tool returned.")
    failed: bool = Field(default=False, description="The host's own flag. The result is examined as well.")
    project: ProjectName | None = None


class EditExperience(ById, Sourced):
    text: Text = Field(description="The new wording.")


class Mine(Request):
    full: bool = Field(default=False, description="Read every session again, not only those with new calls.")


@operation()
def observe(store: Store, request: Observe) -> Block:
    """After a tool call: the fix of a known error, a reset when the agent is stuck, or nothing."""
    return store.observe(**dict(request))


@operation()
def experiences(store: Store, request: ExperiencesRequest) -> list[Record]:
    """List what was learned from tool calls, the best supported first."""
    return store.experiences(**dict(request))


@operation()
def experience(store: Store, request: ById) -> Record:
    """One experience, with its evidence."""
    return store.experience(request.id)


@operation()
def edit_experience(store: Store, request: EditExperience) -> Record:
    """Put an experience in your own words."""
    return store.edit_experience(**dict(request))


@operation()
def mine_experiences(store: Store, request: Mine) -> MiningReport:
    """Learn from the captured tool calls now."""
    return store.mine_experiences(full=request.full)


@operation()
def failures(store: Store, request: FailuresRequest) -> list[Failure]:
    """The errors that keep coming back, the most frequent first."""
    return store.failures(**dict(request))
