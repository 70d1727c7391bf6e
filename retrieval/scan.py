"""The vector channel: a scan of sign bits, then rescoring of the nearest."""

import numpy as np

from harkback.core.vectors import Floats, Ints
from harkback.indexing.mirror import Mirror
from harkback.retrieval.selection import Selection

_RESCORED = 160
_ALL_RESCORED = 800


def nearest(mirror: Mirror, selection: Selection, vector: Floats, limit: int) -> Ints:
    """The selected passages that are nearest to the vector, best first."""
    wanted = max(_RESCORED, 4 * limit) + selection.embedded_count // 3000
    if mirror.signs is None or selection.embedded_count <= max(_ALL_RESCORED, wanted):
        ids = selection.embedded_ids
    else:
        ids = mirror.signs.nearest(vector, wanted, selection.embedded_bits)
    best: Ints = ids[best_first(mirror.cosines(ids, vector), limit)]
    return best


def best_first(scores: Floats, limit: int) -> Ints:
    """The places of the highest scores."""
    if len(scores) <= 8 * limit:
        return (-scores).argsort(kind="stable")[:limit]
    top = (scores >= np.partition(scores, -limit)[-limit]).nonzero()[0]
    best: Ints = top[(-scores[top]).argsort(kind="stable")[:limit]]
    return best
