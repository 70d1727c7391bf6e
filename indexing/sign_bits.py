"""One bit for each dimension of each vector, scanned by faiss.

To faiss it is a 4-bit product quantiser whose centroids are the sixteen sign patterns of four dimensions. That needs
no training, and its SIMD scan weighs each bit by the query's own value, which Hamming distance cannot.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from harkback.core import threads
from harkback.core.vectors import Floats, Ints

Bytes = NDArray[np.uint8]

SHARD = 1 << 18
"""faiss scans an index on one core, so each range of this many passages has its own."""
_BLOCK = 32


class SignBits:
    def __init__(self, dimensions: int, saved: Iterable[Bytes] = ()) -> None:
        self._padded = -(-dimensions // 8) * 8
        self._shards: list[Any] = list(map(faiss.deserialize_index, saved))

    def to_bytes(self) -> Iterator[Bytes]:
        return map(faiss.serialize_index, self._shards)

    def put(self, ids: Ints, vectors: Floats) -> None:
        while len(self._shards) * SHARD <= ids.max():
            self._shards.append(_empty(self._padded))
        codes, owners = np.packbits(vectors > 0, axis=1, bitorder="little"), ids // SHARD
        for number in set(owners.tolist()):
            _put(self._shards[number], ids[owners == number] % SHARD, codes[owners == number])

    def nearest(self, vector: Floats, limit: int, allowed: Bytes, *, limit_in_shard: int) -> Ints:
        """`allowed` has a bit for each passage, lowest first."""
        query = np.zeros((1, self._padded), np.float32)
        query[0, : len(vector)] = vector
        if len(self._shards) == 1:
            return _scan(self._shards[0], query, limit, allowed)[1]

        def scan(number: int) -> tuple[Floats, Ints]:
            start = number * SHARD
            scores, ids = _scan(self._shards[number], query, limit_in_shard, allowed[start // 8 :])
            return scores, ids + start

        scores, ids = map(np.concatenate, zip(*threads.spread(scan, range(len(self._shards))), strict=True))
        best: Ints = ids[(-scores).argsort(kind="stable")[:limit]]
        return best


def _empty(dimensions: int) -> Any:
    index = faiss.IndexPQFastScan(dimensions, dimensions // 4, 4, faiss.METRIC_INNER_PRODUCT)
    patterns = (np.arange(16)[:, None] >> np.arange(4) & 1) * 2 - 1
    faiss.copy_array_to_vector(np.tile(patterns.ravel(), dimensions // 4).astype(np.float32), index.pq.centroids)
    index.is_trained = True
    return index


def _put(index: Any, rows: Ints, codes: Bytes) -> None:
    width = index.d // 8
    had, size = index.ntotal2, max(index.ntotal2, -(-(int(rows.max()) + 1) // _BLOCK) * _BLOCK)
    index.codes.resize(size * width)
    index.ntotal = index.ntotal2 = size
    blocks = faiss.rev_swig_ptr(index.codes.get(), size * width).reshape(-1, _BLOCK * width)
    blocks[had // _BLOCK :] = 0
    packer = index.get_CodePacker()
    for row, code in zip(rows.tolist(), codes, strict=True):
        packer.pack_1(code, row % _BLOCK, blocks[row // _BLOCK, None])


def _scan(index: Any, query: Floats, limit: int, allowed: Bytes) -> tuple[Floats, Ints]:
    selector = faiss.IDSelectorBitmap(len(allowed), faiss.swig_ptr(allowed))
    parameters = faiss.SearchParameters()
    parameters.sel = selector
    scores, rows = np.empty(limit, np.float32), np.empty(limit, np.int64)
    index.search_c(1, faiss.swig_ptr(query), limit, faiss.swig_ptr(scores), faiss.swig_ptr(rows), parameters)
    found = rows >= 0
    return scores[found], rows[found]
