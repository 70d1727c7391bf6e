"""Arrays that grow. Their room is pages of zeros, which cost no memory until they are written."""

from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

_CHUNK_BYTES = 1 << 20


def with_room(array: NDArray[Any], size: int) -> NDArray[Any]:
    if size <= len(array):
        return array
    larger = _roomy(size, array.shape[1:], array.dtype)
    larger[: len(array)] = array
    return larger


def read_with_room(archive: ZipFile, name: str) -> tuple[NDArray[Any], int]:
    """A saved array and its length. Without room, the first write would need a second copy of it."""
    with archive.open(f"{name}.npy") as file:
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        array = _roomy(shape[0], shape[1:], dtype)
        flat = array[: shape[0]].reshape(-1).view(np.uint8)
        for start in range(0, len(flat), _CHUNK_BYTES):
            flat[start : start + _CHUNK_BYTES] = np.frombuffer(file.read(_CHUNK_BYTES), np.uint8)
        # The checksum is compared only at the end of the member.
        if file.read(1):
            raise ValueError(f"{name} is longer than its header says")
    return array, shape[0]


def _roomy(size: int, row: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    return np.zeros((size * 3 // 2 + 1024, *row), dtype)
