"""Deep search: a cross-encoder reads the best hits, and a second network weighs its opinion against the first."""

import logging
import re
import time
from collections.abc import Sequence
from threading import Lock, Thread
from typing import TYPE_CHECKING

import numpy as np

from harkback.core.errors import ModelError
from harkback.core.settings import Settings
from harkback.core.vectors import Floats
from harkback.indexing.storage import reads
from harkback.indexing.storage.database import Database
from harkback.models.catalogue import RETRY_S
from harkback.retrieval import networks
from harkback.retrieval.query import Query
from harkback.retrieval.ranker import Found

if TYPE_CHECKING:
    from harkback.models.encoders.cross_encoder import Reranker

log = logging.getLogger(__name__)

RERANKED = 50
_BUDGET_TOKENS = 4200
_CONTEXT_CHARS = 160
_BRIEFLY_S = 3
_CODE = re.compile(r"[_=(){}\[\]]")
_UNREAD = -3.0
"""How far behind the best a neighbour counts that was not read."""


class Deep:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._lock = Lock()
        self._next_try: dict[str, float] = {}
        self.wait_for_download = True
        """Whether a search waits for the reranker's download. If not, it goes on without, and the download too."""

    def rerank(self, query: Query, found: list[Found], settings: Settings) -> list[Found]:
        """Hits that the reranker cannot read keep their relevance, as all do if it cannot be had."""
        read, table = self.evidence(query, found, settings)
        if not read:
            return found
        for item, odds in zip(
            read, networks.shipped("deep")(table, np.stack([item.evidence for item in read])).tolist(), strict=True
        ):
            item.why["boosts"]["deep"] = odds - item.odds
            item.odds = odds
        return sorted(found, key=lambda item: -item.odds)

    def evidence(self, query: Query, found: Sequence[Found], settings: Settings) -> tuple[list[Found], Floats]:
        """The hits that were read, and a row for each."""
        readable = [item for item in found[:RERANKED] if _is_latin(item.text)] if _is_latin(query.text) else []
        # It was trained on prose, and is no better than the first score where the hits are mostly code.
        is_prose = 2 * sum(_code_share(item.text) < 0.4 for item in readable[:10]) > len(readable[:10])
        if not is_prose or not (reranker := self._load(settings)):
            return [], np.zeros((0, 0), np.float32)
        before = reads.by_passages(self._db, [item.before for item in readable if item.before])
        texts = [_in_context(item, before[item.before][1] if item.before in before else "") for item in readable]
        scores = reranker.score(query.text, texts, budget_tokens=_BUDGET_TOKENS) / 4
        read = readable[: len(scores)]
        odds = np.array([item.odds for item in read]) / 3
        code = np.array([_code_share(item.text) for item in read])
        behind = scores - scores.max()
        as_before = {item.passage: score for item, score in zip(read, behind, strict=True)}
        as_after = {item.before: score for item, score in zip(read, behind, strict=True)}
        beside = [[as_before.get(item.before, _UNREAD), as_after.get(item.passage, _UNREAD)] for item in read]
        own = [odds, odds - odds.max(), scores, behind, code, code * behind]
        return read, np.column_stack([*own, beside, np.stack([item.evidence for item in read])]).astype(np.float32)

    def _load(self, settings: Settings) -> "Reranker | None":
        if (name := settings.reranker) == "none":
            return None
        from harkback.models.reranker import held_reranker

        with self._lock:
            if not held_reranker(settings.model_folder, name) and time.monotonic() >= self._next_try.get(name, 0):
                self._next_try[name] = time.monotonic() + RETRY_S
                loading = Thread(target=self._fetch, args=(settings,), name="harkback-reranker", daemon=True)
                loading.start()
                loading.join(None if self.wait_for_download else _BRIEFLY_S)
            return held_reranker(settings.model_folder, name)

    def _fetch(self, settings: Settings) -> None:
        from harkback.models.reranker import load_reranker

        try:
            load_reranker(settings.model_folder, name=settings.reranker)
        except ModelError as error:
            log.warning("Searching without the reranker: %s", error)
        else:
            del self._next_try[settings.reranker]


def _in_context(item: Found, before: str) -> str:
    """A short turn often makes sense only after the one that it answers."""
    return f"{before[-_CONTEXT_CHARS:]} {item.text}" if len(item.text) < 4 * _CONTEXT_CHARS else item.text


def _code_share(text: str) -> float:
    return min(1, 25 * len(_CODE.findall(text)) / len(text))


def _is_latin(text: str) -> bool:
    return len(text.encode()) < 1.1 * len(text)
