"""Weighted reciprocal rank fusion."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harkback.core.vectors import Floats, Ints

DAMPING = 10
PLAIN_DAMPING = 60


@dataclass(frozen=True, slots=True)
class Ranking:
    """One channel's opinion of a pool of candidates."""

    scores: Floats
    order: Ints
    """The places in the pool that it ranks, best first."""
    weight: float


def decisiveness(best_first: Floats) -> float:
    """How far a channel's best score stands above its tenth."""
    if not len(best_first):
        return 0.0
    return float(best_first[0] - (best_first[9] if len(best_first) > 9 else 0))


def fuse(rankings: Sequence[Ranking], size: int, *, weighted: bool = True) -> Floats:
    """Each candidate's votes, where 1 means first in every channel."""
    damping = DAMPING if weighted else PLAIN_DAMPING
    votes = np.zeros(size, np.float32)
    total = 0.0
    for ranking in rankings:
        weight = ranking.weight if weighted else 1.0
        votes[ranking.order] += weight * (damping + 1) / np.arange(damping + 1, damping + 1 + len(ranking.order))
        total += weight
    return votes / np.float32(total or 1)
