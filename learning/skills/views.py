"""Skills as they are listed and shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from difflib import unified_diff

from harkback.core.details import Origin
from harkback.learning.skills import folder, publish, queries, usage
from harkback.learning.skills.queries import Skill, State
from harkback.memory.engine import Engine


@dataclass(frozen=True, slots=True, kw_only=True)
class SkillSummary:
    id: str
    name: str
    description: str
    project: str | None
    state: State
    version: int
    origin: Origin
    scripts: list[str]
    loads: int
    recalls: int
    last_used: datetime | None
    refinement: str | None
    """The id of the refinement that waits for approval."""
    folders: list[str]
    """Where hosts find it."""
    edited_folders: list[str]
    """Those of `folders` that the user has changed, and that Harkback therefore leaves alone."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SkillText:
    summary: SkillSummary
    version: int
    """The one that is shown."""
    description: str
    body: str
    files: dict[str, str]
    versions: dict[int, datetime]
    changes: str
    """What the waiting refinement would change, as a unified diff."""


def summaries(engine: Engine, skills: Sequence[Skill]) -> list[SkillSummary]:
    used, live = usage.uses(engine, skills), publish.live_copies(engine, skills)
    return [
        SkillSummary(
            id=skill.record.id,
            name=skill.name,
            description=skill.bundle.description,
            project=skill.record.project,
            state=skill.state,
            version=skill.version,
            origin=skill.details.origin,
            scripts=skill.bundle.scripts,
            loads=used[skill.record.id].loads,
            recalls=used[skill.record.id].recalls,
            last_used=used[skill.record.id].last,
            refinement=proposal.record.id if (proposal := queries.waiting(engine, skill)) else None,
            folders=[str(copy.path) for copy in live.get(skill.record.id, ())],
            edited_folders=[str(copy.path) for copy in live.get(skill.record.id, ()) if copy.is_edited()],
        )
        for skill in skills
    ]


def whole(engine: Engine, skill: Skill, number: int | None) -> SkillText:
    shown = queries.version(engine, skill, skill.version if number is None else number)
    proposal = queries.waiting(engine, skill)
    return SkillText(
        summary=summaries(engine, [skill])[0],
        version=shown.number,
        description=shown.bundle.description,
        body=shown.bundle.body,
        files=dict(shown.bundle.files),
        versions={version.number: version.at for version in queries.versions(engine, skill)},
        changes=_changes(skill, proposal) if proposal else "",
    )


def _changes(skill: Skill, proposal: Skill) -> str:
    old, new = folder.texts(skill), folder.texts(proposal)
    return "\n".join(
        line
        for path in old | new
        for line in unified_diff(old.get(path, "").split("\n"), new.get(path, "").split("\n"), path, path, lineterm="")
    )
