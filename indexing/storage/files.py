"""Owner-only files and folders, and the translation of storage errors."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import apsw

from harkback.core.errors import HarkbackError, StoreDamagedError, StoreError

_NEARLY_FULL_BYTES = 1 << 20


def private_folder(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def private_file(path: Path) -> Path:
    # Closing any descriptor of a file drops the process's POSIX locks on it, SQLite's included.
    if not path.exists():
        path.touch(mode=0o600)
    return path


def size_of(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write an owner-only file that takes the place of `path` whole, or not at all. One writer at a time."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        with private_file(partial).open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def damaged(home: Path, cause: object) -> StoreDamagedError:
    return StoreDamagedError(
        f"The database in {home} is damaged ({cause}). It was left as it is. `harkback restore` brings back a backup."
    )


def translate(error: apsw.Error | OSError, home: Path) -> HarkbackError:
    """Say what a failure of SQLite or of the file system means for the store's owner."""
    if isinstance(error, apsw.CorruptError | apsw.NotADBError):
        return damaged(home, error)
    if _lacks_room(error, home):
        return StoreError(f"The disk that holds {home} is full. Nothing that was saved is lost. Free some space.")
    if isinstance(error, apsw.BusyError):
        return StoreError(f"Another process has kept {home} locked for too long. Try again when it has finished.")
    reason = error.strerror if isinstance(error, OSError) and error.strerror else error
    return StoreError(f"The store in {home} cannot be used: {reason}. Check that it is a folder that you can write to.")


def _lacks_room(error: apsw.Error | OSError, folder: Path) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    # Where its shared memory cannot grow, SQLite says only "disk I/O error".
    with suppress(OSError):
        if isinstance(error, apsw.IOError | apsw.CantOpenError):
            return shutil.disk_usage(folder).free < _NEARLY_FULL_BYTES
    return isinstance(error, apsw.FullError)
