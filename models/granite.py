"""Runs the compiled default encoder."""

import json
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession

from harkback.core.vectors import Floats, Ints, unit
from harkback.models.catalogue import GRANITE
from harkback.models.probes import PROBES, shipped_centre
from harkback.models.runtime import run_batches, start_session
from harkback.models.table import TokenTable
from harkback.models.vocabulary import Vocabulary

MAX_TOKENS = 2048


class GraniteEncoder:
    def __init__(self, folder: Path) -> None:
        manifest = json.loads((folder / "manifest.json").read_bytes())
        self.identity: str = manifest["identity"]
        self.centre = shipped_centre(GRANITE)
        self._first, self._last, self._reach = manifest["first"], manifest["last"], manifest["reach"]
        self._vocabulary = Vocabulary(folder / "vocabulary.npz")
        self._table = TokenTable(folder / "table.npy")
        self._graph = folder / "graph.onnx"
        self._session = start_session(self._graph)
        self._hurried = 0

    @cached_property
    def _split_session(self) -> InferenceSession:
        return start_session(self._graph, threads=2) if self._graph.exists() else self._session

    @classmethod
    def checked(cls, folder: Path) -> "GraniteEncoder":
        """Load it, and make sure that it still gives the vector that it gave when it was compiled."""
        encoder = cls(folder)
        if not encoder.encode(PROBES[:1])[0] @ np.load(folder / "probe.npy") > 0.99:
            raise ValueError("it gives wrong vectors")
        return encoder

    def encode(self, texts: Sequence[str], *, query: bool = False, workers: int = 1) -> Floats:
        if len(texts) == 1:
            return self.prepare(texts[0], workers)()[None]
        tokens = list(map(self._tokens, texts))
        return unit(run_batches(lambda ids: self._session.run(None, self._feed(ids))[0][:, 0], tokens, workers=workers))

    def prepare(self, text: str, workers: int) -> Callable[[], Floats]:
        """Do what needs the interpreter. The rest, which gives the vector, leaves that to other threads."""
        feed = self._feed(np.array([self._tokens(text)]))
        # A text is split over two cores, unless it is the only one of a short process.
        self._hurried += workers > 1
        session = self._split_session if workers > 1 and self._hurried > 1 else self._session
        return lambda: unit(session.run(None, feed)[0][0, 0])

    def _tokens(self, text: str) -> list[int]:
        return [self._first, *self._vocabulary.encode(text, MAX_TOKENS - 2), self._last]

    def _feed(self, ids: Ints) -> dict[str, Floats]:
        length = ids.shape[1]
        window = np.zeros((1, 1, length, length), np.float32)
        if length > self._reach:
            places = np.arange(length, dtype=np.int16)
            window[..., np.abs(places[:, None] - places) > self._reach] = -1e4
        return {"embedded": self._table[ids], "window": window}
