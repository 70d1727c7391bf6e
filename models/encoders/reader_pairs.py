"""How a newer statement bears on an older one, from what the reader made of each by itself.

Reading the two apart keeps what the encoder already knows of likeness. Each token is then matched with its
counterparts in the other text, which shows whether the subject or the value differs. Fitting calls this with torch's
tensors.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from harkback.core.text import rivals
from harkback.core.text.statements import figures
from harkback.core.vectors import Floats

_TRAITS, _HIDDEN = 64, 96
_CLUES = 10
_SHARPNESS = 8
_LIKENESS_SCALE, _STATE_SCALE = 10, 0.05
_SIDES = ("older", "newer")


class Bearing(NamedTuple):
    """The chances of how a newer statement bears on an older one. They add up to 1."""

    unrelated: float
    same: float
    replaces: float
    """It says that the older one has changed, or takes it back."""
    contradicts: float
    """The two cannot both hold, and neither says why."""


class Texts(NamedTuple):
    """Arrays with a row for each text and a column for each token. Padding has the id -1."""

    ids: Any
    states: Any


def shapes(width: int) -> dict[str, tuple[int, ...]]:
    """Of the weights."""
    outputs = len(Bearing._fields)
    found: dict[str, tuple[int, ...]] = dict.fromkeys(("traits", "keys", "whole"), (width, _TRAITS))
    found |= dict.fromkeys(("own", "matched", "together", "apart"), (_TRAITS, _HIDDEN))
    found |= dict.fromkeys(("product", "distance", *(f"whole_{side}" for side in _SIDES)), (_TRAITS, _HIDDEN))
    found |= dict.fromkeys(_SIDES, (_HIDDEN, _HIDDEN))
    found |= dict.fromkeys(("repeated", "closest", "token_bias", "likeness", "bias"), (_HIDDEN,))
    found |= {"clues": (_CLUES, _HIDDEN), "out": (_HIDDEN, outputs), "out_bias": (outputs,), "direct": (outputs,)}
    return {f"pair/{name}": shape for name, shape in found.items()}


def padded(rows: Sequence[Any], filler: int) -> Any:
    """Arrays of different lengths as one."""
    table = np.full((len(rows), max(map(len, rows)), *rows[0].shape[1:]), filler, rows[0].dtype)
    for place, row in enumerate(rows):
        table[place, : len(row)] = row
    return table


def clues(older: str, newer: str, old_ids: Sequence[int], new_ids: Sequence[int]) -> Floats:
    """What is exact about the two, which vectors blur: the tokens that they share, their figures and their names."""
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
    figured = both and old_figures == new_figures, both and old_figures != new_figures
    return np.array([*shares, *figured, *rivals.compared(older, newer)], np.float32)


def odds(weights: Mapping[str, Any], centre: Any, texts: Texts, older: Any, newer: Any, exact: Any) -> Any:
    """A row of log-odds for each pair. `older` and `newer` are the rows of its texts."""
    w = {name.removeprefix("pair/"): value for name, value in weights.items() if name.startswith("pair/")}
    present = (texts.ids >= 0)[..., None]
    states = texts.states * _STATE_SCALE * present
    subjects = _unit(_unit(states[:, 0]) - centre)
    likeness = ((subjects[older] * subjects[newer]).sum(-1)[:, None] - 0.45) * _LIKENESS_SCALE
    whole = (states.sum(1) / present.sum(1)) @ w["whole"]
    old, new = whole[older], whole[newer]
    hidden = old @ w["whole_older"] + new @ w["whole_newer"] + (old * new) @ w["product"]
    hidden = hidden + abs(old - new) @ w["distance"] + exact @ w["clues"] + likeness * w["likeness"] + w["bias"]
    # What a text's tokens share says nothing of which goes with which.
    keys = _unit((states - states.sum(1)[:, None] / present.sum(1)[:, None]) @ w["keys"])
    traits = states @ w["traits"]
    for side, own, other in zip(_SIDES, (older, newer), (newer, older), strict=True):
        repeated = texts.ids[own][:, :, None] == texts.ids[other][:, None, :]
        closeness = keys[own] @ keys[other].swapaxes(1, 2)
        pull = np.e ** (_SHARPNESS * closeness) * present[other].swapaxes(1, 2)
        pull = pull / pull.sum(-1)[..., None]
        mine, matched = traits[own], pull @ traits[other]
        compared = (traits @ w["own"] + w["token_bias"])[own] + matched @ w["matched"]
        compared = compared + (mine * matched) @ w["together"] + abs(mine - matched) @ w["apart"]
        compared = compared + repeated.any(-1)[..., None] * w["repeated"]
        compared = compared + (pull * closeness).sum(-1)[..., None] * w["closest"]
        # Summed as squares, so that one word that differs is not lost in a long text.
        pooled = (((compared.clip(min=0) * present[own]) ** 2).sum(1) + 1e-3) ** 0.5
        hidden = hidden + pooled @ w[side] / 3
    return hidden.clip(min=0) @ w["out"] + w["out_bias"] + likeness * w["direct"]


def _unit(vectors: Any) -> Any:
    return vectors / ((vectors * vectors).sum(-1)[..., None] + 1e-12) ** 0.5
