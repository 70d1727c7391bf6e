"""Finds what a new memory bears on: the memories that it repeats or contradicts, and the turn that it came from."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from harkback.core import clock
from harkback.core.kinds import DERIVED_KINDS, STATEMENT_KINDS
from harkback.core.records import RETIRED, Record
from harkback.core.text.relations import content_words, relate
from harkback.core.text.said_by_user import said_in
from harkback.indexing.storage import project_ids, reads
from harkback.memory.engine import Engine
from harkback.retrieval.filters import Filter
from harkback.retrieval.query import understand

_NEAREST = 6
_TERSE_WORDS = 8
_RECENT_TURNS = 60


@dataclass(frozen=True, slots=True)
class Similar:
    same: list[Record] = field(default_factory=list)
    rivals: list[Record] = field(default_factory=list)
    anchor: Record | None = None
    """The turn in which the user said it."""


def survey(engine: Engine, record: Record) -> Similar:
    if record.kind in DERIVED_KINDS:
        return Similar()
    search = _Search(engine, record)
    same, rivals = compare(record, search.find(search.memories))
    if record.author == "user":
        return Similar(same, rivals)
    # An agent must not get past a verdict, or fill the queue, by changing a comma.
    dormant = replace(search.memories, statuses=("pending", "archived", *RETIRED))
    same += compare(record, search.find(dormant, by_meaning=False))[0]
    return Similar(same, rivals, search.anchor())


def neighbours(engine: Engine, record: Record) -> tuple[list[Record], list[Record]]:
    """The active memories that say the same as this one, and those that contradict it."""
    search = _Search(engine, record)
    return compare(record, search.find(search.memories))


def compare(record: Record, others: Iterable[tuple[Record, float | None]]) -> tuple[list[Record], list[Record]]:
    """Of other memories, each with its cosine, those that say the same and those that cannot hold beside it."""
    same, rivals = [], []
    for other, cosine in others:
        if other.id == record.id:
            continue
        older, newer = sorted((other, record), key=lambda memory: memory.known_since)
        # Longer notes on one system lie close in meaning whatever they say, so there only the words count.
        terse = max(len(content_words(memory.text)) for memory in (older, newer)) <= _TERSE_WORDS
        relation = relate(older.text, newer.text, cosine if terse else None)
        if relation == "same":
            same.append(other)
        elif relation != "unrelated" and other.compatibility == record.compatibility and other.kind != "event":
            rivals.append(other)
    return same, rivals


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

    def find(self, wanted: Filter, *, by_meaning: bool = True) -> list[tuple[Record, float | None]]:
        return self._engine.ranker.similar(self._query, self._vector if by_meaning else None, wanted, limit=_NEAREST)

    def anchor(self) -> Record | None:
        """Look in the turns that it cites, then at the end of its session, then in all that the user has said."""
        db, record = self._engine.db, self._record
        turns = [
            turn for turn in reads.by_ids(db, record.cites) if record.project in (None, turn.project or record.project)
        ]
        for session in self.memories.sessions or ():
            turns += reads.turns(db, session, first=reads.next_position(db, session) - _RECENT_TURNS)
        if anchor := said_in(record.text, turns):
            return anchor
        spoken = Filter(project=self.memories.project if record.project else None, now=self.memories.now, role="user")
        return said_in(record.text, [turn for turn, _ in self.find(spoken, by_meaning=False)])
