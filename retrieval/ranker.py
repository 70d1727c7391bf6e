"""From a query to its hits."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from harkback.core.clock import DAY
from harkback.core.errors import InputError
from harkback.core.records import Hit, Record
from harkback.core.settings import Settings
from harkback.core.vectors import Floats, Ints, unit
from harkback.indexing import reads
from harkback.indexing.database import Database
from harkback.indexing.embedder import Embedder
from harkback.indexing.index import Index
from harkback.indexing.mirror import Mirror, term_hash
from harkback.indexing.text_index import TextIndexError
from harkback.models.encoder import centred
from harkback.retrieval import evidence, relevance, scan, shortlist
from harkback.retrieval.lexical import Lexical
from harkback.retrieval.query import Query, addressed, understand
from harkback.retrieval.selection import Filter, Selector
from harkback.retrieval.shortlist import Shortlist

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

DEPTH = 32
_GROUP_MASKS = {
    boost: np.array([name not in names for name in evidence.FEATURES], np.float32)
    for boost, names in evidence.GROUPS.items()
}


class Stopwatch:
    """The milliseconds that each stage of a query took."""

    def __init__(self) -> None:
        self.stages: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self.stages[stage] = self.stages.get(stage, 0) + (now - self._last) * 1000
        self._last = now


@dataclass(slots=True)
class Found:
    """A hit in the making."""

    passage: int
    record: Record
    text: str
    odds: float
    evidence: Floats
    vector: Floats
    before: int
    """For a turn, the passage that was said before it, or 0."""
    why: dict[str, Any] = field(default_factory=dict)

    @property
    def relevance(self) -> float:
        return 1 / (1 + math.exp(-max(self.odds, -60)))

    def hit(self) -> Hit:
        record = self.record
        return Hit(
            id=record.id,
            ref=record.ref,
            text=self.text,
            kind=record.kind,
            scope=record.scope,
            project=record.project,
            session=record.session,
            at=record.at,
            tags=record.tags,
            status=record.status,
            author=record.author,
            role=record.role,
            speaker=record.speaker,
            relevance=self.relevance,
            confidence=record.confidence,
            why=self.why,
        )


class Candidates(NamedTuple):
    """Arrays with a row for each candidate."""

    passages: Ints
    records: Ints
    sessions: Ints
    before: Ints
    evidence: Floats
    priors: Floats
    vectors: Floats
    shortlist: Shortlist


def _mending(read: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """An index that turns out to be damaged is dropped, so a second try works from SQLite."""

    @wraps(read)
    def twice(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return read(*args, **kwargs)
        except TextIndexError:
            return read(*args, **kwargs)

    return twice


class Ranker:
    def __init__(self, db: Database, index: Index, embedder: Embedder) -> None:
        self._db, self._index, self._embedder = db, index, embedder
        self._selector = Selector(db)

    def read(
        self, prompt: str, now: datetime, wanted: Filter, settings: Settings, given: Any = None
    ) -> tuple[Query, Floats | None]:
        """Analyse and encode a prompt. `given` is its vector from the store's encoder, if the caller has it."""
        query = understand(prompt, now)
        if "speaker" in settings.boosts and (names := self._speakers_named(query, wanted)):
            query = addressed(query, names)
        encoder = self._embedder.encoder() if "vector" in settings.channels else None
        if encoder is None:
            return query, None
        raw = encoder.encode([query.text], query=True)[0] if given is None else _checked(given, len(encoder.centre))
        return query, centred(encoder, raw)

    @_mending
    def candidates(
        self, query: Query, vector: Floats | None, wanted: Filter, settings: Settings, *, depth: int, watch: Stopwatch
    ) -> Candidates | None:
        with self._index.reading() as view:
            mirror = view.mirror
            selection = self._selector.select(mirror, wanted)
            watch.lap("filter")
            if not selection.count:
                return None
            if vector is not None and not self._matches_encoder(mirror):
                vector = None
            lexical = Lexical(self._db, view, self._selector, query, settings.channels)
            drawn = shortlist.draw(
                mirror,
                selection,
                query,
                lexical,
                vector,
                depth=depth,
                settings=settings,
                for_injection=wanted.injectable,
            )
            watch.lap("channels")
            if not len(drawn.candidates):
                return None
            ids = drawn.ids[drawn.candidates]
            table = evidence.gather(mirror, query, lexical, drawn, selection.count)
            sessions, before = mirror["session"][ids] * (mirror["role"][ids] != 0), mirror["before"][ids]
            before *= selection.mask[before]
            priors = _priors(mirror, ids, wanted.now) * ("priors" in settings.boosts)
            return Candidates(ids, mirror["record"][ids], sessions, before, table, priors, mirror.vectors(ids), drawn)

    @_mending
    def similar(
        self, query: Query, vector: Floats | None, wanted: Filter, *, limit: int
    ) -> list[tuple[Record, float | None]]:
        """The records nearest by words and the records nearest by meaning, each with its cosine."""
        with self._index.reading() as view:
            mirror = view.mirror
            selection = self._selector.select(mirror, wanted)
            if not selection.count:
                return []
            ids = Lexical(self._db, view, self._selector, query, ["keyword"]).nominate("words", selection, limit)
            cosines: list[float | None] = [None] * len(ids)
            if vector is not None and self._matches_encoder(mirror):
                ids = np.concatenate([scan.nearest(mirror, selection, vector, limit), ids])
                cosines = mirror.cosines(ids, vector).tolist()
        fetched = reads.by_passages(self._db, ids.tolist())
        near = [
            (fetched[passage][0], cosine)
            for passage, cosine in zip(ids.tolist(), cosines, strict=True)
            if passage in fetched
        ]
        return list({record.id: (record, cosine) for record, cosine in near}.values())

    def _speakers_named(self, query: Query, wanted: Filter) -> list[str]:
        with self._index.reading() as view:
            mirror = view.mirror
            names = [word for word in query.words if term_hash(word) in mirror.speakers] if mirror.speakers else []
            return [
                name
                for name in names
                if self._selector.select(mirror, wanted).mask[mirror["speaker"] == term_hash(name)].any()
            ]

    def _matches_encoder(self, mirror: Mirror) -> bool:
        encoder = self._embedder.encoder()
        return encoder is not None and mirror.encoder == encoder.identity

    def rank(
        self, query: Query, vector: Floats | None, wanted: Filter, settings: Settings, *, limit: int, watch: Stopwatch
    ) -> list[Found]:
        """The best passage of each of the best records, best first."""
        depth = max(DEPTH, limit * 3 // 2)
        while True:
            candidates = self.candidates(query, vector, wanted, settings, depth=depth, watch=watch)
            if candidates is None:
                return []
            # One long text can fill every channel with its passages.
            if len(set(candidates.records.tolist())) >= limit or len(candidates.records) < depth * 3 // 4:
                break
            depth *= 4
        table = candidates.evidence
        for boost, mask in _GROUP_MASKS.items():
            if boost not in settings.boosts:
                table = table * mask
        odds = relevance.shipped("relevance")(table) + candidates.priors
        pull = np.zeros_like(odds)
        if "session" in settings.boosts and candidates.sessions.any():
            pull = relevance.session_pull(odds, candidates.sessions)
            odds += pull
        drawn = candidates.shortlist
        # Ties go to the later passage, so that a repeated prompt gives the same block and the host's cache holds.
        order = np.lexsort(
            (-candidates.passages, -(odds if settings.ranking == "model" else drawn.votes[drawn.candidates]))
        )
        best: dict[int, int] = {}
        for row, record in zip(order.tolist(), candidates.records[order].tolist(), strict=True):
            if best.setdefault(record, row) == row and len(best) == limit:
                break
        rows = np.array(list(best.values()))
        reasons = list(_reasons(candidates, table[rows], rows, odds[rows], pull[rows]))
        watch.lap("relevance")
        passages = candidates.passages[rows].tolist()
        fetched = reads.by_passages(self._db, passages)
        found = [
            Found(
                passage,
                *fetched[passage],
                its_odds,
                table[row],
                candidates.vectors[row],
                int(candidates.before[row]),
                why,
            )
            for row, passage, its_odds, why in zip(rows.tolist(), passages, odds[rows].tolist(), reasons, strict=True)
            if passage in fetched
        ]
        for item in found:
            if stale := item.record.details.get("stale"):
                item.why["stale"] = stale
        watch.lap("fetch")
        return found


def _priors(mirror: Mirror, ids: Ints, now: int) -> Floats:
    """Importance, reinforcement and age, in log-odds. Together they stay far below what an exact match is worth."""
    importance = (mirror["importance"][ids] - np.float32(0.5)) * np.float32(0.5)
    reinforced = np.log(np.minimum(mirror["observations"][ids], 8), dtype=np.float32) * np.float32(0.1)
    years = np.maximum(now - mirror["at"][ids], 0).astype(np.float32) / np.float32(365 * DAY)
    priors: Floats = importance + reinforced - np.float32(0.1) * years / (1 + years)
    return priors


def _reasons(candidates: Candidates, table: Floats, rows: Ints, odds: Floats, pull: Floats) -> Iterator[dict[str, Any]]:
    """Each hit's `why`. A boost is the log-odds that the hit would lose without it."""
    drawn = candidates.shortlist
    places = drawn.candidates[rows]
    priors = candidates.priors[rows]
    boosts = {"priors": priors.tolist()}
    for boost, mask in _GROUP_MASKS.items():
        if (table != (without := table * mask)).any():
            boosts[boost] = (
                odds - priors - pull * (boost != "session") - relevance.shipped("relevance")(without)
            ).tolist()
    channels = [
        (name, {place: rank for rank, place in enumerate(ranking.order.tolist(), 1)}, ranking.scores[places].tolist())
        for name, ranking in drawn.rankings.items()
    ]
    for row, (place, votes) in enumerate(zip(places.tolist(), drawn.votes[places].tolist(), strict=True)):
        why: dict[str, Any] = {
            name: {"rank": ranks[place], "score": scores[row]} for name, ranks, scores in channels if place in ranks
        }
        why["rrf"] = votes
        why["boosts"] = {name: values[row] for name, values in boosts.items() if abs(values[row]) >= 0.01}
        yield why


def _checked(given: Any, dimensions: int) -> Floats:
    try:
        vector = np.asarray(given, np.float32)
    except (TypeError, ValueError):
        raise InputError("vector: must be a list of numbers") from None
    if vector.shape != (dimensions,) or not 0 < float(vector @ vector) < math.inf:
        raise InputError(f"vector: must hold {dimensions} finite numbers from the store's encoder, not all zero")
    return unit(vector)
