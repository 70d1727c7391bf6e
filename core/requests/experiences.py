"""Tool calls, and what a caller asks about what was learned from them."""

from typing import Literal

from pydantic import Field, JsonValue

from harkback.core.records import Status
from harkback.core.requests.types import (
    Moment,
    Name,
    ProjectName,
    Request,
)

Type = Literal["fix", "correction", "procedure", "failure", "fact"]


class Observe(Request):
    session: Name
    tool: Name = Field(description="The tool's name.")
    args: JsonValue = Field(default=None, description="The call's arguments.")
    result: JsonValue = Field(default=None, description="What the tool returned.")
    failed: bool = Field(default=False, description="The host's own flag. The result is examined as well.")
    project: ProjectName | None = None


class Mine(Request):
    full: bool = Field(default=False, description="Read every session again, not only those with new calls.")


class Listing(Request):
    project: ProjectName | None = Field(default=None, description="A path or a name.")
    all_projects: bool = Field(default=False, description="Look in every project.")
    limit: int = Field(default=50, ge=1, le=10_000, description="Most to return.")


class ExperiencesRequest(Listing):
    type: Type | None = Field(default=None, description="Only this type.")
    status: Status = Field(default="active", description="Only those with this status.")
    offset: int = Field(default=0, ge=0, description="How many to pass over.")


class FailuresRequest(Listing):
    since: Moment | None = Field(default=None, description="From this date or time on.")
    min_count: int = Field(default=2, ge=1, description="Leave out errors that were seen less often.")
