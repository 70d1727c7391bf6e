"""Finds what a new memory bears on: the memories that it repeats or contradicts, and the turn that it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from harkback.core import clock
from harkback.core.kinds import DERIVED_KINDS, STATEMENT_KINDS
from harkback.core.records import RETIRED, Record
from harkback.core.text.relations import content_words
from harkback.core.text.said_by_user import said_in
from harkback.indexing.storage import project_ids, reads
from harkback.memory.engine import Engine
from harkback.memory.write.approval_policy import is_quoted
from harkback.memory.write.bearing import OPPOSED, Relation, relate
from harkback.memory.write.paraphrase import paraphrased_in
from harkback.retrieval.filters import Filter
from harkback.retrieval.query import understand

_NEAREST = 6
_MOST_COMPARED = 5
_LEAST_COSINE = 0.08
_RECENT_TURNS = 60


@dataclass(frozen=True, slots=True)
class Similar:
    bearings: list[tuple[Record, Relation]] = field(default_factory=list)
    anchor: Record | None = None
    """The turn in which the user said it."""

    def having(self, *relations: Relation) -> list[Record]:
        return [other for other, relation in self.bearings if relation in relations]


def survey(engine: Engine, record: Record, *, beside: Sequence[Record] = ()) -> Similar:
    """`beside` are memories that the indexes do not hold yet."""
    if record.kind in DERIVED_KINDS:
        return Similar()
    search = _Search(engine, record)
    words = set(content_words(record.text))
    unindexed = sorted(beside, key=lambda other: -len(words.intersection(content_words(other.text))))
    bearings = _compare(engine, record, [*search.nearest(), *unindexed[:2]])
    if record.author == "user":
        return Similar(bearings)
    # An agent must not get past a verdict, or fill the queue, by changing a comma.
    dormant = replace(search.memories, statuses=("pending", "archived", *RETIRED))
    earlier = _compare(engine, record, search.nearest(dormant)[:3])
    return Similar(bearings + [found for found in earlier if found[1] in ("equal", "same")], search.anchor())


def neighbours(engine: Engine, record: Record) -> tuple[list[Record], list[Record]]:
    """The active memories that say the same as this one, and those that may contradict it."""
    found = Similar(_compare(engine, record, _Search(engine, record).nearest()))
    return found.having("equal", "same"), found.having(*OPPOSED)


def earlier_prompts(engine: Engine, record: Record, turn: Record) -> list[Record]:
    """What the user typed in other sessions before this turn, and is most like the memory."""
    search = _Search(engine, record)
    found = search.nearest(search.spoken)
    return [other for other in found if other.session != turn.session and other.known_since < turn.known_since]


def _compare(engine: Engine, record: Record, others: Sequence[Record]) -> list[tuple[Record, Relation]]:
    others = [other for other in others if other.id != record.id]
    pairs = [
        (other.text, record.text) if other.known_since <= record.known_since else (record.text, other.text)
        for other in others
    ]
    return [
        (other, relation)
        for other, relation in zip(others, relate(engine, pairs), strict=True)
        # What happened stays true, and what holds for one stack says nothing of another.
        if relation not in OPPOSED or (other.compatibility == record.compatibility and other.kind != "event")
    ]


class _Search:
    def __init__(self, engine: Engine, record: Record) -> None:
        self._engine, self._record = engine, record
        now = clock.now()
        self._query, self._vector = understand(record.text, now), engine.embedder.embed_ahead(record.text)
        self.memories = Filter(
            project=project_ids.project_id(engine.db, record.project),
            now=clock.to_ticks(now),
            sessions=project_ids.session_ids(engine.db, [record.session] if record.session else []),
            kinds=STATEMENT_KINDS,
        )
        self.spoken = Filter(
            project=self.memories.project if record.project else None, now=self.memories.now, role="user"
        )

    def nearest(self, wanted: Filter | None = None) -> list[Record]:
        found = sorted(self.find(wanted or self.memories), key=lambda near: -(near[1] or 0))
        # A memory that has no vector yet has a cosine of 0.
        return [other for other, cosine in found if not cosine or cosine >= _LEAST_COSINE][:_MOST_COMPARED]

    def find(self, wanted: Filter, *, by_meaning: bool = True) -> list[tuple[Record, float | None]]:
        return self._engine.ranker.similar(self._query, self._vector if by_meaning else None, wanted, limit=_NEAREST)

    def anchor(self) -> Record | None:
        """Look in the turns that it cites, then at the end of its session, then in all that the user has said."""
        db, record = self._engine.db, self._record
        if is_quoted(record):
            return reads.by_id(db, record.cites[-1])
        turns = [
            turn for turn in reads.by_ids(db, record.cites) if record.project in (None, turn.project or record.project)
        ]
        recent = [
            turn
            for session in self.memories.sessions or ()
            for turn in reads.turns(db, session, first=reads.next_position(db, session) - _RECENT_TURNS)
        ]
        if anchor := said_in(record.text, [*turns, *recent]) or paraphrased_in(self._engine, record.text, recent):
            return anchor
        return said_in(record.text, [turn for turn, _ in self.find(self.spoken, by_meaning=False)])
