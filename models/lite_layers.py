"""The parts of a ModernBERT, for LiteRT. It takes one text at a time."""

import numpy as np

from harkback.core.vectors import Floats
from harkback.models.lite_graph import TOKENS, LiteGraph


class LiteLayers:
    def __init__(self, width: int, heads: int, epsilon: float) -> None:
        self._graph = graph = LiteGraph()
        self._width, self._heads, self._head_size = width, heads, width // heads
        self.embedded, self._window = graph.input([TOKENS, width]), graph.input([1, TOKENS, TOKENS])
        self._waves = [graph.input([TOKENS, 1, self._head_size]) for _ in range(4)]
        self._epsilon = graph.constant(np.array([epsilon], np.float32))

    def norm(self, hidden: int, scale: Floats) -> int:
        graph = self._graph
        centred = graph.pairwise("SUB", hidden, graph.mean(hidden))
        variance = graph.pairwise("ADD", graph.mean(graph.op("SQUARE", centred)), self._epsilon)
        return graph.pairwise("MUL", graph.pairwise("MUL", centred, graph.op("RSQRT", variance)), graph.constant(scale))

    def linear(self, hidden: int, weight: Floats, *, spiky: bool = False) -> int:
        return self._graph.linear(hidden, weight)

    def attention(self, hidden: int, weight: Floats, *, local: bool) -> int:
        graph, heads, size = self._graph, self._heads, self._head_size
        to_query, to_key, to_value = np.split(weight, 3)
        queries, keys, values = (
            graph.reshape(graph.linear(hidden, part), TOKENS, heads, size)
            for part in (to_query / np.float32(size**0.5), to_key, to_value)
        )
        queries, keys = (graph.swap(self._turned(part, local)) for part in (queries, keys))
        scores = graph.op(
            "BATCH_MATMUL", queries, keys, shape=[heads, TOKENS, TOKENS], options="BatchMatMul", adjY=True
        )
        if local:
            scores = graph.pairwise("ADD", scores, self._window)
        shares = graph.op("SOFTMAX", scores, options="Softmax", beta=1.0)
        mixed = graph.op("BATCH_MATMUL", shares, graph.swap(values), shape=[heads, TOKENS, size], options="BatchMatMul")
        return graph.reshape(graph.swap(mixed), TOKENS, self._width)

    def gated(self, opened: int, gate: int) -> int:
        graph = self._graph
        return graph.pairwise("MUL", graph.pairwise("MUL", opened, graph.op("LOGISTIC", opened)), gate)

    def add(self, left: int, right: int) -> int:
        return self._graph.pairwise("ADD", left, right)

    def first_token(self, hidden: int) -> int:
        return self._graph.first_row(hidden)

    def serialise(self, output: int) -> bytes:
        return self._graph.serialise(output)

    def _turned(self, heads: int, local: bool) -> int:
        """Rotary position embedding."""
        graph, half = self._graph, self._head_size // 2
        cosines, sines = self._waves[2:] if local else self._waves[:2]
        quarter_turn = np.kron([[0, -1], [1, 0]], np.eye(half)).astype(np.float32)
        across = graph.pairwise("MUL", graph.linear(heads, quarter_turn, exact=True), sines)
        return self.add(graph.pairwise("MUL", heads, cosines), across)
