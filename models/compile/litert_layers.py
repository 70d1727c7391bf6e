"""The parts of a transformer, for LiteRT. The texts of a batch stand end to end, as only one dimension can change."""

import numpy as np

from harkback.core.vectors import Floats
from harkback.models.compile.litert_graph import TOKENS, LiteGraph


class LiteLayers:
    def __init__(self, width: int, heads: int, epsilon: float, rope_tables: Floats | None) -> None:
        self._graph = graph = LiteGraph()
        self._width, self._heads, self._head_size = width, heads, width // heads
        self.embedded = graph.input([TOKENS, width])
        self._firsts, self._apart = graph.input([TOKENS, TOKENS]), graph.input([1, TOKENS, TOKENS])
        self._rope_tables: list[int] = []
        if rope_tables is not None:
            self._window = graph.input([1, TOKENS, TOKENS])
            self._rope_tables = [graph.input([TOKENS, 1, self._head_size]) for _ in rope_tables]
        self._epsilon = graph.constant(np.array([epsilon], np.float32))

    def norm(self, hidden: int, scale: Floats, bias: Floats | None = None) -> int:
        graph = self._graph
        centred = graph.pairwise("SUB", hidden, graph.mean(hidden))
        variance = graph.pairwise("ADD", graph.mean(graph.op("SQUARE", centred)), self._epsilon)
        evened = graph.pairwise("MUL", centred, graph.op("RSQRT", variance))
        scaled = graph.pairwise("MUL", evened, graph.constant(scale))
        return scaled if bias is None else self.add(scaled, graph.constant(bias))

    def linear(self, hidden: int, weight: Floats, bias: Floats | None = None, *, spiky: bool = False) -> int:
        return self._graph.linear(hidden, weight, bias)

    def attention(self, hidden: int, weight: Floats, bias: Floats | None = None, *, local: bool = False) -> int:
        graph, heads, size = self._graph, self._heads, self._head_size
        factors, biases = (size**-0.5, 1, 1), [None] * 3 if bias is None else np.split(bias, 3)
        queries, keys, values = (
            graph.reshape(
                graph.linear(hidden, part * factor, None if added is None else added * factor), TOKENS, heads, size
            )
            for part, added, factor in zip(np.split(weight, 3), biases, factors, strict=True)
        )
        queries, keys = (
            graph.swap(self._turned(part, local) if self._rope_tables else part) for part in (queries, keys)
        )
        scores = graph.op(
            "BATCH_MATMUL", queries, keys, shape=[heads, TOKENS, TOKENS], options="BatchMatMul", adjY=True
        )
        scores = self.add(scores, self._window if local else self._apart)
        shares = graph.op("SOFTMAX", scores, options="Softmax", beta=1.0)
        mixed = graph.op("BATCH_MATMUL", shares, graph.swap(values), shape=[heads, TOKENS, size], options="BatchMatMul")
        return graph.reshape(graph.swap(mixed), TOKENS, self._width)

    def gelu(self, hidden: int) -> int:
        return self._graph.op("GELU", hidden, options="Gelu")

    def gated(self, opened: int, gate: int) -> int:
        graph = self._graph
        return graph.pairwise("MUL", graph.pairwise("MUL", opened, graph.op("LOGISTIC", opened)), gate)

    def add(self, left: int, right: int) -> int:
        return self._graph.pairwise("ADD", left, right)

    def first_token(self, hidden: int) -> int:
        return self._graph.op("BATCH_MATMUL", self._firsts, hidden, shape=[TOKENS, self._width], options="BatchMatMul")

    def serialise(self, output: int) -> bytes:
        return self._graph.serialise(output)

    def _turned(self, heads: int, local: bool) -> int:
        """Rotary position embedding."""
        graph, half = self._graph, self._head_size // 2
        cosines, sines = self._rope_tables[2:] if local else self._rope_tables[:2]
        quarter_turn = np.kron([[0, -1], [1, 0]], np.eye(half)).astype(np.float32)
        across = graph.pairwise("MUL", graph.linear(heads, quarter_turn, exact=True), sines)
        return self.add(graph.pairwise("MUL", heads, cosines), across)
