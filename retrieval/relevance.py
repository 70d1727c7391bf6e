"""The small networks that turn evidence into log-odds.

relevance: how well does this candidate answer the query? It gives the order.
answerable: does the store hold an answer at all? In a conversation that can be sure while no single turn is.
calibration: the two together, as the chance that this hit answers. It is linear, and keeps the order.
deep: that chance again, with the reranker's opinion.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from harkback.core.vectors import Floats, Ints
from harkback.retrieval.evidence import COLUMN

WEIGHTS = Path(__file__).parent / "data"
Name = Literal["relevance", "answerable", "calibration", "deep"]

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


def answerable(best: Floats, merits: Sequence[float]) -> float:
    """The log-odds that the store holds an answer."""
    return float(shipped("answerable")(summary(best, merits)[None])[0])


def outlook(best: Floats, merits: Floats) -> Floats:
    """What the calibration sees of each hit. A conversation, where answers come in several turns, has its own line."""
    leaders = merits[:3].tolist()
    sure, turn = min(max(answerable(best, leaders), -6), 6), float(best[COLUMN["turn"]])
    per_merit = np.array([1, 0, 0, turn, 0, 0, 0], np.float32)
    shared = np.array([0, sure, leaders[0], 0, turn * sure, turn * leaders[0], turn], np.float32)
    table: Floats = merits[:, None] * per_merit + shared
    return table


def summary(best: Floats, odds: Sequence[float]) -> Floats:
    """What the answerable network sees: the best hit's evidence, and the odds of the first three."""
    return np.concatenate([best, np.array([*odds[:3], -9, -9][:3], np.float32).clip(-9, 9)])
