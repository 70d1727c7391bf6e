"""Reads a model's weights, and narrows them to 8 bits."""

from pathlib import Path

import numpy as np
import safetensors

from harkback.core.vectors import Floats


def read_weights(path: Path) -> dict[str, Floats]:
    """Read a safetensors file as fp32. numpy has no bfloat16, which is the upper half of an fp32."""
    weights = {}
    for name, tensor in safetensors.deserialize(path.read_bytes()):  # type: ignore[no-untyped-call]
        if tensor["dtype"] == "BF16":
            values = (np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16).view(np.float32)
        elif tensor["dtype"] in ("F16", "F32"):
            values = np.frombuffer(tensor["data"], np.float16 if tensor["dtype"] == "F16" else np.float32)
        else:
            continue
        weights[name] = values.astype(np.float32).reshape(tensor["shape"])
    return weights


def quantise(weight: Floats, most: int = 127) -> tuple[Floats, Floats]:
    """Whole numbers from `-most` to `most`, and the scale of each row."""
    scales = np.maximum(np.abs(weight).max(axis=-1), 1e-12) / np.float32(most)
    return np.rint(weight / scales[..., None]), scales
