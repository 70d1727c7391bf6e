"""Every passage's vector in 8 bits. Those of a large store stay in the saved mirror's file, which is mapped."""

import mmap
import struct
import sys
from typing import BinaryIO
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from harkback.core.vectors import Ints, Mask
from harkback.indexing import growable

Rows = NDArray[np.int8]

_MEMBER = "levels"
_HELD_BYTES = 64 << 20
"""Up to this size they are read into memory."""
_ROWS_TOUCHED = 1024
"""The system maps 64 KB around each row that is read, so after this many rows the pages are given back."""
_BLOCK = 1 << 12
_LOCAL_HEADER = struct.Struct("<26x2H")
"""It comes before a zip's member, and ends with the lengths of two more fields."""


class Levels:
    def __init__(self, width: int) -> None:
        self.width = width
        self.added = 0
        """How many rows were put since it was loaded."""
        self._saved = self._fresh = np.zeros((1, width), np.int8)
        self._places = np.zeros(1, np.int32)
        """Each passage's row in `_fresh`, or 0."""
        self._map: mmap.mmap | None = None
        self._touched = 0

    def take(self, ids: Ints) -> Rows:
        """The row of a passage that has no vector means nothing."""
        rows: Rows = self._saved.take(ids, axis=0, mode="clip")
        if self.added:
            places = self._places.take(ids, mode="clip")
            fresh = places.nonzero()[0]
            rows[fresh] = self._fresh[places[fresh]]
        self._touched += len(ids)
        if sys.platform != "win32" and self._map and self._touched > _ROWS_TOUCHED:
            self._touched = 0
            self._map.madvise(mmap.MADV_DONTNEED)
        return rows

    def put(self, ids: Ints, rows: Rows) -> None:
        start, self.added = self.added + 1, self.added + len(ids)
        self._fresh = growable.with_room(self._fresh, self.added + 1)
        self._fresh[start : self.added + 1] = rows
        # The last place stays 0, and stands for every higher id.
        self._places = growable.with_room(self._places, int(ids.max(initial=0)) + 2)
        self._places[ids] = np.arange(start, self.added + 1)

    def put_since(self, other: "Levels", added: int) -> None:
        """Take over what the other has gained since it had this many."""
        ids = (other._places > added).nonzero()[0]
        self.put(ids, other.take(ids))

    def save(self, archive: ZipFile, kept: Mask) -> None:
        """A row for each passage, with nothing left of those that are not kept."""
        with archive.open(_MEMBER, "w", force_zip64=True) as file:
            for start in range(0, len(kept), _BLOCK):
                part = kept[start : start + _BLOCK]
                file.write((self.take(np.arange(start, start + len(part))) * part[:, None]).tobytes())

    @classmethod
    def load(cls, file: BinaryIO, archive: ZipFile, size: int) -> "Levels":
        member = archive.getinfo(_MEMBER)
        levels = cls(member.file_size // size)
        # On Windows a file that is mapped cannot be replaced.
        is_held = member.file_size <= _HELD_BYTES or sys.platform == "win32"
        flat = np.empty(member.file_size * is_held, np.int8)
        growable.read_checked(archive, _MEMBER, flat)
        if not is_held:
            levels._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            fields = _LOCAL_HEADER.unpack_from(levels._map, member.header_offset)
            start = member.header_offset + _LOCAL_HEADER.size + sum(fields)
            flat = np.frombuffer(levels._map, np.int8, member.file_size, start)
        levels._saved = flat.reshape(size, levels.width)
        return levels
