"""Owner-only files and folders, and reading a file that is about to be replaced."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from harkback.core.errors import InputError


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


def text_of(path: Path) -> str:
    """With its line ends and byte order mark as they are. A missing file is empty."""
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8. Save it as UTF-8. Nothing was changed.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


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


def write_users_file(path: Path, text: str) -> None:
    """Replace a file that is not the store's. It keeps its mode, and a link to it stays a link."""
    target = Path(os.path.realpath(path))
    mode = target.stat().st_mode if target.exists() else None
    with replacing(target) as file:
        file.write(text.encode())
    if mode:
        target.chmod(mode)
