"""Turns what recurs into skills, and refines them as evidence comes and goes.

A skill is made from `skills_min_lessons` lessons and decisions of one project that share a tag, or that share a word
and are close in meaning. They are quoted, and those that contradict each other are left out. A procedure that has
worked in three sessions makes one too, with the known fixes for its commands. Names are ASCII, so Chinese subjects are
spelled in pinyin. An LLM, if there is one, writes the name and the description but never the body.

At most 5 such skills wait at a time. A project gets at most 25, from its 1,000 newest lessons and decisions and as many
experiences. Two new lessons on a skill's subject are added under a dated heading, a corrected lesson is replaced, and a
forgotten one is taken out. The published version stays until you approve this refinement. What you reject or roll back
is not proposed again.

An agent's further edits add up in one refinement. If you edit a skill while a refinement waits, the refinement is
carried over to your version. Where both changed the same lines it keeps both, and your description wins.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count, takewhile

from harkback.core import clock
from harkback.core.details import ExperienceDetails, SkillDetails
from harkback.core.errors import InputError
from harkback.core.records import RETIRED, STATUSES, Kind, Record, Status
from harkback.core.vectors import Floats
from harkback.indexing.storage import project_ids, reads, vectors
from harkback.indexing.storage.queries import learning
from harkback.learning import cursors
from harkback.learning.llm.client import Llm
from harkback.learning.skills import publish, queries, sections, templates, topics
from harkback.learning.skills.queries import Skill
from harkback.learning.skills.templates import Draft
from harkback.learning.skills.write import Hand, create, revise
from harkback.memory.admin.import_records import UNKNOWN_PROJECT
from harkback.memory.engine import Engine
from harkback.memory.read import visibility
from harkback.memory.write import versions
from harkback.memory.write.transaction import batch, running

_HAND = Hand("agent", "crystallise")
_LIVE: tuple[Status, ...] = ("active", "pending")
_LEAST_CONFIDENCE = 0.5
_LONGEST_LESSON = 1_000
_CONSIDERED = 1_000
"""So many of a project's newest lessons and decisions are read, and as many experiences."""
_MOST_LESSONS = 40
_LEAST_SESSIONS = 3
_LEAST_NEW = 2
_MOST_WAITING = 5
"""A first import must not bury the user in proposals."""
_MOST_PER_PROJECT = 25
"""Hosts list every skill in every request, and some cut the list short."""


@dataclass(slots=True)
class Crystallised:
    """Each list holds names of skills."""

    created: list[str] = field(default_factory=list)
    refined: list[str] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)
    """Those of the above that wait for approval."""
    refused: dict[str, str] = field(default_factory=dict)


def crystallise(
    engine: Engine, llm: Llm | None = None, *, again: bool = False, stopping: Callable[[], bool] = bool
) -> Crystallised:
    """Propose skills for all projects. Without new evidence a second run changes nothing.

    With `again`, it also reads the projects in which nothing has changed.
    """
    report, settings = Crystallised(), engine.settings()
    if not (settings.enabled and settings.skills_enabled):
        return report
    rounds = cursors.Rounds(engine, "skills", ("lesson", "decision", "experience", "skill"), again=again)
    skills, edited = queries.every(engine, STATUSES), publish.edited(engine)
    tended = [s for s in skills if s.details.origin == "crystallised" and s.record.status in _LIVE and s.is_own(edited)]
    refinable = {skill.record.project for skill in tended}
    due = [project for project in rounds.due() if project in refinable or _has_room(engine, project)]
    fresh, additions = _evidence(engine, skills, takewhile(lambda _: not stopping(), due))
    if stopping():
        return report
    unfinished = set()
    with running(engine, "crystallise", _HAND.source):
        for skill in tended:
            _refine(engine, skill, additions[skill.record.id], report)
        for project, draft in sorted(fresh, key=lambda item: -len(item[1].lines)):
            if project not in unfinished and _has_room(engine, project):
                _create(engine, project, templates.reworded(draft, llm, project) if llm else draft, report)
            else:
                unfinished.add(project)
    if not report.refused:
        unfinished |= {skill.record.project for skill in skills if skill.record.id in edited}
        rounds.finish([project for project in due if project not in unfinished])
    return report


def _evidence(
    engine: Engine, skills: Sequence[Skill], projects: Iterable[str | None]
) -> tuple[list[tuple[str | None, Draft]], defaultdict[str, dict[str, str]]]:
    """The drafts of new skills, and the lines to add to each skill that exists."""
    spent, holders = _spent(engine), defaultdict(set)
    for place, skill in enumerate(skills):
        for uid in skill.details.lines:
            holders[uid].add(place)
    fresh = []
    additions: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for project in projects:
        for draft in _drafts(engine, project):
            sharing = sorted({place for uid in draft.lines for place in holders.get(uid, ())})
            if owner := _owner([skills[place] for place in sharing], draft):
                additions[owner.record.id] |= {uid: line for uid, line in draft.lines.items() if uid not in spent}
            elif spent.isdisjoint(draft.lines):
                fresh.append((project, draft))
    return fresh, additions


def _drafts(engine: Engine, project: str | None) -> Iterator[Draft]:
    settings = engine.settings()
    lessons = [each for each in _lasting(engine, project, "lesson", "decision") if each.confidence >= _LEAST_CONFIDENCE]
    for topic in topics.topics(_settled(lessons), _vectors(engine, lessons), settings.skills_min_lessons):
        safe = [each for each in topic.lessons if not visibility.guarded(engine, each.text)]
        best = sorted(safe, key=lambda lesson: (-lesson.observations, -lesson.importance))[:_MOST_LESSONS]
        if len(best) >= settings.skills_min_lessons:
            yield templates.of_topic(replace(topic, lessons=tuple(best)))
    seen = [(each, ExperienceDetails.of(each)) for each in _lasting(engine, project, "experience")]
    for procedure, steps in _procedures(seen):
        fixes = [each for each, known in seen if known.type == "fix" and known.command in steps]
        yield templates.of_procedure(procedure, fixes[:5])


def _lasting(engine: Engine, project: str | None, *kinds: Kind) -> list[Record]:
    if project == UNKNOWN_PROJECT:
        return []
    now, ids = clock.now(), [project_ids.project_id(engine.db, project)]
    return [
        each
        for each in reads.browse(engine.db, kinds=kinds, statuses=["active"], projects=ids, limit=_CONSIDERED)
        if each.scope != "session" and not each.has_expired(now) and len(each.text) <= _LONGEST_LESSON
    ]


def _settled(lessons: Sequence[Record]) -> list[Record]:
    """Leave out both sides of a contradiction, until the user has chosen one."""
    active = {lesson.id for lesson in lessons}
    pairs = [(each.id, other) for each in lessons for other in each.conflicts if other in active]
    disputed = {uid for pair in pairs for uid in pair}
    return [lesson for lesson in lessons if lesson.id not in disputed]


def _procedures(seen: Sequence[tuple[Record, ExperienceDetails]]) -> Iterable[tuple[Record, tuple[str, ...]]]:
    """Of the ways to one end that have worked in several sessions, the most trodden, each with its steps."""
    return {
        templates.of_procedure(each, []).bundle.name: (each, known.steps)
        for each, known in sorted(seen, key=lambda pair: len(pair[1].sessions))
        if known.type == "procedure" and known.purpose and known.steps and len(known.sessions) >= _LEAST_SESSIONS
    }.values()


def _vectors(engine: Engine, records: Sequence[Record]) -> dict[str, Floats]:
    if vectors.encoder_of(engine.db) is None:
        return {}
    first = learning.first_passages(engine.db, [record.id for record in records])
    owners = {passage: uid for uid, passage in first.items()}
    passages, rows = vectors.read(engine.db, list(owners))
    return {owners[passage]: row for passage, row in zip(passages.tolist(), rows, strict=True)}


def _spent(engine: Engine) -> set[str]:
    """What is in a skill, or was in a proposal that the user turned down or a skill that they put away."""
    records = reads.browse(engine.db, kinds=["skill"], statuses=[each for each in STATUSES if each != "superseded"])
    return {uid for record in records for uid in SkillDetails.of(record).lines}


def _owner(skills: Sequence[Skill], draft: Draft) -> Skill | None:
    """The skill that was made from the same records, whatever has become of it."""
    sharing = [
        (skill.record.status in _LIVE, shared, place)
        for place, skill in enumerate(skills)
        if skill.record.status != "superseded" and (shared := len(draft.lines.keys() & skill.details.lines))
    ]
    return skills[max(sharing)[2]] if sharing else None


def _has_room(engine: Engine, project: str | None) -> bool:
    waiting, here = queries.every(engine, ["pending"]), queries.every(engine, _LIVE, within=[project])
    return _made(waiting) < _MOST_WAITING and _made(here) < _MOST_PER_PROJECT


def _made(skills: Sequence[Skill]) -> int:
    return sum(skill.details.origin == "crystallised" for skill in skills)


def _create(engine: Engine, project: str | None, draft: Draft, report: Crystallised) -> None:
    taken = {skill.name for skill in queries.every(engine, STATUSES, within={None, project})}
    numbered = (f"{draft.bundle.name[:56].rstrip('-')}-{number}" for number in count(2))
    name = next(name for name in chain([draft.bundle.name], numbered) if name not in taken)
    bundle, details = replace(draft.bundle, name=name), {"lines": draft.lines}
    try:
        record = create(engine, bundle, project, _HAND, origin="crystallised", cites=list(draft.lines), details=details)
    except InputError as error:
        report.refused[name] = str(error)
        return
    report.created.append(name)
    report.pending += [name] if record.status == "pending" else []


def _refine(engine: Engine, skill: Skill, new: dict[str, str], report: Crystallised) -> None:
    try:
        with batch(engine, "crystallise", _HAND.source, vectors=False):
            if reads.by_id(engine.db, skill.record.id) != skill.record:
                return
            base = queries.waiting(engine, skill) or skill
            body, lines = _brought_up_to_date(engine, base, queries.rejected(engine, skill))
            new = dict([item for item in new.items() if item[0] not in lines][: max(_MOST_LESSONS - len(lines), 0)])
            if body == base.bundle.body and len(new) < _LEAST_NEW:
                return
            body = sections.add_update(body, list(new.values()), clock.now().astimezone().date()) if new else body
            bundle = replace(base.bundle, body=sections.fold(body) if skill.record.status == "pending" else body)
            record = revise(engine, skill, bundle, _HAND, cites=[*lines, *new], details={"lines": lines | new})
    except InputError as error:
        report.refused[skill.name] = str(error)
        return
    if record != base.record:
        report.refined.append(skill.name)
        report.pending += [skill.name] if record.status == "pending" else []


def _brought_up_to_date(engine: Engine, skill: Skill, rejected: Sequence[Skill]) -> tuple[str, dict[str, str]]:
    """The body and its lines, with what was corrected as it reads now and without what was forgotten."""
    body, lines = skill.bundle.body, dict(skill.details.lines)
    for source in reads.by_ids(engine.db, list(lines)):
        now = _as_it_stands(engine, source)
        uid, line = (now.id, templates.part(now)) if now else (source.id, "")
        asked = [each.details.lines for each in rejected if source.id in each.record.cites]
        declined = any(proposed.get(uid, "") == line for proposed in asked)
        if line != lines[source.id] and not declined:
            body = sections.replace_item(body, lines.pop(source.id), "" if uid in lines else line)
            lines |= {uid: line} if line else {}
    return body, lines


def _as_it_stands(engine: Engine, record: Record) -> Record | None:
    record = versions.latest(engine, record)
    return None if record.status in RETIRED or record.has_expired(clock.now()) else record
