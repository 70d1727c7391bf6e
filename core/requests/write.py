"""What a caller asks to have written."""

from pydantic import Field, JsonValue, PrivateAttr

from harkback.core.records import Author, MemoryKind, Role, Scope, Trait
from harkback.core.requests.change import Act
from harkback.core.requests.types import Moment, Name, Names, ProjectName, Request, Share, Text


class MemoryDraft(Request):
    text: Text = Field(description="What to remember, as a statement that stands on its own.")
    kind: MemoryKind = Field(default="note", description="What sort of memory it is.")
    project: ProjectName | None = Field(default=None, description="A path or a name. Without one it is the user's.")
    session: Name | None = Field(default=None, description="The session that it belongs to.")
    scope: Scope | None = Field(default=None, description="Who sees it. Default: the narrowest that is given.")
    ref: Name | None = Field(default=None, description="Your own key. Writing it again updates the record.")
    tags: Names = Field(default=(), description="Labels to filter by.")
    applies_to: Names = Field(default=(), description="The paths, globs and commands that it bears on.")
    importance: Share | None = Field(default=None, description="From 0 to 1. Default 0.5.")
    confidence: Share | None = Field(default=None, description="From 0 to 1. The default depends on the author.")
    compatibility: dict[Trait, Name] = Field(default_factory=dict, description="The stack that it holds for.")
    at: Moment | None = Field(default=None, description="When it was said or became true. Default: now.")
    expires: Moment | None = Field(default=None, description="When it stops being found.")
    pinned: bool = Field(default=False, description="Give it to every session, and keep it from decay.")
    author: Author = Field(default="user", description="Whose word it is.")
    source: Name = Field(default="library", description="The interface, host or file that it came through.")
    cites: Names = Field(default=(), description="The ids of the records that it was derived from.")
    details: dict[str, JsonValue] = Field(default_factory=dict, description="Further JSON to keep with it.")


class TurnDraft(Request):
    role: Role
    text: Text = Field(description="What was said, or a tool's output.")
    ref: Name | None = Field(default=None, description="A key that is unique within the session.")
    speaker: Name | None = Field(default=None, description="Who spoke, or the tool's name.")
    at: Moment | None = Field(default=None, description="When it was said. Default: now.")
    author: Author | None = Field(
        default=None, description='"agent" for a prompt that no person typed, such as a subagent\'s.'
    )
    details: dict[str, JsonValue] = Field(
        default_factory=dict, description="For a tool turn: `args`, and `failed` if the call failed."
    )
    _taken: list[str] = PrivateAttr(default_factory=list)

    @property
    def taken(self) -> list[str]:
        """The secrets that were redacted before the text was cut. No dump or repr holds them."""
        return self._taken


class RememberMany(Act):
    memories: list[MemoryDraft] = Field(description="All of them are written, or none.")


class Capture(Act):
    session: Name
    turns: list[TurnDraft]
    project: ProjectName | None = None
    parent: Name | None = Field(default=None, description="The session that started this one, for a subagent.")
    branch: Name | None = Field(default=None, description="The git branch. Default: the one that `project` is on.")
