"""A small builder of LiteRT models. XNNPACK runs all of them, and gives each token its own int8 scale."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

from harkback.core.vectors import Floats
from harkback.models.compile.weights import quantise

TOKENS = -1
"""The size of a dimension that changes with the text."""

_TYPES = {"float32": schema.TensorType.FLOAT32, "int32": schema.TensorType.INT32, "int8": schema.TensorType.INT8}
_NO_BIAS = -1


class LiteGraph:
    """Collects operators. Each method takes and returns the numbers of tensors."""

    def __init__(self) -> None:
        self.shapes: list[list[int]] = []
        self._graph = _new("SubGraph", tensors=[], operators=[], inputs=[])
        self._buffers, self._kinds = [_new("Buffer")], list[str]()

    def input(self, shape: list[int]) -> int:
        self._graph.inputs.append(number := self._tensor(shape))
        return number

    def constant(self, values: NDArray[Any], **fields: Any) -> int:
        self._buffers.append(_new("Buffer", data=np.frombuffer(values.tobytes(), np.uint8)))
        return self._tensor(list(values.shape), values.dtype.name, buffer=len(self._buffers) - 1, **fields)

    def op(self, kind: str, *inputs: int, shape: list[int] | None = None, options: str = "", **fields: Any) -> int:
        """Its result has the first input's shape, unless another is given."""
        if kind not in self._kinds:
            self._kinds.append(kind)
        result = self._tensor(shape or self.shapes[inputs[0]])
        operator = _new("Operator", opcodeIndex=self._kinds.index(kind), inputs=inputs, outputs=[result])
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
            operator.builtinOptions = _new(f"{options}Options", **fields)
        self._graph.operators.append(operator)
        return result

    def pairwise(self, kind: str, left: int, right: int) -> int:
        return self.op(kind, left, right, options=kind.title())

    def mean(self, hidden: int) -> int:
        *outer, _ = self.shapes[hidden]
        return self.op("MEAN", hidden, self._numbers(len(outer)), shape=[*outer, 1], options="Reducer", keepDims=True)

    def reshape(self, hidden: int, *shape: int) -> int:
        return self.op("RESHAPE", hidden, self._numbers(*shape), shape=list(shape))

    def swap(self, hidden: int) -> int:
        """Exchange the first two of three dimensions."""
        first, second, last = self.shapes[hidden]
        return self.op("TRANSPOSE", hidden, self._numbers(1, 0, 2), shape=[second, first, last])

    def linear(self, hidden: int, weight: Floats, bias: Floats | None = None, *, exact: bool = False) -> int:
        """Multiply by a weight in torch's layout, outputs by inputs."""
        if exact:
            stored = self.constant(weight)
        else:
            levels, scales = quantise(weight)
            scaling = _new("QuantizationParameters", scale=scales, zeroPoint=np.zeros(len(scales), np.int64))
            stored = self.constant(levels.astype(np.int8), quantization=scaling)
        shape = [*self.shapes[hidden][:-1], len(weight)]
        settings: dict[str, Any] = {"keepNumDims": True, "asymmetricQuantizeInputs": True}
        added = _NO_BIAS if bias is None else self.constant(bias)
        return self.op("FULLY_CONNECTED", hidden, stored, added, shape=shape, options="FullyConnected", **settings)

    def serialise(self, output: int) -> bytes:
        self._graph.outputs = [output]
        codes = [getattr(schema.BuiltinOperator, kind) for kind in self._kinds]
        operators = [_new("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127)) for code in codes]
        model = _new("Model", version=3, subgraphs=[self._graph], buffers=self._buffers, operatorCodes=operators)
        builder = flatbuffers.Builder(1 << 25)
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def _numbers(self, *numbers: int) -> int:
        return self.constant(np.array(numbers, np.int32))

    def _tensor(self, shape: list[int], kind: str = "float32", **fields: Any) -> int:
        # A dimension that changes starts at any size but 1, which would be taken for one to broadcast.
        sizes = [8 if size == TOKENS else size for size in shape]
        signature = shape if TOKENS in shape else None
        self._graph.tensors.append(_new("Tensor", shape=sizes, shapeSignature=signature, type=_TYPES[kind], **fields))
        self.shapes.append(shape)
        return len(self.shapes) - 1


def _new(kind: str, **fields: Any) -> Any:
    return getattr(schema, f"{kind}T")(**fields)
