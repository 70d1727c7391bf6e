"""The token embeddings, read from disk row by row. Mapped into memory, all 140 MB would soon count as resident."""

import weakref
from pathlib import Path
from threading import Lock

import numpy as np

from harkback.core.vectors import Floats, Ints


class TokenTable:
    def __init__(self, path: Path) -> None:
        header = np.load(path, mmap_mode="r")
        self._start, self._row_bytes, self._dtype = header.offset, header.strides[0], header.dtype
        self._file, self._lock = path.open("rb", buffering=0), Lock()
        weakref.finalize(self, self._file.close)

    def __getitem__(self, ids: Ints) -> Floats:
        tokens = ids.ravel().tolist()
        with self._lock:
            rows = {token: self._read(token) for token in set(tokens)}
        flat = np.frombuffer(b"".join([rows[token] for token in tokens]), self._dtype)
        return flat.astype(np.float32).reshape(*ids.shape, -1)

    def _read(self, token: int) -> bytes:
        self._file.seek(self._start + token * self._row_bytes)
        return self._file.read(self._row_bytes)
