"""How a newer statement bears on an older one, from what the reader made of each by itself.

Reading the two apart keeps what the encoder already knows of likeness. Fitting calls this with torch's tensors.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from harkback.core.text.statements import figures
from harkback.core.vectors import Floats

TRAITS, HIDDEN = 48, 48
_CLUES = 7
_LIKENESS_SCALE, _STATE_SCALE = 10, 0.05


class Bearing(NamedTuple):
    """The chances of how a newer statement bears on an older one. They add up to 1."""

    unrelated: float
    same: float
    replaces: float
    """It says that the older one has changed, or takes it back."""
    contradicts: float
    """The two cannot both hold, and neither says why."""


def shapes(width: int) -> dict[str, tuple[int, ...]]:
    """Of the weights."""
    outputs = len(Bearing._fields)
    inputs = {"older": TRAITS, "newer": TRAITS, "product": TRAITS, "distance": TRAITS, "clues": _CLUES}
    hidden = {name: (size, HIDDEN) for name, size in inputs.items()} | {"likeness": (HIDDEN,), "bias": (HIDDEN,)}
    direct = {"direct": (outputs,), "direct_older": (width, outputs), "direct_newer": (width, outputs)}
    found = {"traits": (width, TRAITS), **hidden, "out": (HIDDEN, outputs), "out_bias": (outputs,), **direct}
    return {f"pair/{name}": shape for name, shape in found.items()}


def clues(older: str, newer: str, old_ids: Sequence[int], new_ids: Sequence[int]) -> Floats:
    """What is exact about the two, which vectors blur: how many tokens they share, and whether the figures differ."""
    old, new = set(old_ids), set(new_ids)
    shared, (old_figures, new_figures) = len(old & new), map(figures, (older, newer))
    opening = next((place for place, (a, b) in enumerate(zip(old_ids, new_ids, strict=False)) if a != b), shared)
    shares = (
        shared / len(old),
        shared / len(new),
        opening / len(old_ids),
        1 / (1 + len(old - new)),
        1 / (1 + len(new - old)),
    )
    both = bool(old_figures and new_figures)
    return np.array([*shares, both and old_figures == new_figures, both and old_figures != new_figures], np.float32)


def odds(weights: Mapping[str, Any], centre: Any, older: Any, newer: Any, exact: Any) -> Any:
    """A row of log-odds for each pair. Of each text there are two states: its first token's, and the mean of all."""
    w = {name.removeprefix("pair/"): value for name, value in weights.items() if name.startswith("pair/")}
    subjects = [_unit(_unit(states[:, 0]) - centre) for states in (older, newer)]
    likeness = ((subjects[0] * subjects[1]).sum(-1)[:, None] - 0.45) * _LIKENESS_SCALE
    old_mean, new_mean = older[:, 1] * _STATE_SCALE, newer[:, 1] * _STATE_SCALE
    old, new = old_mean @ w["traits"], new_mean @ w["traits"]
    hidden = old @ w["older"] + new @ w["newer"] + (old * new) @ w["product"] + abs(old - new) @ w["distance"]
    hidden = hidden + exact @ w["clues"] + likeness * w["likeness"] + w["bias"]
    direct = likeness * w["direct"] + old_mean @ w["direct_older"] + new_mean @ w["direct_newer"]
    return hidden.clip(min=0) @ w["out"] + w["out_bias"] + direct


def _unit(vectors: Any) -> Any:
    return vectors / ((vectors * vectors).sum(-1)[:, None] ** 0.5)
