"""The ways in which SQLite fails, and what each means for the store's owner."""

import errno
import shutil
from contextlib import suppress
from pathlib import Path

import apsw

from harkback.core.errors import HarkbackError, StoreDamagedError, StoreError

SQL_FAILURES = (apsw.Error,)
FAILURES = (apsw.Error, OSError)
"""All that `translate` takes."""
DAMAGE = (apsw.CorruptError, apsw.NotADBError, StoreDamagedError)
GARBLED = (apsw.SQLError, ValueError)
"""Garbled values, and what sqlite-vec makes of a bad page, do not arrive as damage."""
DISK_FULL = (apsw.FullError,)
UNWRITABLE = (apsw.FullError, apsw.IOError, apsw.ReadOnlyError)
KEY_TAKEN = (apsw.ConstraintError,)

_NEARLY_FULL_BYTES = 1 << 20


def damaged(home: Path, cause: object) -> StoreDamagedError:
    return StoreDamagedError(
        f"The database in {home} is damaged ({cause}). It was left as it is. `harkback restore` brings back a backup."
    )


def translate(error: apsw.Error | OSError, home: Path) -> HarkbackError:
    """Say what a failure of SQLite or of the file system means for the store's owner."""
    if isinstance(error, apsw.CorruptError | apsw.NotADBError):
        return damaged(home, error)
    if isinstance(error, apsw.ReadOnlyError):
        return StoreError(f"The store in {home} is read-only. It can be searched, exported and backed up.")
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
