"""The vector channel: a scan of sign bits, then rescoring of the nearest."""

import numpy as np
from numpy.typing import NDArray

from harkback.core.vectors import Floats, Ints
from harkback.indexing.mirror import Mirror, signs
from harkback.retrieval.selection import Selection

_RESCORED = 800
_CHUNK = 1 << 13
"""Passages to a step, so that the scan's scratch arrays stay in the CPU's cache."""


def nearest(mirror: Mirror, selection: Selection, vector: Floats, limit: int) -> Ints:
    """The selected passages that are nearest to the vector, best first."""
    wanted = max(_RESCORED, 4 * limit, selection.embedded_count // 400)
    if selection.embedded_count <= 2 * wanted:
        ids = selection.embedded.nonzero()[0]
    elif selection.embedded_count < mirror.size // 8:
        ids = selection.embedded.nonzero()[0]
        ids = ids[_least(_distances(mirror.signs.T.take(ids, axis=1), vector), wanted)]
    else:
        distances = _distances(mirror.signs.T, vector)
        distances |= selection.barred
        ids = _least(distances, wanted)
        ids = ids[selection.embedded[ids]]
    best: Ints = ids[best_first(mirror.cosines(ids, vector), limit)]
    return best


def best_first(scores: Floats, limit: int) -> Ints:
    """The places of the highest scores."""
    if len(scores) <= 2 * limit:
        return (-scores).argsort(kind="stable")[:limit]
    top = (scores >= np.partition(scores, -limit)[-limit]).nonzero()[0]
    return top.take((-scores[top]).argsort(kind="stable")[:limit])


def _distances(words: NDArray[np.uint64], vector: Floats) -> NDArray[np.uint8]:
    """Hamming distances, scaled to fit a byte. `words` has a row for each 64 dimensions."""
    query = signs(vector[None])[0][:, None]
    # Unrelated vectors differ in half of their bits. Beyond 384, that comes too near to what a byte holds.
    shift = (len(words) - 1) // 6
    distances = np.empty(words.shape[1], np.uint8)
    for start in range(0, words.shape[1], _CHUNK):
        chunk = slice(start, start + _CHUNK)
        counts = np.bitwise_count(words[:, chunk] ^ query)
        if shift:
            distances[chunk] = counts.sum(axis=0, dtype=np.uint16) // (shift + 1)
        else:
            np.add.reduce(counts, axis=0, out=distances[chunk])
    return distances


def _least(distances: NDArray[np.uint8], wanted: int) -> Ints:
    """The places of about `wanted` of the smallest distances. A sample tells where to draw the line."""
    step = max(1, wanted // 50) | 1
    line = int(np.bincount(distances[::step], minlength=256).cumsum().searchsorted(wanted // step))
    while len(places := (distances <= line).nonzero()[0]) < wanted * 3 // 4 and line < 255:
        line += 1
    return places
