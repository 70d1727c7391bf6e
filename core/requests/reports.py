"""What a caller asks to be shown of a store."""

from typing import Annotated, Literal

from pydantic import Field

from harkback.core.records import Kind, Status
from harkback.core.requests.change import Number, ProjectPage
from harkback.core.requests.types import (
    FilledQueryText,
    Name,
    Names,
    OneOrMore,
    ProjectName,
    QueryText,
    Request,
)

EventKind = Literal["recall", "silence", "profile", "call", "fix", "stuck", "failure", "evolve"]


class ExplainRequest(Request):
    prompt: FilledQueryText = Field(description="What a user might say.")
    project: ProjectName | None = Field(default=None, description="A path or a name.")
    all_projects: bool = Field(default=False, description="Search everywhere, and recall in a good hit's project.")
    session: Name | None = Field(default=None, description="Allow for what it has said and had. It may be short.")
    unseen: bool = Field(default=False, description="Also list good hits of other projects, and those not in force.")
    limit: int = Field(default=10, ge=1, le=100, description="Most hits to return, beside those in the block.")


class Within(Request):
    project: ProjectName | None = Field(default=None, description="Only what is seen in this project. Default: all.")


class SiftRequest(ProjectPage):
    words: QueryText = Field(default="", description="Pieces of text, all of which a record must hold.")
    kinds: Annotated[tuple[Kind, ...], OneOrMore] = Field(default=(), description="Default: every kind of memory.")
    statuses: Annotated[tuple[Status, ...], OneOrMore] = Field(default=("active",), description="Any of these.")
    tags: Names = Field(default=(), description="All of these tags.")
    pinned: bool = Field(default=False, description="Only pinned memories.")


class ActivityRequest(Within):
    kinds: tuple[EventKind, ...] = Field(
        default=("recall", "profile", "call", "fix", "stuck"), description="Any of these."
    )
    session: Name | None = Field(default=None, description="Only this session's events.")
    before: Number | None = Field(default=None, description="Only events before the one with this id.")
    limit: int = Field(default=30, ge=1, le=1000, description="Most events to return.")


class TrendsRequest(Within):
    step: Literal["hour", "day", "week"] = Field(default="day", description="The time that one point covers.")
    steps: int = Field(default=30, ge=1, le=400, description="How many points. The last holds the present.")
