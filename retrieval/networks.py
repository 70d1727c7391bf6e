"""The small networks that turn evidence into log-odds. Each comes as a pair: one for memories, one for turns.

relevance: how well does this candidate answer the query? It gives the order.
answerable: does the store hold an answer at all? In a conversation that can be sure while no single turn is.
calibration: the two together, as the chance that this hit answers. It is linear, and keeps the order.
deep: that chance again, with the reranker's opinion.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from harkback.core.vectors import Floats, Ints, probability
from harkback.retrieval.features import COLUMN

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

    @classmethod
    def load(cls, saved: Mapping[str, Any]) -> "Network":
        return cls(**{part: np.array(values, np.float32) for part, values in saved.items()})

    def saved(self) -> dict[str, Any]:
        return {part: np.round(values.astype(float), 4).tolist() for part, values in asdict(self).items()}

    def __call__(self, evidence: Floats) -> Floats:
        hidden = np.tanh(evidence @ self.inner + self.inner_bias)
        odds: Floats = hidden @ self.outer + evidence @ self.direct + self.bias
        return odds


class Pair(NamedTuple):
    memories: Network
    turns: Network

    def __call__(self, table: Floats, evidence: Floats) -> Floats:
        """Each row of the table goes to the network for the kind of record that its row of evidence describes."""
        is_turn = evidence[..., COLUMN["turn"]] > 0
        turns = np.count_nonzero(is_turn)
        if turns in (0, is_turn.size):
            return self.turns(table) if turns else self.memories(table)
        return np.where(is_turn, self.turns(table), self.memories(table))


@cache
def shipped(name: Name) -> Pair:
    saved = json.loads((WEIGHTS / f"{name}.json").read_bytes())
    return Pair(*(Network.load(saved[kind]) for kind in Pair._fields))


def raw_logit(evidence: Floats) -> Floats:
    return shipped("relevance")(evidence, evidence)


def answerable(best: Floats, raw_logits: Sequence[float]) -> float:
    """The log-odds that the store holds an answer, from the best hit's evidence and the hits' merits."""
    return float(shipped("answerable")(summary(best, raw_logits), best)[0])


def calibrated(best: Floats, raw_logits: Floats) -> Floats:
    return shipped("calibration")(outlook(best, raw_logits), best)


def summary(best: Floats, raw_logits: Sequence[float]) -> Floats:
    """The one row that the answerable network sees."""
    leaders = [min(max(value, -9), 9) for value in [*raw_logits[:3], -9, -9][:3]]
    return np.concatenate([best, leaders], dtype=np.float32)[None]


def outlook(best: Floats, raw_logits: Floats) -> Floats:
    """What the calibration sees of each hit. Only its own merit differs from row to row."""
    leaders = raw_logits[:3].tolist()
    table = np.empty((len(raw_logits), 4), np.float32)
    table[:] = (0, min(max(answerable(best, leaders), -6), 6), leaders[0], best[COLUMN["length"]])
    table[:, 0] = raw_logits
    return table


def session_pull(odds: Floats, sessions: Ints) -> Floats:
    """What a turn loses, in log-odds, for being in a conversation less likely than the best. Session 0 is no turn."""
    _, own = np.unique(sessions, return_inverse=True)
    chances = np.bincount(own, probability(odds))[own]
    pull: Floats = (_SESSION_PULL * np.log(chances / chances[sessions != 0].max()) * (sessions != 0)).astype(np.float32)
    return pull
