"""One bit for each dimension of each vector, scanned by faiss.

To faiss it is a 4-bit product quantiser whose centroids are the sixteen sign patterns of four dimensions. That needs
no training, and its SIMD scan weighs each bit by the query's own value, which Hamming distance cannot.
"""

from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from harkback.core.vectors import Floats, Ints

_BLOCK = 32


class Signs:
    def __init__(self, index: Any) -> None:
        self._index = index

    @classmethod
    def empty(cls, dimensions: int) -> "Signs":
        padded = -(-dimensions // 8) * 8
        index = faiss.IndexPQFastScan(padded, padded // 4, 4, faiss.METRIC_INNER_PRODUCT)
        patterns = (np.arange(16)[:, None] >> np.arange(4) & 1) * 2 - 1
        faiss.copy_array_to_vector(np.tile(patterns.ravel(), padded // 4).astype(np.float32), index.pq.centroids)
        index.is_trained = True
        return cls(index)

    @classmethod
    def from_bytes(cls, saved: NDArray[np.uint8]) -> "Signs":
        return cls(faiss.deserialize_index(saved))

    def to_bytes(self) -> NDArray[np.uint8]:
        saved: NDArray[np.uint8] = faiss.serialize_index(self._index)
        return saved

    def put(self, ids: Ints, vectors: Floats) -> None:
        index, width = self._index, self._index.d // 8
        had, size = index.ntotal2, max(index.ntotal2, -(-(int(ids.max()) + 1) // _BLOCK) * _BLOCK)
        index.codes.resize(size * width)
        index.ntotal = index.ntotal2 = size
        blocks = faiss.rev_swig_ptr(index.codes.get(), size * width).reshape(-1, _BLOCK * width)
        blocks[had // _BLOCK :] = 0
        packer = index.get_CodePacker()
        for passage, code in zip(ids.tolist(), np.packbits(vectors > 0, axis=1, bitorder="little"), strict=True):
            packer.pack_1(code, passage % _BLOCK, blocks[passage // _BLOCK, None])

    def nearest(self, vector: Floats, limit: int, allowed: NDArray[np.uint8]) -> Ints:
        """`allowed` has a bit for each passage, lowest first."""
        query = np.zeros((1, self._index.d), np.float32)
        query[0, : len(vector)] = vector
        selector = faiss.IDSelectorBitmap(len(allowed), faiss.swig_ptr(allowed))
        parameters = faiss.SearchParameters()
        parameters.sel = selector
        found: Ints = self._index.search(query, limit, params=parameters)[1][0]
        return found[found >= 0]
