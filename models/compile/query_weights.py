"""The query encoder's weights, which ship as compressed differences from those of the default encoder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from harkback.core.vectors import Floats, Mask, unit
from harkback.models.compile.weights import quantise

_STEPS = 63
"""The differences are small, so these steps are finer than those of the 8-bit weights that they end in."""
_DOUBT = 0.112
"""The half's vectors lack what it cannot know, so their cosines come out 1% too high, and recall speaks too soon.
This much is added along the one direction that no stored vector has, as the last norm takes it out."""


def write(
    path: Path, whole: Mapping[str, Floats], weights: Mapping[str, Floats], kept: Mapping[str, Any], untaught: Mask
) -> None:
    """`kept` lists the neurons that each MLP has left. A block that is not among `weights` is left out whole."""
    saved: dict[str, Any] = {f"{name}.kept": np.asarray(neurons, np.int16) for name, neurons in kept.items()}
    for name, value in weights.items():
        steps, scales = quantise(np.atleast_2d(value - _narrowed(whole, name, saved)), _STEPS)
        saved |= {name: np.ascontiguousarray(steps, np.int8).reshape(value.shape), f"{name}.scales": scales}
    scale = whole["final_norm.weight"]
    bias = unit(np.reciprocal(scale)) * np.linalg.norm(scale) * _DOUBT
    np.savez_compressed(path, **saved, bias=bias.astype(np.float32), untaught=np.packbits(untaught))


def read(path: Path, whole: Mapping[str, Floats]) -> tuple[dict[str, Floats], Mask]:
    """The weights, and the tokens that it has seldom met."""
    with np.load(path) as file:
        saved = dict(file)
    weights = {
        name: _narrowed(whole, name, saved) + (steps.T * saved[f"{name}.scales"]).T
        for name, steps in saved.items()
        if name in whole
    }
    return weights | {"final_norm.bias": saved["bias"]}, np.unpackbits(saved["untaught"]).astype(bool)


def _narrowed(whole: Mapping[str, Floats], name: str, saved: Mapping[str, Any]) -> Floats:
    block, _, linear = name.removesuffix(".weight").rpartition(".")
    if (kept := saved.get(f"{block}.kept")) is None:
        return whole[name]
    return whole[name][:, kept] if linear == "Wo" else whole[name][np.concatenate([kept, kept + len(whole[name]) // 2])]
