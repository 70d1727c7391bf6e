"""Runs the default encoder's layers with one of the reader's two adapters, and that adapter's heads."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from harkback.core.vectors import Floats
from harkback.models.encoders.granite import Backbone
from harkback.models.encoders.reader_input import Layout, Row
from harkback.models.probes import PROBES


class ReaderLayers:
    def __init__(self, folder: Path, weights: Path) -> None:
        self._backbone = Backbone(folder)
        self.layout = Layout.of(self._backbone)
        # The adapter, whose names have dots, is part of the compiled layers.
        self.weights = {name: value.astype(np.float32) for name, value in load_file(weights).items() if "." not in name}

    @classmethod
    def checked(cls, folder: Path, weights: Path) -> "ReaderLayers":
        layers = cls(folder, weights)
        if not np.abs(layers.probe(1)[0] - np.load(folder / "probe.npy")).mean() < 1:
            raise ValueError("it gives wrong answers")
        return layers

    def probe(self, count: int = len(PROBES)) -> Floats:
        return np.stack([odds[0] for odds in self.odds([next(self.layout.note(text)) for text in PROBES[:count]])])

    def odds(self, rows: Sequence[Row], workers: int = 1) -> list[Floats]:
        """The log-odds of each head, for each of each row's ranges."""
        heads, biases = self.weights["heads"], self.weights["biases"]
        # A product this small is not worth waking BLAS's threads, which then spin.
        return [np.einsum("ri,oi->ro", ranges, heads) + biases for ranges in self.pooled(rows, workers)]

    def pooled(self, rows: Sequence[Row], workers: int = 1) -> list[Floats]:
        """The mean state of each of each row's ranges."""
        return [
            np.stack([states[start:stop].mean(axis=0) for start, stop in row.pooled])
            for row, states in zip(rows, self.states(rows, workers), strict=True)
        ]

    def states(self, rows: Sequence[Row], workers: int = 1) -> list[Floats]:
        """The last state of each of each row's tokens."""
        if workers == 1 or len(rows) < 2:
            return list(map(self._run, rows))
        with ThreadPoolExecutor(workers) as pool:
            found = list(pool.map(self._run, rows))
        self._backbone.network.rest()
        return found

    def _run(self, row: Row) -> Floats:
        with self._backbone.prepare(np.array([row.ids]), added=self.weights["segments"][row.segments]) as run:
            return run()


def shares(odds: Floats) -> Floats:
    raised = np.exp(odds - odds.max(axis=-1, keepdims=True))
    found: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return found
