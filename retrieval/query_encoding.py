"""Analyses and encodes a prompt, and has a second core run the lexical channels meanwhile."""

import math
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from harkback.core import threads
from harkback.core.errors import InputError
from harkback.core.settings import Settings
from harkback.core.vectors import Floats, unit
from harkback.indexing.embedder import Embedder
from harkback.indexing.index import Index, View, retry_after_rebuild
from harkback.indexing.passage_table import term_hash
from harkback.indexing.storage.database import Database
from harkback.models.encoder import centred, prepared
from harkback.retrieval import vector_channel
from harkback.retrieval.filters import Filter, Selection, Selector
from harkback.retrieval.lexical_channels import Lexical
from harkback.retrieval.query import Query, addressed, focus, understand
from harkback.retrieval.shortlist import DEPTH


class _Ahead(NamedTuple):
    query: Query
    selections: list[Selection]
    lexical: Lexical


class QueryEncoder:
    def __init__(self, db: Database, index: Index, embedder: Embedder, selector: Selector) -> None:
        self._db, self._index, self._embedder, self._selector = db, index, embedder, selector
        self._started = self._has_speakers = False
        self._ahead: _Ahead | None = None

    def read(
        self,
        prompt: str,
        now: datetime,
        wanted: Filter,
        settings: Settings,
        given: Any = None,
        *,
        parts: Sequence[Filter] = (),
    ) -> tuple[Query, Floats | None]:
        """`given` is the prompt's vector from the store's encoder, if the caller has it.

        `parts` are the filters that will be ranked in place of `wanted`, each by itself.
        """
        text = focus(prompt)
        understood: Callable[[], Query] = partial(self._understand, text, now, wanted, settings)
        if "vector" not in settings.channels:
            return understood(), None
        if not self._started:
            # The first query loads the indexes and the encoder side by side.
            self._started, loaded = True, threads.aside(understood)
            self._embedder.encoder()
            loaded()
        if (encoder := self._embedder.encoder()) is None:
            return understood(), None
        if given is not None:
            return understood(), centred(encoder, _checked(given, len(encoder.centre)))
        if self._has_speakers:
            # The encoder needs the text as it is put to them, so the helper need not work that out again.
            known = understood()
            text, understood = known.text, lambda: known
        ahead: Callable[[], _Ahead] = partial(self._look_ahead, understood, parts or [wanted], settings)
        with prepared(encoder, text) as encoded:
            # A helper that had to mend an index would wait for this thread's transaction.
            if threads.free() > 1 and not self._db.in_transaction:
                ahead = threads.aside(ahead)
            vector = unit(encoded()[0])
        query, _, _ = self._ahead = ahead()
        if query.text != text:  # It names the store's first speaker.
            vector = encoder.encode([query.text], query=True)[0]
        return query, centred(encoder, vector)

    def lexical(self, query: Query, view: View, selection: Selection, settings: Settings) -> Lexical:
        """What was worked out meanwhile, unless the store has changed since."""
        ahead, self._ahead = self._ahead, None
        # A caller may have changed the query's times, which mean nothing to these channels.
        if ahead and ahead.query.words is query.words and selection in ahead.selections:
            if others := [other for other in ahead.selections if other is not selection]:
                self._ahead = ahead._replace(selections=others)
            return ahead.lexical
        return Lexical(self._db, view, self._selector, query, settings.channels)

    def _understand(self, text: str, now: datetime, wanted: Filter, settings: Settings) -> Query:
        query = understand(text, now)
        with self._index.reading() as view:
            mirror = view.mirror
            self._has_speakers = bool(mirror.speakers) and "speaker" in settings.boosts
            names = [word for word in query.words if term_hash(word) in mirror.speakers] if self._has_speakers else []
            if names:
                mask = self._selector.select(mirror, wanted).mask
                names = [name for name in names if mask[mirror["speaker"] == term_hash(name)].any()]
        return addressed(query, names) if names else query

    @retry_after_rebuild
    def _look_ahead(self, understood: Callable[[], Query], parts: Sequence[Filter], settings: Settings) -> _Ahead:
        query = understood()
        with self._index.reading() as view:
            selections = [found for part in parts if (found := self._selector.select(view.mirror, part)).count]
            lexical = Lexical(self._db, view, self._selector, query, settings.channels)
            for selection in selections:
                lexical.both(selection, DEPTH)
                vector_channel.prepare(selection)
            return _Ahead(query, selections, lexical)


def _checked(given: Any, dimensions: int) -> Floats:
    try:
        vector = np.asarray(given, np.float32)
    except (TypeError, ValueError):
        raise InputError("vector: must be a list of numbers") from None
    if vector.shape != (dimensions,) or not 0 < float(vector @ vector) < math.inf:
        raise InputError(f"vector: must hold {dimensions} finite numbers from the store's encoder, not all zero")
    return unit(vector)
