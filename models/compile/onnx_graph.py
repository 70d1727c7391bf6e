"""A small builder of ONNX graphs for transformer encoders, with 8-bit weights."""

from typing import Any, Literal, get_args

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from harkback.core.vectors import Floats
from harkback.models.compile.weights import quantise

Precision = Literal["fast", "blockwise", "full"]
"""fast: int8 with one scale for all activations. blockwise: int8 with a scale per block of 64. full: fp32."""

PRECISIONS: tuple[Precision, ...] = get_args(Precision)

_BLOCK = 64


class Graph:
    """Collects nodes. Each method takes and returns the names of tensors."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, shape: list[int | str]) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        return name

    def constant(self, values: NDArray[Any]) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        return self.ops(1, kind, *inputs, **attributes)[0]

    def ops(self, outputs: int, kind: str, *inputs: str, **attributes: Any) -> list[str]:
        """Add an operator. A leading "ms." picks onnxruntime's own set."""
        names = [f"t{len(self._nodes)}.{number}" for number in range(outputs)]
        domain = "com.microsoft" if kind.startswith("ms.") else ""
        self._nodes.append(helper.make_node(kind.removeprefix("ms."), inputs, names, domain=domain, **attributes))
        return names

    def first_token(self, hidden: str) -> str:
        return self.op("Gather", hidden, self.constant(np.array([0])), axis=1)

    def norm(self, hidden: str, scale: Floats, bias: Floats | None = None, *, epsilon: float) -> str:
        constants = [self.constant(part) for part in (scale, bias) if part is not None]
        return self.op("LayerNormalization", hidden, *constants, axis=-1, epsilon=epsilon)

    def linear(self, hidden: str, weight: Floats, precision: Precision, bias: Floats | None = None) -> str:
        """Multiply by a weight in torch's layout, outputs by inputs."""
        outputs, inputs = weight.shape
        if precision == "fast":
            levels, scales = quantise(weight)
            constants = [self.constant(levels.astype(np.int8).T), self.constant(scales)]
            product = self.op("ms.DynamicQuantizeMatMul", hidden, *constants)
        elif precision == "blockwise":
            levels, scales = quantise(weight.reshape(outputs, -1, _BLOCK))
            constants = [self.constant((levels + 128).astype(np.uint8)), self.constant(scales)]
            shape = {"K": inputs, "N": outputs, "block_size": _BLOCK}
            product = self.op("ms.MatMulNBits", hidden, *constants, bits=8, accuracy_level=4, **shape)
        else:
            product = self.op("MatMul", hidden, self.constant(weight.T))
        return product if bias is None else self.op("Add", product, self.constant(bias))

    def spiky_linear(self, hidden: str, weight: Floats, precision: Precision, bias: Floats | None = None) -> str:
        """Like `linear`, for an MLP's output, where a few tokens are so large that one scale would flatten the rest."""
        if precision != "fast":
            return self.linear(hidden, weight, precision, bias)
        ones = self.constant(np.ones(weight.shape[1], np.float32))
        # This divides each token by its root mean square, and also gives what it multiplied by.
        evened, factors = self.ops(2, "SimplifiedLayerNormalization", hidden, ones, axis=-1, epsilon=1e-12)
        product = self.op("Div", self.linear(evened, weight, precision), factors)
        return product if bias is None else self.op("Add", product, self.constant(bias))

    def serialise(self, output: str) -> bytes:
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "encoder", self._inputs, [result], self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())
