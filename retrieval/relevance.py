"""The small networks that turn evidence into log-odds.

relevance: does this candidate answer the query? deep: the same, with the reranker's opinion.
answerable: does the store hold an answer at all? In a conversation that can be sure while no single turn is.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from harkback.core.vectors import Floats, Ints

WEIGHTS = Path(__file__).parent / "data"
Name = Literal["relevance", "deep", "answerable"]

_SESSION_PULL = 0.4


@dataclass(frozen=True, slots=True)
class Network:
    """One hidden layer beside a linear path."""

    inner: Floats
    inner_bias: Floats
    outer: Floats
    direct: Floats
    bias: Floats

    def __call__(self, evidence: Floats) -> Floats:
        hidden = np.tanh(evidence @ self.inner + self.inner_bias)
        odds: Floats = hidden @ self.outer + evidence @ self.direct + self.bias
        return odds


@cache
def shipped(name: Name) -> Network:
    saved = json.loads((WEIGHTS / f"{name}.json").read_bytes())
    return Network(**{part: np.array(values, np.float32) for part, values in saved["weights"].items()})


def probability(odds: Floats) -> Floats:
    found: Floats = 1 / (1 + np.exp(-np.maximum(odds, -60)))
    return found


def session_pull(odds: Floats, sessions: Ints) -> Floats:
    """What a turn loses, in log-odds, for being in a conversation less likely than the best. Session 0 is no turn."""
    _, own = np.unique(sessions, return_inverse=True)
    chances = np.bincount(own, probability(odds))[own]
    pull: Floats = (_SESSION_PULL * np.log(chances / chances[sessions != 0].max()) * (sessions != 0)).astype(np.float32)
    return pull


def summary(best: Floats, odds: Sequence[float]) -> Floats:
    """What the answerable network sees: the best hit's evidence, and the odds of the first three."""
    return np.concatenate([best, np.array([*odds[:3], -9, -9][:3], np.float32).clip(-9, 9)])
