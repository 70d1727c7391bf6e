"""The parts of a transformer, for onnxruntime."""

import numpy as np

from harkback.core.vectors import Floats
from harkback.models.compile.onnx_graph import Graph, Precision


class OnnxLayers:
    def __init__(
        self, width: int, heads: int, epsilon: float, rope_tables: Floats | None, precision: Precision
    ) -> None:
        self._graph = graph = Graph()
        self._heads, self._epsilon, self._precision = heads, epsilon, precision
        self.embedded = graph.input("embedded", ["batch", "tokens", width])
        self._rope_tables: list[str] = []
        if rope_tables is not None:
            self._window = graph.input("window", [1, 1, "tokens", "tokens"])
            self._first_position, self._rope_tables = (
                graph.constant(np.array([0])),
                list(map(graph.constant, rope_tables)),
            )

    def norm(self, hidden: str, scale: Floats, bias: Floats | None = None) -> str:
        return self._graph.norm(hidden, scale, bias, epsilon=self._epsilon)

    def linear(self, hidden: str, weight: Floats, bias: Floats | None = None, *, spiky: bool = False) -> str:
        return (self._graph.spiky_linear if spiky else self._graph.linear)(hidden, weight, self._precision, bias)

    def attention(self, hidden: str, weight: Floats, bias: Floats | None = None, *, local: bool = False) -> str:
        graph, rope_tables = self._graph, self._rope_tables[2:] if local else self._rope_tables[:2]
        *compared, values = graph.ops(3, "Split", self.linear(hidden, weight, bias), axis=-1, num_outputs=3)
        if rope_tables:
            compared = [graph.op("ms.RotaryEmbedding", part, self._first_position, *rope_tables) for part in compared]
        window = ("", "", self._window) if local else ()
        return graph.op("ms.MultiHeadAttention", *compared, values, *window, num_heads=self._heads)

    def gelu(self, hidden: str) -> str:
        return self._graph.op("Gelu", hidden)

    def gated(self, opened: str, gate: str) -> str:
        return self._graph.op("Mul", self._graph.op("ms.QuickGelu", opened, alpha=1.0), gate)

    def add(self, left: str, right: str) -> str:
        return self._graph.op("Add", left, right)

    def first_token(self, hidden: str) -> str:
        return self._graph.first_token(hidden)

    def serialise(self, output: str) -> bytes:
        return self._graph.serialise(output)
