"""Converts between a Record and its row."""

import json
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

from harkback.core.clock import from_ticks, to_ticks
from harkback.core.records import Record

COLUMNS = (
    "project", "session", "uid", "kind", "scope", "ref", "tags", "importance", "confidence", "compatibility", "at",
    "created", "updated", "expires", "ended", "status", "author", "source", "pinned", "observations", "supersedes",
    "cites", "role", "speaker", "position", "details", "applies_to", "breadth", "verdict", "written_by", "waiting",
    "proposal", "vouched", "extracted", "promoted_from", "conflicts", "compatible", "echoes", "paths", "stale",
    "stale_since", "decay", "repeats", "text",
)  # fmt: skip
NAMED_COLUMNS = "p.name, s.name, " + ", ".join(f"r.{column}" for column in COLUMNS[2:])
NAMES = "LEFT JOIN projects p ON p.id = r.project LEFT JOIN sessions s ON s.id = r.session"
EACH = "(SELECT value FROM json_each(?))"
"""The items of a collection that is bound to one parameter."""

_FIELDS = tuple("id" if column == "uid" else column for column in COLUMNS)
_LISTS = ("tags", "cites", "applies_to", "conflicts", "compatible", "repeats", "echoes", "paths", "stale")
_TIMES = ("at", "created", "updated", "expires", "ended", "stale_since")
_CONVERTED: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    **dict.fromkeys(_LISTS, (json.dumps, lambda stored: tuple(json.loads(stored)))),
    **dict.fromkeys(("compatibility", "details"), (json.dumps, json.loads)),
    **dict.fromkeys(_TIMES, (to_ticks, from_ticks)),
    "decay": (lambda share: None if share == 1 else share, float),
}
"""How these are written and read. One that is empty is NULL, and NULL reads as the field's default."""
_WRITERS = [(_FIELDS.index(name), write) for name, (write, _) in _CONVERTED.items()]
_READERS = [(_FIELDS.index(name), read) for name, (_, read) in _CONVERTED.items()]
_values = attrgetter(*_FIELDS[2:])


def to_row(record: Record, project: int, session: int) -> list[Any]:
    row = [project, session, *_values(record)]
    for place, write in _WRITERS:
        row[place] = write(row[place]) if row[place] else None
    return row


def from_row(row: Sequence[Any]) -> Record:
    """The row has names, not ids, for its project and session."""
    fields = {name: value for name, value in zip(_FIELDS, row, strict=True) if value is not None}
    for place, read in _READERS:
        if row[place] is not None:
            fields[_FIELDS[place]] = read(row[place])
    fields["pinned"] = bool(fields.get("pinned"))
    return Record(**fields)
