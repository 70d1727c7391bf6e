"""What a caller asks to have done to records that exist."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from harkback.core.records import Author, MemoryKind, Scope, Trait
from harkback.core.requests.types import Moment, Name, Names, OneOrMore, ProjectName, Request, Share, Text

Number = Annotated[int, Field(ge=1, le=1 << 62)]
Reason = Annotated[Text | None, BeforeValidator(lambda value: value or None)]


class Page(Request):
    limit: int = Field(default=50, ge=1, le=10_000, description="Most items to return.")
    offset: int = Field(default=0, ge=0, le=1 << 40, description="How many to pass over.")


class ProjectPage(Page):
    project: ProjectName | None = Field(default=None, description="Only what is seen in this project. Default: all.")


class HistoryRequest(Page):
    id: Name | None = Field(default=None, description="Only this record's changes.")
    run: Number | None = Field(default=None, description="Only this run's changes.")
    author: Author | None = Field(default=None, description="Only the user's changes, or only the agent's.")


class RunsRequest(Page):
    captures: bool = Field(default=False, description="Also list the runs that only captured turns.")


class Act(Request):
    source: Name = Field(default="http", description="The interface that asks, for the history.")


class Reasoned(Act):
    reason: Reason = Field(default=None, description="Why, for the history.")


class ById(Request):
    id: Name = Field(description="A record's id.")


class ActOnRecord(ById, Act):
    pass


class OnRecord(ById, Reasoned):
    pass


class Rewording(ActOnRecord):
    text: Text = Field(description="The whole new text.")


class Answer(ActOnRecord):
    approved: bool


class Authored(OnRecord):
    author: Author = Field(default="user", description="Who asks. An agent's request may have to wait for approval.")


class Correction(Authored):
    text: Text = Field(description="The new version, as a statement that stands on its own.")
    session: Name | None = Field(default=None, description="The session in which an agent heard it from the user.")
    applies_to: Names | None = Field(default=None, description="What it bears on. Default: the same as before.")


class Feedback(Authored):
    verdict: Literal["helpful", "wrong"] = Field(description="It raises or lowers the record's confidence.")


class Edit(OnRecord):
    kind: MemoryKind | None = Field(default=None, description="What sort of memory it is.")
    tags: Names | None = Field(default=None, description="All of its labels.")
    applies_to: Names | None = Field(default=None, description="All paths, globs and commands that it bears on.")
    importance: Share | None = Field(default=None, description="From 0 to 1.")
    confidence: Share | None = Field(default=None, description="From 0 to 1.")
    compatibility: dict[Trait, Name] | None = Field(default=None, description="The stack that it holds for.")
    expires: Literal["never"] | Moment | None = Field(default=None, description='A time, or "never".')


class Several(Act):
    ids: Annotated[tuple[Name, ...], OneOrMore] = Field(description="All of them are dealt with, or none.")


class Verdict(Several, Reasoned):
    pass


class Pair(OnRecord):
    other: Name = Field(description="The memory that contradicts it.")


class Resolution(OnRecord):
    other: Name | None = Field(default=None, description="The rival. Default: every one that it conflicts with.")
    both: bool = Field(default=False, description="Keep both, as they do not contradict each other.")


class Promotion(Authored):
    to: Scope | None = Field(default=None, description="Default: one step wider.")
    force: bool = Field(default=False, description="Pass the guards against paths, session ids and duplicates.")


class Demotion(OnRecord):
    project: ProjectName | None = Field(default=None, description="Default: the project that it came from.")
    session: Name | None = Field(default=None, description="Keep it to this session.")


class RollbackRequest(Reasoned):
    run: Number | None = Field(default=None, description="Undo this whole run.")
    change: Number | None = Field(default=None, description="Undo this one change.")
    force: bool = Field(default=False, description="Undo it even if later changes are lost with it.")


class PurgeRequest(Request):
    id: Name | None = Field(default=None, description="A memory or a turn.")
    session: Name | None = Field(default=None, description="A session, with those of its subagents.")
    project: ProjectName | None = Field(default=None, description="A whole project, or the one that has the session.")
    dry_run: bool = Field(default=False, description="Say what would go, and change nothing.")


class RedactRequest(Request):
    dry_run: bool = Field(default=False, description="Say what holds a secret, and change nothing.")


class UpkeepRequest(Act):
    mode: Literal["manual", "suggest", "tidy"] | None = Field(default=None, description="Default: the setting.")
    dry_run: bool = Field(default=False, description="Say what would be done, and change nothing.")
    now: Moment | None = Field(default=None, description="What ages are relative to.")


class SettingName(Request):
    name: Name = Field(description="A setting's name.")


class SettingValue(SettingName):
    value: Any = Field(description="Its new value. Text is read as it would be in a HARKBACK_* variable.")
