"""Tells whether a compiled model is as it was written. Damaged weights load well, and give wrong answers."""

import hashlib
import json
import os
from functools import cache
from pathlib import Path

_NAME = "seal.json"


def fingerprint(path: Path) -> str:
    return _hashed(path, _stamp(path))


@cache
def _hashed(path: Path, stamp: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]


def seal(folder: Path) -> None:
    """Put the files on the disk, and note what they hold."""
    files = [path for path in folder.iterdir() if path.name != _NAME]
    for path in files:
        with path.open("r+b") as file:
            os.fsync(file.fileno())
    (folder / _NAME).write_text(json.dumps({path.name: [_stamp(path), fingerprint(path)] for path in files}), "utf-8")


def check(folder: Path) -> None:
    """Raise if a file has changed. Reading them all would slow every start, so only those that were touched are."""
    for name, (stamp, content) in json.loads((folder / _NAME).read_bytes()).items():
        if _stamp(folder / name) != stamp and fingerprint(folder / name) != content:
            raise ValueError(f"{name} has changed")


def _stamp(path: Path) -> str:
    stat = path.stat()
    return f"{stat.st_size} {stat.st_mtime_ns}"
