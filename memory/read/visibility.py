"""What an agent may be shown. Queries apply the filter as a mask over all passages, and the rest record by record."""

from collections.abc import Sequence
from dataclasses import fields

from harkback.core import clock
from harkback.core.kinds import RULES
from harkback.core.records import RETIRED, Hit, Record
from harkback.indexing.passage_table import NEVER
from harkback.indexing.storage import project_ids, reads
from harkback.memory import projects
from harkback.memory.engine import Engine
from harkback.memory.safety.guard import scan
from harkback.retrieval.filters import Filter
from harkback.retrieval.project_stack import mismatch, stack_of

_SHARED_FIELDS = [field.name for field in fields(Hit) if field.name not in ("relevance", "why", "paired")]


def injection_filter(engine: Engine, project: str | None, session: str | None, now: int | None = None) -> Filter:
    """What may be injected into a session."""
    db = engine.db
    return Filter(
        project=projects.find(db, project)[1],
        now=clock.to_ticks(clock.now()) if now is None else now,
        sessions=project_ids.session_ids(db, project_ids.lineage(db, session)) if session else (),
        min_confidence=engine.settings().recall_min_confidence,
        stack=stack_of(projects.working_tree(project)),
        injectable=True,
        in_context=project_ids.session_ids(db, [session]) if session else (),
        context_since=(engine.activity.get(session, "compacted") if session else None) or -NEVER,
    )


def left_out(engine: Engine, record: Record, wanted: Filter) -> str | None:
    """Why an injection filter does not let a record through, if it does not."""
    project = project_ids.project_id(engine.db, record.project)
    session = project_ids.session_id(engine.db, record.session, project)
    reasons = {
        "project": project not in (0, wanted.project),
        "tool output": record.role == "tool",
        "session": record.scope == "session" and session not in (wanted.sessions or ()),
        "in context": record.role
        and session in wanted.in_context
        and clock.to_ticks(record.at) >= wanted.context_since,
        "withdrawn": out_of_force(engine, record),
        "undone": record.verdict == "undone",
        "momentary": record.verdict == "momentary",
        "summary": RULES[record.kind].summary and record.author == "agent" and record.cites,
        "confidence": record.confidence < wanted.min_confidence and not record.pinned,
        "compatibility": mismatch(record.compatibility, wanted.stack),
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def guarded(engine: Engine, text: str) -> str | None:
    """The guard's objection to a text."""
    finding = scan.scan(text, exempt=engine.settings().guard_exempt_rules)
    return f"guard: {finding.rule}" if finding else None


def as_hit(record: Record) -> Hit:
    why = {"stale": list(record.stale)} if record.stale else {}
    return Hit(**{name: getattr(record, name) for name in _SHARED_FIELDS}, relevance=1.0, why=why)


def is_within(engine: Engine, record: Record, project: str | None, session: str | None) -> bool:
    """Is it the user's or this project's, and no other session's own? Without a session, every session's counts."""
    db = engine.db
    if record.project is not None and project_ids.project_id(db, record.project) != projects.find(db, project)[1]:
        return False
    return record.scope != "session" or session is None or record.session in project_ids.lineage(db, session)


def out_of_force(engine: Engine, record: Record) -> str | None:
    """Why a record no longer counts, or does not yet."""
    if record.status != "active":
        return record.status
    if record.expires and record.expires <= clock.now():
        return "expired"
    return "withdrawn" if record.kind == "turn" and _withdrawn(engine, [record.id]) else None


def fit_to_show(engine: Engine, hits: Sequence[Hit]) -> list[Hit]:
    """Leave out what the guard objects to, and the turns that a retired memory came from."""
    withdrawn = _withdrawn(engine, [hit.id for hit in hits if hit.kind == "turn"])
    exempt = engine.settings().guard_exempt_rules
    return [hit for hit in hits if hit.id not in withdrawn and not scan.scan(hit.text, exempt=exempt)]


def around(engine: Engine, turn: Record, *, before: int, after: int) -> list[Record]:
    """A turn and its active neighbours, in order. A memory has none."""
    if turn.position is None:
        return [turn]
    session = project_ids.session_id(engine.db, turn.session, project_ids.project_id(engine.db, turn.project))
    earlier, later = (reads.next_turns(engine.db, session, turn.position, count) for count in (-before, after))
    return [*earlier, turn, *later]


def _withdrawn(engine: Engine, turns: Sequence[str]) -> set[str]:
    return {uid for memory in reads.citing(engine.db, turns) if memory.status in RETIRED for uid in memory.cites}
