"""The parts that a transformer is described in, and the choice of the fastest graph that agrees with fp32."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

import numpy as np

from harkback.core.settings import ONNX_FOLDER
from harkback.core.vectors import Floats
from harkback.models.compile.onnx_graph import PRECISIONS, Precision
from harkback.models.compile.onnx_layers import OnnxLayers
from harkback.models.runtime import select

log = logging.getLogger(__name__)
Tensor = TypeVar("Tensor")
Backend = Literal["lite"] | Precision
"""int8 on LiteRT, or one of the precisions on onnxruntime."""

WAYS: tuple[Backend, ...] = ("lite", *PRECISIONS)


class Sizes(NamedTuple):
    width: int
    heads: int
    epsilon: float
    rope_tables: Floats | None = None
    """For a rotary embedding, its cosines and sines at each position: for the global layers, then for the local."""


class Layers(Protocol[Tensor]):
    """Weights are in torch's layout, outputs by inputs."""

    embedded: Tensor

    def norm(self, hidden: Tensor, scale: Floats, bias: Floats | None = None) -> Tensor: ...
    def linear(self, hidden: Tensor, weight: Floats, bias: Floats | None = None, *, spiky: bool = False) -> Tensor: ...
    def attention(
        self, hidden: Tensor, weight: Floats, bias: Floats | None = None, *, local: bool = False
    ) -> Tensor: ...
    def gelu(self, hidden: Tensor) -> Tensor: ...
    def gated(self, opened: Tensor, gate: Tensor) -> Tensor: ...
    def add(self, left: Tensor, right: Tensor) -> Tensor: ...
    def first_token(self, hidden: Tensor) -> Tensor: ...
    def serialise(self, output: Tensor) -> bytes: ...


def write_fastest(
    target: Path,
    sizes: Sizes,
    describe: Callable[[Layers[Any]], bytes],
    probe: Callable[[], Floats],
    agrees: Callable[[Floats, Floats], bool],
    ways: Sequence[Backend] = WAYS,
) -> None:
    """`probe` runs what was last written. It is done on this CPU, as int8 kernels can saturate without VNNI."""

    def attempt(way: Backend) -> Floats:
        (target / select.GRAPH).write_bytes(describe(_layers(sizes, way)))
        (target / select.WAY).write_text(way, "ascii")
        return probe()

    if sizes.rope_tables is not None:
        np.save(target / select.WAVES, sizes.rope_tables)
    reference = attempt("full")
    np.save(target / "probe.npy", reference[0])
    for way in ways:
        if way == "lite" and target.parent.name == ONNX_FOLDER:
            continue
        try:
            if agrees(attempt(way), reference):
                return
        except ImportError as error:
            log.info("onnxruntime runs the model, as LiteRT cannot be loaded: %s", error)


def _layers(sizes: Sizes, way: Backend) -> Layers[Any]:
    if way != "lite":
        return OnnxLayers(*sizes, way)
    from harkback.models.compile.litert_layers import LiteLayers

    return LiteLayers(*sizes)
