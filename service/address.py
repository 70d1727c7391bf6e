"""The file by which a store's folder names its service."""

import os
from pathlib import Path

from harkback.service import client


def is_announced(home: Path) -> bool:
    """Does the store's folder still name this process as its service?"""
    try:
        return client.read(str(home), client.ADDRESS).split()[1:] == [str(os.getpid())]
    except OSError:
        return False


def withdraw(home: Path) -> None:
    if is_announced(home):
        (home / client.ADDRESS).unlink(missing_ok=True)
