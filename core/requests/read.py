"""What a caller asks to have found."""

from typing import Annotated, Any

from pydantic import Field

from harkback.core.records import Kind, Status
from harkback.core.requests.types import (
    FilledQueryText,
    LastMoment,
    Moment,
    Name,
    Names,
    OneOrMore,
    ProjectName,
    QueryText,
    Request,
    Share,
)


class Filtered(Request):
    project: ProjectName | None = Field(default=None, description="A path or a name. The user's own are always seen.")
    all_projects: bool = Field(default=False, description="Look in every project.")
    kinds: Annotated[tuple[Kind, ...], OneOrMore] = Field(default=(), description="Any of these kinds.")
    tags: Names = Field(default=(), description="All of these tags.")
    since: Moment | None = Field(default=None, description="From this time on.")
    until: LastMoment | None = Field(default=None, description="Up to this time.")


class SearchRequest(Filtered):
    query: FilledQueryText = Field(description="What you want to know, in plain words.")
    limit: int = Field(default=10, ge=1, le=1000, description="Most hits to return.")
    session: Name | None = Field(default=None, description="Leave out the session memories of other sessions.")
    now: Moment | None = Field(default=None, description='What "last week" and expiry are relative to.')
    as_of: LastMoment | None = Field(default=None, description="Show what was believed at this time.")
    min_relevance: Share = Field(default=0, description="Leave out hits that are less likely to answer.")
    min_confidence: Share = Field(default=0, description="Leave out records that are less trusted.")
    deep: bool = Field(default=False, description="Rerank: more accurate, and slower.")


class RecallRequest(Request):
    prompt: QueryText = Field(description="What the user said.")
    session: Name | None = Field(default=None, description="Nothing is given to one session twice.")
    project: ProjectName | None = Field(default=None, description="A path or a name.")
    now: Moment | None = Field(default=None, description='What "last week" and expiry are relative to.')
    max_items: int | None = Field(default=None, ge=1, le=50, description="Default: the setting.")
    max_chars: int | None = Field(default=None, ge=1, description="Default: the setting.")
    dry_run: bool = Field(default=False, description="Do not log it, or count the block as given.")


class ListRequest(Filtered):
    statuses: Annotated[tuple[Status, ...], OneOrMore] = Field(default=("active",), description="Any of these.")
    session: Name | None = Field(default=None, description="Only this session's records.")
    limit: int = Field(default=50, ge=1, le=10_000, description="Most records to return.")
    offset: int = Field(default=0, ge=0, le=1 << 40, description="How many to pass over.")


class VectorSearch(SearchRequest):
    vector: list[float] | None = Field(default=None, description="The query's vector from the store's encoder.")


class AroundRequest(Request):
    id: Name = Field(description="A turn's id.")
    before: int = Field(default=2, ge=0, le=1000, description="How many earlier turns.")
    after: int = Field(default=2, ge=0, le=1000, description="How many later turns.")


class ProfileRequest(Request):
    session: Name | None = Field(default=None, description="A session gets it once, and again after a compaction.")
    project: ProjectName | None = Field(default=None, description="A path or a name.")
    host: Name | None = Field(default=None, description="Leave out the rules that this host loads by itself.")


class CallRequest(Request):
    session: Name | None = Field(default=None, description="Nothing is given to one session twice.")
    tool: Name = Field(description="The tool's name.")
    args: Any = Field(default=None, description="The call's arguments.")
    project: ProjectName | None = Field(default=None, description="A path or a name.")
    dry_run: bool = Field(default=False, description="Do not log it, or count the block as given.")


class InSession(Request):
    session: Name
