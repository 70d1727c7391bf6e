"""Arrays that grow. Their room is pages of zeros, which cost no memory until they are written."""

from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

_CHUNK_BYTES = 1 << 20


def with_room(array: NDArray[Any], size: int) -> NDArray[Any]:
    if size <= len(array):
        return array
    larger = np.zeros((size * 3 // 2 + 1024, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def read_checked(archive: ZipFile, name: str, target: NDArray[Any]) -> None:
    """Fill a flat array from the start of a member, with no second copy, and read on to its checksum."""
    flat = target.view(np.uint8)
    with archive.open(name) as file:
        while chunk := file.read(_CHUNK_BYTES):
            part, flat = flat[: len(chunk)], flat[len(chunk) :]
            part[:] = np.frombuffer(chunk, np.uint8, len(part))
