"""Finds skills, their waiting refinements and their earlier versions."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Literal

from harkback.core.details import SkillDetails
from harkback.core.errors import InputError, NotFoundError
from harkback.core.records import Record, Status
from harkback.indexing.storage import project_ids, reads
from harkback.indexing.storage.queries.skills import earlier_states
from harkback.memory import projects
from harkback.memory.engine import Engine
from harkback.memory.write import skill_files
from harkback.memory.write.skill_files import Bundle
from harkback.memory.write.versions import chain, latest

State = Literal["stale", Status]
ON_THE_SHELF: tuple[Status, ...] = ("active", "pending", "archived")


@dataclass(frozen=True)
class Skill:
    record: Record
    bundle: Bundle

    @cached_property
    def details(self) -> SkillDetails:
        return SkillDetails.of(self.record)

    @property
    def name(self) -> str:
        return self.bundle.name

    @property
    def version(self) -> int:
        return self.details.version

    @property
    def state(self) -> State:
        return "stale" if self.record.status == "active" and self.record.stale_since else self.record.status

    def is_own(self, edited: Collection[str]) -> bool:
        """May Harkback change it unasked? `edited` holds the ids of the skills whose copies the user has changed."""
        return (
            self.details.origin in ("crystallised", "agent") and not self.record.pinned and self.record.id not in edited
        )


@dataclass(frozen=True, slots=True)
class Version:
    number: int
    at: datetime
    bundle: Bundle


def among(records: Iterable[Record]) -> list[Skill]:
    return [Skill(record, bundle) for record in records if (bundle := skill_files.of(record))]


def every(
    engine: Engine, statuses: Sequence[Status] = ON_THE_SHELF, *, within: Collection[str | None] | None = None
) -> list[Skill]:
    """The skills of all projects or of some, oldest first. A refinement that waits is no skill of its own."""
    ids = None if within is None else [project_ids.project_id(engine.db, project) for project in within]
    records = reads.browse(engine.db, kinds=["skill"], statuses=statuses, projects=ids)
    own = [record for record in records if not (record.supersedes and record.status in ("pending", "rejected"))]
    return among(sorted(own, key=lambda record: (record.created, record.id)))


def seen_from(engine: Engine, project: str | None, statuses: Sequence[Status] = ON_THE_SHELF) -> list[Skill]:
    return every(engine, statuses, within={None, projects.name_of(engine.db, project)})


def find(engine: Engine, name: str, project: str | None, *, any_project: bool = True) -> Skill:
    """By name, or by the id of any of its versions. With `any_project`, an id may be that of another project's."""
    statuses: tuple[Status, ...] = (*ON_THE_SHELF, "forgotten")
    uid = None
    if record := reads.by_id(engine.db, name):
        uid = record.supersedes if record.status == "pending" and record.supersedes else latest(engine, record).id
    known = seen_from(engine, project, statuses)
    if record and any_project:
        known = every(engine, statuses, within={record.project, latest(engine, record).project})
    if not (named := [skill for skill in known if (skill.record.id == uid if uid else skill.name == name)]):
        raise NotFoundError(f"No skill here is called {name[:64]!r}.")
    ranks = [
        (record.status not in ("active", "pending"), record.project is None, statuses.index(record.status))
        for record in (skill.record for skill in named)
    ]
    best = [skill for skill, rank in zip(named, ranks, strict=True) if rank == min(ranks)]
    if len(best) > 1:
        raise InputError(f"Several skills are called {name}. Give an id: {', '.join(s.record.id for s in best)}.")
    return best[0]


def rejected(engine: Engine, skill: Skill) -> list[Skill]:
    """The refinements of any of its versions that the user turned down."""
    proposed = [each for old in lineage(engine, skill.record) for each in reads.successors(engine.db, old.id)]
    return among(record for record in proposed if record.status == "rejected")


def waiting(engine: Engine, skill: Skill) -> Skill | None:
    """The refinement of a skill that waits for approval."""
    proposed = reads.successors(engine.db, skill.record.id)
    return next(reversed(among(record for record in proposed if record.status == "pending")), None)


def lineage(engine: Engine, record: Record) -> list[Record]:
    """The records that a skill has been, oldest first. An approved refinement takes the place of its record."""
    return chain(engine, record.id) if record.supersedes else [record]


def versions(engine: Engine, skill: Skill) -> list[Version]:
    """Each version that has been live, as far as the history goes, and the present one. Oldest first."""
    found: dict[int, Version] = {}
    for record in lineage(engine, skill.record):
        states = [replace(record, updated=at, details=details) for at, details in earlier_states(engine.db, record.id)]
        for state in among([*states, record]):
            if state.version not in found or found[state.version].bundle != state.bundle:
                found[state.version] = Version(state.version, state.record.updated, state.bundle)
    return [found[number] for number in sorted(found) if number <= skill.version]


def version(engine: Engine, skill: Skill, number: int) -> Version:
    known = {version.number: version for version in versions(engine, skill)}
    if number not in known:
        raise NotFoundError(f"{skill.name} has no version {number}. It has {', '.join(map(str, known))}.")
    return known[number]
