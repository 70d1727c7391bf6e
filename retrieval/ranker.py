"""From a query to its hits.

A text of over 1,200 bytes is cut into passages, and is ranked and shown by its best one. In a memory of over 300 bytes,
a sentence on another matter than the rest is a further passage.

Three channels each give their best passages among those that pass the query's filters: `keyword` (BM25 over words),
`bigram` (BM25 over adjacent words and pairs of CJK characters) and `vector`. Reciprocal rank fusion (RRF) joins them
into a shortlist, and weighs a channel by how far its best score stands above its tenth.

Ranks say nothing about relevance, so a small network scores the shortlist. It reads the cosines, how much of the query
is matched, the votes and, for a turn, its neighbours, session and speaker. `relevance` is that score as a calibrated
probability. With another encoder than the default, the order holds up better than the probabilities do.

Importance, reinforcement, age and being a memory each count for less than 0.5 in log-odds. A memory from the period
that a query names gains 0.8. Being recalled changes no rank. Where a later statement changes or denies an earlier one
that is still active, it goes first, unless the query names a time.

Deep search has `cross-encoder/ms-marco-MiniLM-L6-v2` read up to 50 of the best hits, each with the turn before it. A
further network weighs its opinion against the first score. Other languages than English, and searches that find mostly
code, keep their scores. The model is unloaded after a minute without work.
"""

import math
import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from harkback.core.records import Hit, Record
from harkback.core.settings import Settings
from harkback.core.vectors import Floats
from harkback.indexing.embedder import Embedder
from harkback.indexing.index import Index, retry_after_rebuild
from harkback.indexing.passage_table import PassageTable
from harkback.indexing.storage import reads
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.queries import exchanges
from harkback.retrieval import applies, exchange_evidence, scoring, shortlist, vector_channel
from harkback.retrieval import features as evidence
from harkback.retrieval.exchange_evidence import Work
from harkback.retrieval.filters import Filter, Selector
from harkback.retrieval.lexical_channels import Lexical
from harkback.retrieval.query import Query
from harkback.retrieval.query_encoding import QueryEncoder
from harkback.retrieval.scoring import Candidates, Scores
from harkback.retrieval.shortlist import DEPTH


class Stopwatch:
    """The milliseconds that each stage of a query took."""

    def __init__(self) -> None:
        self.stages: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self.stages[stage] = self.stages.get(stage, 0) + (now - self._last) * 1000
        self._last = now


@dataclass(slots=True, eq=False)
class Found:
    """A hit in the making."""

    passage: int
    record: Record
    text: str
    odds: float
    raw_logit: float
    """The log-odds before calibration."""
    before: int
    """For a turn, the passage that was said before it, or 0."""
    evidence: Floats
    vector: Floats
    why: dict[str, Any] = field(default_factory=dict)
    paired: str | None = None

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
            applies_to=record.applies_to,
            vouched=record.vouched,
            written_by=record.written_by,
            paired=self.paired,
        )


class Ranker:
    def __init__(self, db: Database, index: Index, embedder: Embedder) -> None:
        self._db, self._index, self._embedder = db, index, embedder
        self._selector = Selector(db)
        self.encoder = QueryEncoder(db, index, embedder, self._selector)

    @retry_after_rebuild
    def count(self, wanted: Filter) -> int:
        """How many passages pass the filter."""
        with self._index.reading() as view:
            return self._selector.select(view.mirror, wanted).count

    @retry_after_rebuild
    def candidates(
        self,
        query: Query,
        vector: Floats | None,
        wanted: Filter,
        settings: Settings,
        *,
        depth: int,
        watch: Stopwatch,
        work: Work | None = None,
    ) -> Candidates | None:
        with self._index.reading() as view:
            mirror = view.mirror
            selection = self._selector.select(mirror, wanted)
            watch.lap("filter")
            if not selection.count:
                return None
            if vector is not None and not self._matches_encoder(mirror):
                vector = None
            lexical = self.encoder.lexical(query, view, selection, settings).within(selection)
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
            priors = scoring.priors(mirror, ids, wanted.now)
            records, judged = mirror["record"][ids], None
            if work and (work.is_sure or exchanges.any_read(self._db, records.tolist())):
                encoder = self._embedder.encoder()
                judged = exchange_evidence.gather(mirror, selection, lexical, drawn, table, work, vector, encoder)
            return Candidates(ids, records, sessions, before, table, priors, mirror.vectors(ids), drawn, judged)

    @retry_after_rebuild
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
                ids = np.concatenate([vector_channel.nearest(mirror, selection, vector, limit), ids])
                cosines = mirror.cosines(ids, vector).tolist()
        fetched = reads.by_passages(self._db, ids.tolist())
        near = [
            (fetched[passage][0], cosine)
            for passage, cosine in zip(ids.tolist(), cosines, strict=True)
            if passage in fetched
        ]
        return list({record.id: (record, cosine) for record, cosine in near}.values())

    def _matches_encoder(self, mirror: PassageTable) -> bool:
        encoder = self._embedder.encoder()
        return encoder is not None and mirror.encoder == encoder.identity

    # Some BLAS kernels raise the flag on lanes that they then discard.
    @np.errstate(invalid="ignore")
    def rank(
        self,
        query: Query,
        vector: Floats | None,
        wanted: Filter,
        settings: Settings,
        *,
        limit: int,
        watch: Stopwatch,
        work: Work | None = None,
    ) -> list[Found]:
        """The best passage of each of the best records, best first.

        For `work`, the best are those likeliest to help with it, and each has that chance as `applies` in its `why`.
        """
        depth = max(DEPTH, limit * 3 // 2)
        while True:
            candidates = self.candidates(query, vector, wanted, settings, depth=depth, watch=watch, work=work)
            if candidates is None:
                return []
            # One long text can fill every channel with its passages.
            if len(set(candidates.records.tolist())) >= limit or len(candidates.records) < depth * 3 // 4:
                break
            depth *= 4
        scores = Scores(candidates, settings)
        rows = np.array(scores.best(limit))
        odds, helping = scores.odds(rows), np.zeros(len(candidates.passages), np.float32)
        if judged := candidates.judged:
            helping[judged.rows] = applies.to_work(judged.table)
            leaders, rows = rows, np.array(scores.best(min(limit, len(judged.rows)), by=helping))
            odds = scores.odds(np.append(leaders, rows))[len(leaders) :]
        passages = candidates.passages[rows].tolist()
        numbers = (odds.tolist(), scores.raw_logits[rows].tolist(), candidates.before[rows].tolist())
        reasons = list(scores.reasons(rows))
        for why, chance in zip(reasons, helping[rows].tolist() if judged else (), strict=False):
            why["applies"] = chance
        ranked = list(zip(passages, *numbers, scores.evidence[rows], candidates.vectors[rows], reasons, strict=True))
        watch.lap("relevance")
        fetched = reads.by_passages(self._db, passages)
        found = [Found(passage, *fetched[passage], *rest) for passage, *rest in ranked if passage in fetched]
        for item in found:
            if stale := list(item.record.stale):
                item.why["stale"] = stale
        watch.lap("fetch")
        return found
