"""An encoder that keeps each passage's vector on disk, so that a corpus is embedded once."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from harkback import Encoder
from harkback.benchmarks.blob_cache import BlobCache
from harkback.core.vectors import Floats


class CachingEncoder:
    """Queries are cached only if asked for, as their encoding is part of what a benchmark times."""

    def __init__(self, encoder: Encoder, folder: Path, *, queries: bool = False) -> None:
        self.identity, self.centre = encoder.identity, encoder.centre
        self._encoder, self._queries = encoder, queries
        self._of_queries = f"?{getattr(encoder, 'query_identity', '')}".encode()
        self._cache = BlobCache(folder / f"vectors-{_key(encoder.identity).hex()[:12]}.db")

    def encode(self, texts: Sequence[str], *, query: bool = False, workers: int = 1) -> Floats:
        if query and not self._queries:
            return self._encoder.encode(texts, query=True, workers=workers)
        keys = [_key(text) + self._of_queries * query for text in texts]
        known = self._cache.get(keys)
        if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
            vectors = self._encoder.encode(list(missing.values()), query=query, workers=workers)
            fresh = {key: vector.tobytes() for key, vector in zip(missing, vectors, strict=True)}
            self._cache.put(fresh)
            known |= fresh
        return np.stack([np.frombuffer(known[key], np.float32) for key in keys])


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
