"""Moves unused skills to stale and on to archived, and proposes merges and folds. It deletes nothing.

It runs with each full `evolve`, and leaves out what you wrote, edited, pinned or imported. A skill is stale when it has
not been loaded, recalled or changed for `curator_stale_days`, and one use makes it active again. After
`curator_archive_days` as stale, it is archived and leaves the hosts.

A load is a captured call of the host's skill tool, a call that reads the skill's `SKILL.md`, or a captured prompt that
starts with `/NAME` or `$NAME`. Claude Code's `/NAME` is captured only with a request after it, so pin such a skill.

It proposes to merge two skills of a project that share 55% of their words, and to fold one that has four dated
sections. Before each run it takes a snapshot of each skill's state and version, which the activity log keeps for 90
days. A pause is kept with the records, so a backup holds it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import combinations
from typing import Literal

from harkback.core import clock
from harkback.core.errors import NotFoundError
from harkback.core.text.terms import analyse, topical
from harkback.learning.skills import edit, publish, queries, sections, usage
from harkback.learning.skills.queries import Skill
from harkback.learning.skills.write import Hand
from harkback.memory.engine import Engine
from harkback.memory.write.transaction import Writer, batch

_HAND = Hand("agent", "curator")
_EVENT, _PAUSED = "curator", "curator_paused"
_MERGE_OVERLAP = 0.55
_FOLD_UPDATES = 4
_MOST_SNAPSHOTS = 50


@dataclass(frozen=True, slots=True)
class Suggestion:
    action: Literal["merge", "fold"]
    names: list[str]
    """For a merge, the first is the one to keep."""
    ids: list[str]
    project: str | None
    reason: str


@dataclass(slots=True)
class Curation:
    """The names of the skills that a run moved to each state."""

    stale: list[str] = field(default_factory=list)
    archived: list[str] = field(default_factory=list)
    active: list[str] = field(default_factory=list)
    suggestions: list[Suggestion] = field(default_factory=list)
    snapshot: int | None = None
    """How things stood before. None if it did not run."""


@dataclass(frozen=True, slots=True)
class Snapshot:
    id: int
    at: datetime
    skills: int


@dataclass(frozen=True, slots=True)
class CuratorStatus:
    paused: bool
    snapshots: list[Snapshot]
    """Newest first."""
    suggestions: list[Suggestion]


def curate(engine: Engine, *, asked: bool = False, dry_run: bool = False) -> Curation:
    """One run over the skills that Harkback wrote. While the curator is paused it runs only if the user `asked`."""
    report = Curation()
    if not dry_run:
        # A crash can come between a change and its copies, and a skill can expire.
        publish.follow(engine, thorough=True)
    if not asked and is_paused(engine):
        return report
    edited = publish.edited(engine)
    used = usage.uses(engine, _own(engine, edited))
    with batch(engine, "curate", _HAND.source, vectors=False) as writer:
        skills = _own(engine, edited)
        report.snapshot = None if dry_run or not skills else _take_snapshot(engine, skills)
        for skill in skills:
            if skill.record.status == "active" and skill.record.id in used:
                state = _due_state(engine, skill, used[skill.record.id].last)
                if state != skill.state:
                    getattr(report, state).append(skill.name)
                    if not dry_run:
                        _move(engine, writer, skill, state, _HAND)
    report.suggestions = list(_suggestions(_own(engine, edited)))
    return report


def is_paused(engine: Engine) -> bool:
    settings = engine.settings()
    return not (settings.enabled and settings.curator_enabled) or bool(engine.db.meta(_PAUSED))


def pause(engine: Engine, paused: bool) -> None:
    with engine.db.transaction():
        engine.db.set_meta(_PAUSED, paused)


def status(engine: Engine) -> CuratorStatus:
    events = engine.activity.events([_EVENT], limit=_MOST_SNAPSHOTS)
    snapshots = [Snapshot(event.id, event.at, len(event.details["skills"])) for event in events]
    return CuratorStatus(is_paused(engine), snapshots, list(_suggestions(_own(engine, publish.edited(engine)))))


def roll_back(engine: Engine, snapshot: int | None, source: str) -> list[str]:
    """Give each skill the state and the text that it had in a snapshot, and return the names of those that changed.

    The default is the newest snapshot that differs from how things stand.
    """
    events = [each for each in engine.activity.events([_EVENT], limit=-1) if snapshot in (None, each.id)]
    if not events:
        raise NotFoundError("There is no such snapshot. `harkback curator status` lists them.")
    edited = publish.edited(engine)
    with batch(engine, "curator rollback", source, vectors=False) as writer:
        skills = _own(engine, edited)
        owner = {old.id: skill for skill in skills for old in queries.lineage(engine, skill.record)}
        for event in events:
            then = [(owner[uid], was) for uid, was in event.details["skills"].items() if uid in owner]
            if changed := [skill.name for skill, was in then if _put_back(engine, writer, skill, source, *was)]:
                return changed
    return []


def _own(engine: Engine, edited: set[str]) -> list[Skill]:
    return [skill for skill in queries.every(engine, ["active", "archived"]) if skill.is_own(edited)]


def _take_snapshot(engine: Engine, skills: Sequence[Skill]) -> int:
    """The history has the text of each version, so a snapshot holds none that a purge would have to find."""
    engine.activity.note(_EVENT, {"skills": {skill.record.id: [skill.state, skill.version] for skill in skills}})
    return engine.activity.events([_EVENT], limit=1)[0].id


def _due_state(engine: Engine, skill: Skill, last_use: datetime | None) -> str:
    settings, now, record = engine.settings(), clock.now(), skill.record
    if now - max(record.updated, last_use or record.updated) < timedelta(days=settings.curator_stale_days):
        return "active"
    # It is stale for a while first, so that a long holiday does not empty the hosts' folders at once.
    since = record.stale_since if record.stale_since and skill.state == "stale" else now
    unused = last_use is None or last_use < since
    return "archived" if unused and now - since >= timedelta(days=settings.curator_archive_days) else "stale"


def _move(engine: Engine, writer: Writer, skill: Skill, state: str, hand: Hand) -> None:
    record = skill.record
    if state == "archived":
        edit.archive(engine, skill, hand, "unused" if hand is _HAND else None)
    elif state == "stale":
        # Marking it is no sign of life.
        writer.change(record, "stale", hand.author, stale_since=clock.now(), updated=record.updated)
    else:
        edit.restore(engine, skill, hand)


def _put_back(engine: Engine, writer: Writer, skill: Skill, source: str, state: str, number: int) -> bool:
    hand = Hand("user", source)
    then = next(
        (version.bundle for version in queries.versions(engine, skill) if version.number == number), skill.bundle
    )
    if (state, then) == (skill.state, skill.bundle) or state == skill.state == "archived":
        return False
    skill = Skill(edit.restore(engine, skill, hand), skill.bundle)
    if then != skill.bundle:
        skill = Skill(edit.roll_back(engine, skill, hand, number=number), then)
    _move(engine, writer, skill, state, hand)
    return True


def _suggestions(skills: Sequence[Skill]) -> Iterator[Suggestion]:
    active = [skill for skill in skills if skill.record.status == "active"]
    words = {skill.record.id: set(topical(analyse(skill.bundle.body).words)) for skill in active}
    paired: set[str] = set()
    by_project = defaultdict(list)
    for skill in active:
        by_project[skill.record.project].append(skill)
    for older, newer in (pair for together in by_project.values() for pair in combinations(together, 2)):
        ids = [older.record.id, newer.record.id]
        if paired.isdisjoint(ids):
            ours, theirs = words[ids[0]], words[ids[1]]
            if (overlap := len(ours & theirs) / max(len(ours | theirs), 1)) >= _MERGE_OVERLAP:
                paired.update(ids)
                reason = f"they share {overlap:.0%} of their words"
                yield Suggestion("merge", [older.name, newer.name], ids, older.record.project, reason)
    for skill in active:
        if (updates := sections.count_updates(skill.bundle.body)) >= _FOLD_UPDATES:
            reason = f"it has {updates} dated sections"
            yield Suggestion("fold", [skill.name], [skill.record.id], skill.record.project, reason)
