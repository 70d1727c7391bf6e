"""What a caller asks of learning: a run, scenes, personas and frozen cases."""

from typing import Annotated, Literal

from pydantic import Field

from harkback.core.requests.change import Act
from harkback.core.requests.types import (
    Name,
    Names,
    ProjectName,
    Request,
    Text,
)

Depth = Literal["review", "upkeep", "full"]


class EvolveRequest(Act):
    depth: Depth = Field(default="full", description="review: only what is new. upkeep: no turns and no LLM.")
    ended: Name | None = Field(default=None, description="A session that is over, whose memories are wrapped up.")


class Where(Request):
    project: ProjectName | None = Field(default=None, description="A path or a name. Without one, the user's own.")


class Scenes(Where):
    all_projects: bool = Field(default=False, description="Look in every project.")


class ResetPersona(Where, Act):
    pass


class EditPersona(Where, Act):
    text: Text = Field(description="The whole new text.")


class CaseDraft(Request):
    """What is left out stays as it is in a case that exists."""

    name: Name = Field(description="The case's name. Writing it again edits the case.")
    prompt: Annotated[Text, Field(max_length=20_000)] | None = Field(default=None, description="What the user says.")
    project: ProjectName | None = Field(default=None, description="Where it is said.")
    must: Names | None = Field(default=None, description="Ids, or pieces of text, that must be recalled.")
    must_not: Names | None = Field(default=None, description="Ids, or pieces of text, that must not be.")
    rubric: str | None = Field(default=None, max_length=4_000, description='What an LLM judges by. "" removes it.')


class CaseName(Request):
    name: Name = Field(description="A case's name.")


class ShowCase(CaseName):
    rubric: bool = Field(default=False, description="Decrypt the rubric.")


class CheckCases(Request):
    name: Name | None = Field(default=None, description="Only this case.")
