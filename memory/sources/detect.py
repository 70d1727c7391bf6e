"""Recognise a file, or everything in a folder, and read it."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from harkback.core.errors import InputError
from harkback.memory.sources import rows
from harkback.memory.sources.files import json_rows
from harkback.memory.sources.items import Item, Skipped


def read(path: Path, *, project: str | None) -> Iterator[Item]:
    """Yield what a file holds. `project` is the default for rows that name none."""
    if not any(not isinstance(row, Skipped) and rows.is_plain(row[1]) for row in islice(json_rows(path), 50)):
        raise InputError(f"{path} is not a format that Harkback reads.")
    yield from rows.read_rows(json_rows(path), source=path.name, project=project)
