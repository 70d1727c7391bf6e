"""The default encoder as the product runs it: whole for what is stored, and at half its size for short queries."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock

import numpy as np

from harkback.core.errors import ModelError
from harkback.core.vectors import Floats
from harkback.models.catalogue import RETRY_S
from harkback.models.encoders.granite import GraniteEncoder
from harkback.models.runtime.select import Fed

QUERY_WEIGHTS = Path(__file__).parents[1] / "data" / "query.npz"
UNTAUGHT = "untaught"
"""In the query encoder's folder, a byte for each token: 1 if it has seldom met that one."""

_MOST_UNTAUGHT, _MOST_TOKENS = 0.42, 32


class DefaultEncoder:
    """Both networks give vectors in one space. The whole one is loaded when it is first needed."""

    def __init__(self, identity: str, load_whole: Callable[[], GraniteEncoder], folder: Path) -> None:
        """`folder` holds the compiled query encoder."""
        self.half, self._untaught = GraniteEncoder.checked(folder), (folder / UNTAUGHT).read_bytes()
        self.identity, self.query_identity, self.centre = identity, self.half.identity, self.half.centre
        self._load_whole, self._loading = load_whole, Lock()
        self._whole: GraniteEncoder | None = None
        self._next_try, self._trouble = 0.0, ""

    @property
    def whole(self) -> GraniteEncoder:
        with self._loading:
            if self._whole is None:
                if time.monotonic() < self._next_try:
                    raise ModelError(self._trouble)
                try:
                    self._whole = self._load_whole()
                except ModelError as error:
                    self._next_try, self._trouble = time.monotonic() + RETRY_S, str(error)
                    raise
            return self._whole

    def encode(self, texts: Sequence[str], *, query: bool = False, workers: int = 1) -> Floats:
        if not query:
            return self.whole.encode(texts, workers=workers)
        return np.concatenate([self._for_query(self.half.tokens(text)).encode([text]) for text in texts])

    def prepared(self, query: str) -> Fed:
        tokens = self.half.tokens(query)
        return self._for_query(tokens).backbone.prepare(np.array([tokens]))

    def _for_query(self, tokens: Sequence[int]) -> GraniteEncoder:
        """The half was taught English, Chinese and code, and is less exact in other languages and at length."""
        if len(tokens) > _MOST_TOKENS or sum(self._untaught[token] for token in tokens) > _MOST_UNTAUGHT * len(tokens):
            with suppress(ModelError):
                return self.whole
        return self.half
