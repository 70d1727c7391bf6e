"""The verbs of learning: a run, the scenes and personas that it makes, and the cases that it must not harm."""

from collections.abc import Sequence
from dataclasses import dataclass

from harkback.core.errors import InputError
from harkback.core.records import Record
from harkback.core.requests.change import Rewording
from harkback.core.requests.learning import (
    CaseDraft,
    CaseName,
    CheckCases,
    Depth,
    EditPersona,
    EvolveRequest,
    ResetPersona,
    Scenes,
    ShowCase,
    Where,
)
from harkback.core.requests.read import ListRequest
from harkback.indexing.embedder import Progress
from harkback.indexing.storage.queries import learning
from harkback.learning import evolve
from harkback.learning.cases import check
from harkback.learning.cases import store as cases
from harkback.learning.cases.check import Score
from harkback.learning.cases.store import Case
from harkback.learning.evolve import EvolveReport
from harkback.learning.llm.client import Llm
from harkback.learning.summaries import persona, write
from harkback.memory import projects
from harkback.memory.read import search
from harkback.validation import Project, StoreBase, public, request

_AWAITED = 1000


@dataclass(frozen=True, slots=True)
class FrozenCase:
    name: str
    prompt: str
    project: str | None
    must: tuple[str, ...]
    must_not: tuple[str, ...]
    has_rubric: bool
    rubric: str | None = None
    """Only when it was asked for."""


class Evolve(StoreBase):
    @public(EvolveRequest, but=["progress"])
    def evolve(
        self,
        depth: Depth = "full",
        *,
        ended: str | None = None,
        source: str = "library",
        progress: Progress | None = None,
    ) -> EvolveReport:
        """Learn from what was captured, now. A run that makes a frozen case worse is rolled back.

        If it writes more than 1,000 records, their vectors follow in the background, as after an import.
        """
        asked = request(EvolveRequest, locals(), but=["progress"])
        report = evolve.evolve(self.engine, asked, progress=progress)
        if report.run:
            written = learning.written_by(self.engine.db, report.run)
            self.engine.embedder.follow(written, wait=len(written) <= _AWAITED)
            self.engine.index.tidy()
        return report

    @public(Scenes)
    def scenes(self, *, project: Project = None, all_projects: bool = False) -> list[Record]:
        """The active scenes, newest first. Each `cites` its members."""
        asked = request(
            ListRequest, {"project": project, "all_projects": all_projects, "kinds": "scene", "limit": 10_000}
        )
        return search.browse(self.engine, asked)

    @public(Rewording)
    def edit_scene(self, id: str, text: str, *, source: str = "library") -> Record:
        """Put a scene in your own words. Learning then leaves it alone, but for taking out what you forget."""
        asked = request(Rewording, locals())
        if (scene := self.engine.get(id)).kind != "scene":
            raise InputError(f"{scene.id} is no scene: its kind is {scene.kind}.")
        return write.reword(self.engine, scene.id, asked.text, asked.source)

    @public(Where)
    def persona(self, *, project: Project = None) -> Record | None:
        """A project's active persona or, without a project, the user's. `details["version"]` counts its versions."""
        found = persona.of(self.engine, self._name(project))
        return found if found and found.status == "active" else None

    @public(EditPersona)
    def edit_persona(self, text: str, *, project: Project = None, source: str = "library") -> Record:
        """Put a persona in your own words. Learning then leaves it alone, but for taking out what you forget."""
        asked = request(EditPersona, locals())
        return persona.edit(self.engine, self._name(project), asked.text, asked.source)

    @public(ResetPersona)
    def reset_persona(self, *, project: Project = None, source: str = "library") -> Record | None:
        """Hand an edited or forgotten persona back to learning."""
        persona.reset(self.engine, self._name(project), request(ResetPersona, locals()).source)
        return self.persona(project=project)

    @public(CaseDraft)
    def freeze_case(
        self,
        name: str,
        prompt: str | None = None,
        *,
        project: Project = None,
        must: Sequence[str] | None = None,
        must_not: Sequence[str] | None = None,
        rubric: str | None = None,
    ) -> FrozenCase:
        """Add a case, or change the given fields of one. `must` and `must_not` hold ids or pieces of text.

        A piece of text matches whole words, in any letter case. An id matches that record, or a memory that cites it.
        After a run was rolled back for harming a case, the next run learns the rest and leaves out the records at
        fault.

        The LLM judges the recalled notes by `rubric` whenever a run changes them. Without an LLM it is not judged. It
        is encrypted with the key in the store's `rubrics.key`. Backups hold the cases but not the key, and exports hold
        neither.
        """
        return _shown(cases.freeze(self.engine, request(CaseDraft, locals())))

    @public()
    def cases(self) -> list[FrozenCase]:
        """The frozen cases."""
        return [_shown(case) for case in cases.listed(self.engine)]

    @public(ShowCase)
    def case(self, name: str, *, rubric: bool = False) -> FrozenCase:
        """One frozen case. With `rubric`, that is decrypted."""
        case = self._case(name)
        return _shown(case, cases.rubric_of(self.engine, case) if rubric else None)

    @public(CaseName)
    def remove_case(self, name: str) -> None:
        """Remove a frozen case."""
        cases.remove(self.engine, self._case(name))

    @public(CheckCases)
    def check_cases(self, name: str | None = None) -> list[Score]:
        """Score one case, or all, against the store as it is."""
        llm = Llm(self.engine)
        chosen = cases.listed(self.engine) if name is None else [self._case(name)]
        return [check.score(self.engine, case, llm) for case in chosen]

    def _case(self, name: str) -> Case:
        return cases.named(self.engine, request(CaseName, {"name": name}).name)

    def _name(self, project: Project) -> str | None:
        return projects.register(self.engine.db, request(Where, {"project": project}).project)


def _shown(case: Case, rubric: str | None = None) -> FrozenCase:
    return FrozenCase(case.name, case.prompt, case.project, case.must, case.must_not, bool(case.sealed_rubric), rubric)
