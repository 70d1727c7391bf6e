"""The keyword and bigram channels.

tantivy names the best passages among those that it has indexed. Scores come from the mirror, by one BM25 for all, so
a passage scores the same before and after tantivy has it.
"""

import math
from collections.abc import Collection
from copy import copy

import numpy as np

from harkback.core.settings import Channel
from harkback.core.vectors import Floats, Ints
from harkback.indexing.index import View
from harkback.indexing.passage_table import pair_hash, term_hash
from harkback.indexing.storage import changelog
from harkback.indexing.storage.database import Database
from harkback.indexing.text_index import Field
from harkback.retrieval.filters import Selection, Selector
from harkback.retrieval.query import Query
from harkback.retrieval.vector_channel import best_first

_K1, _B = 1.2, 0.6
_SHORTEST_CORRECTED = 5
_MOST_SEARCHED_TERMS = 24
_SCORED_AT_ONCE = 5000
_SMALL = 500


class Lexical:
    """A query's terms, weighed against one view of the store. The words come first, then the pairs."""

    def __init__(
        self, db: Database, view: View, selector: Selector, query: Query, channels: Collection[Channel]
    ) -> None:
        self._view, self._mean_words = view, selector.mean_words
        self.nominated: dict[tuple[Selection, int], list[Ints]] = {}
        self._tail = np.arange(view.text.through + 1, view.mirror.size)
        self.words = query.words if "keyword" in channels else []
        self.pairs = query.pairs if "bigram" in channels else []
        self._count()
        if corrections := self._corrections(db, query):
            self.words = list(dict.fromkeys(corrections.get(word, word) for word in self.words))
            self._count()
        self._weigh(selector.passages)
        self.fields: dict[Field, slice] = {"words": slice(len(self.words)), "pairs": slice(len(self.words), None)}

    def within(self, selection: Selection) -> "Lexical":
        """The terms weighed against a small selection alone, as relevance is fitted on stores that hold nothing else.

        A project's few memories then fare the same whatever conversations and other projects the store holds.
        """
        if selection.count > _SMALL or selection.count == self._passages:
            return self
        own, mirror = copy(self), self._view.mirror
        own.frequencies = (mirror.term_counts(selection.ids, self.hashes) > 0).sum(axis=0, dtype=np.float32)
        own._mean_words = max(1.0, float(mirror["words"][selection.ids].mean()))
        own._weigh(selection.count)
        return own

    def strengths(self, ids: Ints) -> Floats:
        """BM25's term-frequency factor for each passage and term: 1 for one mention in a passage of average length."""
        return self._saturate(self._view.mirror.term_counts(ids, self.hashes), ids)

    def both(self, selection: Selection, depth: int) -> list[Ints]:
        """What the keyword and the bigram channel nominate."""
        if (key := (selection, depth)) not in self.nominated:
            self.nominated[key] = [
                self.nominate("words", selection, depth),
                self.nominate("pairs", selection, depth // 2),
            ]
        return list(self.nominated[key])

    def nominate(self, field: Field, selection: Selection, limit: int) -> Ints:
        """Selected passages among which are the `limit` best, in no order."""
        span = self.fields[field]
        terms = self.words if field == "words" else self.pairs
        known = sorted((count, term) for term, count in zip(terms, self._indexed[span], strict=True) if count)
        found = self._from_tantivy(field, [term for _, term in known[:_MOST_SEARCHED_TERMS]], selection, limit)
        if not len(self._tail):
            return found
        scores = self._saturate(self._tail_counts[:, span], self._tail) @ self.rarity[span] * selection.mask[self._tail]
        return np.concatenate([found, _best(self._tail, scores, limit)])

    def _count(self) -> None:
        self.hashes = np.array([*map(term_hash, self.words), *map(pair_hash, self.pairs)], np.uint32)
        text = self._view.text
        self._indexed = text.frequencies("words", self.words) + text.frequencies("pairs", self.pairs)
        self.frequencies = np.array(self._indexed, np.float32)
        if len(self._tail):
            self._tail_counts = self._view.mirror.term_counts(self._tail, self.hashes)
            self.frequencies += (self._tail_counts > 0).sum(axis=0)

    def _weigh(self, passages: int) -> None:
        known, self._passages = np.minimum(self.frequencies, passages), passages
        self.rarity: Floats = np.log1p((passages - known + 0.5) / (known + 0.5)).astype(np.float32)
        self.rarest = math.log(2 * passages + 2)
        """The rarity of an unknown term."""

    def _saturate(self, counts: Floats, ids: Ints) -> Floats:
        damping = self._view.mirror["words"][ids].astype(np.float32) * (_K1 * _B / self._mean_words) + _K1 * (1 - _B)
        factors: Floats = counts * (_K1 + 1) / (counts + damping[:, None])
        return factors

    def _from_tantivy(self, field: Field, terms: list[str], selection: Selection, limit: int) -> Ints:
        if not terms:
            return np.zeros(0, np.int64)
        # Asking for more until enough pass the filter gives the same as filtering first, and keeps tantivy's
        # pruning. Once that would cost more than scoring the whole selection, that is done.
        asked, needed = limit, limit * (1 if selection.projects else len(selection.mask) // max(selection.count, 1))
        while max(asked, needed) <= max(limit, selection.count):
            found = self._view.text.search(field, terms, asked, projects=selection.projects)
            passed: Ints = found[selection.mask[found]]
            if len(passed) >= min(limit * 3 // 4, selection.count) or len(found) < asked:
                return passed[:limit]
            asked *= 6
        ids, span = selection.ids[selection.ids <= self._view.text.through], self.fields[field]
        scores = [
            self._saturate(self._view.mirror.term_counts(part, self.hashes[span]), part) @ self.rarity[span]
            for part in np.array_split(ids, len(ids) // _SCORED_AT_ONCE + 1)
        ]
        return _best(ids, np.concatenate(scores), limit)

    def _corrections(self, db: Database, query: Query) -> dict[str, str]:
        """For each misspelt identifier, the stored word that is one edit away."""
        unknown = [
            word
            for word, count in zip(self.words, self.frequencies.tolist(), strict=False)
            if not count and len(word) >= _SHORTEST_CORRECTED and word.isascii() and word.isalpha()
        ]
        if not unknown or not (unknown := [word for word in unknown if word in query.correctable][:3]):
            return {}
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        holders = np.concatenate([self._tail[-256:], *(self._view.text.with_similar_word(word, 3) for word in unknown)])
        stored = sorted(set(" ".join(changelog.words_of(db, holders.tolist())).split()))
        nearest = {word: process.extractOne(word, stored, scorer=OSA.distance, score_cutoff=1) for word in unknown}
        return {word: found[0] for word, found in nearest.items() if found and found[0].isalpha()}


def _best(ids: Ints, scores: Floats, limit: int) -> Ints:
    best = best_first(scores, limit)
    found: Ints = ids[best[scores[best] > 0]]
    return found
