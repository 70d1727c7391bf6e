"""Bytes by key in a file of their own, for caches that can be lost."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from threading import Lock

import apsw


class BlobCache:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = Lock()
        self._connection = apsw.Connection(str(path))
        self._connection.set_busy_timeout(60_000)
        self._connection.pragma("journal_mode", "wal")
        self._connection.pragma("synchronous", "normal")
        self._connection.execute("CREATE TABLE IF NOT EXISTS blobs (key BLOB PRIMARY KEY, value BLOB NOT NULL)")

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        with self._lock:
            return dict(self._connection.executemany("SELECT key, value FROM blobs WHERE key = ?", zip(keys)))

    def put(self, values: Mapping[bytes, bytes]) -> None:
        with self._lock, self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO blobs VALUES (?, ?)", values.items())
