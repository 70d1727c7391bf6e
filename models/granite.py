"""Runs the compiled default encoder."""

import json
from collections.abc import Sequence
from functools import cached_property, partial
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
        tokens = [[self._first, *self._vocabulary.encode(text, MAX_TOKENS - 2), self._last] for text in texts]
        # Several texts go side by side. One is split over two cores, unless it is the only one of a short process.
        self._hurried += (split := len(tokens) == 1 and workers > 1)
        session = self._split_session if split and self._hurried > 1 else self._session
        return unit(run_batches(partial(self._run, session), tokens, workers=workers))

    def _run(self, session: InferenceSession, ids: Ints) -> Floats:
        places = np.arange(ids.shape[1], dtype=np.int16)
        window = (np.abs(places[:, None] - places) > self._reach) * np.float32(-1e4)
        feed = {"embedded": self._table[ids], "window": window[None, None]}
        states: Floats = session.run(None, feed)[0]
        return states[:, 0]
