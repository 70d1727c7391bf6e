"""The token embeddings, read from disk row by row. Mapped into memory, all 140 MB would soon count as resident."""

import os
import sys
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
        rows = {token: self._read(self._start + token * self._row_bytes) for token in set(tokens)}
        flat = np.frombuffer(b"".join([rows[token] for token in tokens]), self._dtype)
        return flat.astype(np.float32).reshape(*ids.shape, -1)

    def _read(self, offset: int) -> bytes:
        # Forked processes share the file's position. Windows has neither fork nor pread.
        if sys.platform != "win32":
            return os.pread(self._file.fileno(), self._row_bytes, offset)
        with self._lock:
            self._file.seek(offset)
            return self._file.read(self._row_bytes)
