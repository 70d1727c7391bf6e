"""Runs the cross-encoder behind deep search."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from harkback.core import threads
from harkback.core.vectors import Floats, Ints
from harkback.models.probes import PROBES
from harkback.models.runtime import select
from harkback.models.runtime.batches import run_batches
from harkback.models.token_table import TokenTable

_QUERY_TOKENS, PAIR_TOKENS = 48, 200


class Reranker:
    """It knows English only."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._first, self._separator = self._tokenizer.encode("").ids
        self._table, self._network = TokenTable(folder / "table.npy"), select.load(folder)
        with np.load(folder / "ends.npz") as saved:
            self._ends: dict[str, Floats] = dict(saved)

    @classmethod
    def checked(cls, folder: Path) -> "Reranker":
        reranker = cls(folder)
        if not abs(reranker.score(PROBES[0], PROBES[:1])[0] - np.load(folder / "probe.npy")) < 1:
            raise ValueError("it gives wrong scores")
        return reranker

    def score(self, query: str, texts: Sequence[str], *, budget_tokens: int = 1 << 30) -> Floats:
        """The log-odds that each text answers the query, for as many of the first texts as the budget allows."""
        head = [self._first, *self._ids(query)[:_QUERY_TOKENS], self._separator]
        pairs = []
        for text in texts:
            pairs.append([*head, *self._ids(text)[: PAIR_TOKENS - len(head)], self._separator])
            if (budget_tokens := budget_tokens - len(pairs[-1])) <= 0:
                break

        def run(ids: Ints) -> Floats:
            places = np.arange(ids.shape[1])
            where = ends["places"][places] + ends["segments"][(places >= len(head)).astype(np.int64)]
            with self._network.prepare(self._table[ids] + where) as states:
                return states()

        ends = self._ends
        states = run_batches(run, pairs, size=self._network.batch_tokens, workers=min(threads.ALL, 4))
        # A product this small is not worth waking BLAS's threads, which then spin.
        pooled = np.tanh(np.einsum("ti,io->to", states, ends["pooler"]) + ends["pooler_bias"])
        odds: Floats = pooled @ ends["classifier"] + ends["classifier_bias"]
        return odds.ravel()

    def _ids(self, text: str) -> list[int]:
        ids: list[int] = self._tokenizer.encode(text[: 8 * PAIR_TOKENS], add_special_tokens=False).ids
        return ids
