"""Finds what a new memory bears on: the memories that it repeats or contradicts, and the turn that it came from."""

from dataclasses import dataclass, field

from harkback.core import clock
from harkback.core.records import MEMORY_KINDS, Kind, Record
from harkback.indexing import places, reads
from harkback.memory.anchoring import said_in
from harkback.memory.engine import Engine
from harkback.retrieval.query import understand
from harkback.retrieval.rivals import relate
from harkback.retrieval.selection import Filter

DERIVED_KINDS: tuple[Kind, ...] = ("experience", "scene", "persona", "skill")
"""These sum up other records, and are kept up to date by their ref."""
STATEMENT_KINDS = tuple(kind for kind in MEMORY_KINDS if kind not in DERIVED_KINDS)

_NEAREST = 6
_RECENT_TURNS = 60


@dataclass(frozen=True, slots=True)
class Surroundings:
    same: list[Record] = field(default_factory=list)
    rivals: list[Record] = field(default_factory=list)
    anchor: Record | None = None
    """The turn in which the user said it."""


def survey(engine: Engine, record: Record) -> Surroundings:
    if record.kind in DERIVED_KINDS:
        return Surroundings()
    project = places.project_id(engine.db, record.project)
    now = clock.now()
    query, vector = understand(record.text, now), engine.embedder.embed_ahead(record.text)
    sessions = places.session_ids(engine.db, [record.session] if record.session else [])
    wanted = Filter(project=project, now=clock.to_ticks(now), sessions=sessions, kinds=STATEMENT_KINDS)
    same, rivals = [], []
    for other, cosine in engine.ranker.similar(query, vector, wanted, limit=_NEAREST):
        older, newer = sorted((other, record), key=lambda memory: memory.at)
        relation = relate(older.text, newer.text, cosine)
        if relation == "same":
            same.append(other)
        elif relation != "unrelated" and other.compatibility == record.compatibility and other.kind != "event":
            rivals.append(other)
    if record.author == "user":
        return Surroundings(same, rivals)
    turns = reads.by_ids(engine.db, record.cites)
    for session in sessions:
        turns += reads.turns(engine.db, session, first=reads.next_position(engine.db, session) - _RECENT_TURNS)
    if not (anchor := said_in(record.text, turns)):
        spoken = Filter(project=project if record.project else None, now=wanted.now, role="user")
        anchor = said_in(
            record.text, [turn for turn, _ in engine.ranker.similar(query, vector, spoken, limit=_NEAREST)]
        )
    return Surroundings(same, rivals, anchor)
