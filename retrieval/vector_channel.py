"""The vector channel: a scan of sign bits, then rescoring of the nearest."""

import numpy as np

from harkback.core.vectors import Floats, Ints
from harkback.indexing.passage_table import PassageTable
from harkback.indexing.sign_bits import SHARD
from harkback.retrieval.filters import Selection

_RESCORED = 160
_ALL_RESCORED = 800


def nearest(mirror: PassageTable, selection: Selection, vector: Floats, limit: int) -> Ints:
    """The selected passages that are nearest to the vector, best first."""
    count = selection.embedded_count
    wanted, in_shard = (max(_RESCORED, 4 * limit) + among // 3000 for among in (count, min(count, SHARD)))
    if mirror.signs is None or count <= wanted or _is_small(selection):
        ids = selection.embedded_ids
    else:
        ids = mirror.signs.nearest(vector, wanted, selection.embedded_bits, limit_in_shard=in_shard)
    best: Ints = ids[best_first(mirror.cosines(ids, vector), limit)]
    return best


def prepare(selection: Selection) -> object:
    """Have the selection work out what `nearest` will ask of it."""
    return selection.embedded_ids if _is_small(selection) else selection.embedded_bits


def _is_small(selection: Selection) -> bool:
    """A scan passes over the whole store, so a small enough share of it is sooner rescored outright."""
    return selection.embedded_count <= _ALL_RESCORED + len(selection.mask) // 200


def best_first(scores: Floats, limit: int) -> Ints:
    """The places of the highest scores."""
    if len(scores) <= 8 * limit:
        return (-scores).argsort(kind="stable")[:limit]
    top = (scores >= np.partition(scores, -limit)[-limit]).nonzero()[0]
    best: Ints = top[(-scores[top]).argsort(kind="stable")[:limit]]
    return best
