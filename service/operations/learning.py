"""Learning runs, scenes, personas and frozen cases."""

from pydantic import Field

from harkback.core.records import Record
from harkback.core.requests.types import Name, ProjectName, Text
from harkback.evolve import EvolveRequest, FrozenCase
from harkback.learning.cases.check import Score
from harkback.learning.cases.store import CaseDraft
from harkback.learning.evolve import EvolveReport
from harkback.service.operations.registry import ById, Request, Sourced, operation
from harkback.store import Store


class Evolve(EvolveRequest):
    source: Name = Field(default="http", description="The interface that asks, for the history.")


class Where(Request):
    project: ProjectName | None = Field(default=None, description="A path or a name. Without one, the user's own.")


class Scenes(Where):
    all_projects: bool = Field(default=False, description="Look in every project.")


class Reworded(Sourced):
    text: Text = Field(description="The whole new text.")


class EditScene(ById, Reworded):
    pass


class EditPersona(Where, Reworded):
    pass


class ResetPersona(Where, Sourced):
    pass


class Named(Request):
    name: Name = Field(description="A case's name.")


class ShowCase(Named):
    rubric: bool = Field(default=False, description="Decrypt the rubric.")


class CheckCases(Request):
    name: Name | None = Field(default=None, description="Only this case.")


@operation()
def evolve(store: Store, request: Evolve) -> EvolveReport:
    """Learn from what was captured, now."""
    return store.evolve(**dict(request))


@operation()
def scenes(store: Store, request: Scenes) -> list[Record]:
    """List the scenes."""
    return store.scenes(**dict(request))


@operation()
def edit_scene(store: Store, request: EditScene) -> Record:
    """Put a scene in your own words."""
    return store.edit_scene(**dict(request))


@operation()
def persona(store: Store, request: Where) -> Record | None:
    """A project's persona, or the user's."""
    return store.persona(**dict(request))


@operation()
def edit_persona(store: Store, request: EditPersona) -> Record:
    """Put a persona in your own words."""
    return store.edit_persona(**dict(request))


@operation()
def reset_persona(store: Store, request: ResetPersona) -> Record | None:
    """Hand a persona back to learning."""
    return store.reset_persona(**dict(request))


@operation()
def cases(store: Store, request: Request) -> list[FrozenCase]:
    """List the frozen cases."""
    return store.cases()


@operation()
def case(store: Store, request: ShowCase) -> FrozenCase:
    """One frozen case."""
    return store.case(**dict(request))


@operation()
def freeze_case(store: Store, request: CaseDraft) -> FrozenCase:
    """Add a frozen case, or change one."""
    return store.freeze_case(**dict(request))


@operation()
def remove_case(store: Store, request: Named) -> None:
    """Remove a frozen case."""
    store.remove_case(request.name)


@operation()
def check_cases(store: Store, request: CheckCases) -> list[Score]:
    """Score the frozen cases against the store as it is."""
    return store.check_cases(request.name)
