"""Runs the compiled default encoder."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from harkback.core.vectors import Floats, Ints, unit
from harkback.models.catalogue import GRANITE
from harkback.models.encoders.vocabulary import Vocabulary
from harkback.models.probes import PROBES, shipped_centre
from harkback.models.runtime import select
from harkback.models.runtime.batches import run_batches
from harkback.models.runtime.select import Fed
from harkback.models.token_table import TokenTable

MAX_TOKENS = 2048


class GraniteEncoder:
    def __init__(self, folder: Path, *, onnx_threads: int = 1) -> None:
        manifest = json.loads((folder / "manifest.json").read_bytes())
        self.identity: str = manifest["identity"]
        self.centre = shipped_centre(GRANITE)
        self._first, self._last, self._reach = manifest["first"], manifest["last"], manifest["reach"]
        self._vocabulary = Vocabulary(folder / "vocabulary.marshal")
        self._table = TokenTable(folder / "table.npy")
        self._network = select.load(folder, onnx_threads=onnx_threads)

    @classmethod
    def checked(cls, folder: Path) -> "GraniteEncoder":
        """Load it, and make sure that it still gives the vector that it gave when it was compiled."""
        encoder = cls(folder)
        if not encoder.encode(PROBES[:1])[0] @ np.load(folder / "probe.npy") > 0.99:
            raise ValueError("it gives wrong vectors")
        return encoder

    def encode(self, texts: Sequence[str], *, query: bool = False, workers: int = 1) -> Floats:
        states = run_batches(
            self._run, list(map(self._tokens, texts)), size=self._network.batch_tokens, workers=workers
        )
        if workers > 1:
            self._network.rest()
        return unit(states)

    def prepared(self, text: str) -> Fed:
        return self._fed(np.array([self._tokens(text)]))

    def _tokens(self, text: str) -> list[int]:
        return [self._first, *self._vocabulary.encode(text, MAX_TOKENS - 2), self._last]

    def _run(self, ids: Ints) -> Floats:
        with self._fed(ids) as states:
            return states()

    def _fed(self, ids: Ints) -> Fed:
        length = ids.shape[1]
        window = np.zeros((length, length), np.float32)
        if length > self._reach:
            places = np.arange(length, dtype=np.int16)
            window[np.abs(places[:, None] - places) > self._reach] = -1e4
        return self._network.prepare(self._table[ids], window)
