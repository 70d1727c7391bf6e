"""Loads a compiled transformer's layers, on the runtime that they were compiled for."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

import numpy as np

from harkback.core.vectors import Floats

GRAPH, WAY, WAVES = "graph", "way", "waves.npy"

Fed = AbstractContextManager[Callable[[], Floats]]
"""Holds what gives a row for each text, or for each token, and leaves the interpreter lock to others meanwhile."""


class Network(Protocol):
    batch_tokens: int
    """The size of batch that it runs fastest."""

    def prepare(self, embedded: Floats, window: Floats | None = None) -> Fed:
        """The embeddings of texts of one length, and what any local layers add to their attention."""
        ...

    def rest(self) -> None:
        """Let go of what only work on many cores needs."""
        ...


def load(folder: Path, *, onnx_threads: int = 1) -> Network:
    # Each runtime takes tens of megabytes, so only one is imported.
    if (folder / WAY).read_text("ascii") == "lite":
        from harkback.models.runtime.litert import LiteNetwork

        return LiteNetwork(folder / GRAPH, np.load(folder / WAVES) if (folder / WAVES).exists() else ())
    from harkback.models.runtime.onnx import OnnxNetwork

    return OnnxNetwork(folder / GRAPH, onnx_threads)
