"""Reads a model's weights, and narrows them to 8 bits."""

from pathlib import Path

import numpy as np
import safetensors

from harkback.core.vectors import Floats

_TYPES = {"I8": "i1", "F16": "f2", "F32": "f4"}


def read_weights(path: Path) -> dict[str, Floats]:
    """Read a safetensors file as fp32. numpy has no bfloat16, which is the upper half of an fp32."""
    weights = {}
    for name, tensor in safetensors.deserialize(path.read_bytes()):  # type: ignore[no-untyped-call]
        if tensor["dtype"] == "BF16":
            values = (np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16).view(np.float32)
        elif tensor["dtype"] in _TYPES:
            values = np.frombuffer(tensor["data"], _TYPES[tensor["dtype"]])
        else:
            continue
        weights[name] = values.astype(np.float32).reshape(tensor["shape"])
    return weights


def quantise(weight: Floats, most: int = 127) -> tuple[Floats, Floats]:
    """Whole numbers from `-most` to `most`, and the scale of each row."""
    scales = np.maximum(np.abs(weight).max(axis=-1), 1e-12) / np.float32(most)
    return np.rint(weight / scales[..., None]), scales
