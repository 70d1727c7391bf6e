"""Keeps apart the rows of different files that have the same `id`, as most files count from 1."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from harkback.core.records import Record
from harkback.indexing.storage import project_ids, reads
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.queries import id_files
from harkback.memory.formats.drafts import digest
from harkback.memory.formats.items import Conversation


class _Row(NamedTuple):
    id: str
    text: str
    source: str


def for_memories(db: Database, file: Path, records: list[Record], uids: Collection[str]) -> list[Record]:
    """The records, of which those named have an id of the file as their ref."""
    groups: defaultdict[str | None, list[Record]] = defaultdict(list)
    for record in records:
        if record.id in uids:
            groups[record.project].append(record)
    refs: dict[str, str] = {}
    for project, group in groups.items():
        found = _refs(db, file, project, None, [_Row(each.ref or "", each.text, each.source) for each in group])
        refs |= {each.id: ref for each, ref in zip(group, found, strict=True) if ref != each.ref}
    return [replace(record, ref=refs[record.id]) if record.id in refs else record for record in records]


def for_turns(db: Database, file: Path, piece: Conversation, project: str | None) -> Conversation:
    rows = [_Row(turn.ref or "", turn.text, piece.host) for turn in piece.turns]
    pairs = zip(piece.turns, _refs(db, file, project, piece.session, rows), strict=True)
    return replace(
        piece, turns=[turn if ref == turn.ref else turn.model_copy(update={"ref": ref}) for turn, ref in pairs]
    )


def _refs(db: Database, file: Path, project: str | None, session: str | None, rows: Sequence[_Row]) -> list[str]:
    """The ref of each row of a file: its id, unless something from elsewhere has that with another text.

    `session` is None for memories.
    """
    place, ids = project_ids.project_id(db, project), [row.id for row in rows]
    if session is None:
        holders = {old.ref: old for old in reads.memories_by_ref(db, place, ids)}
    else:
        holders = {old.ref: old for old in reads.turns_by_ref(db, project_ids.session_id(db, session, place), ids)}
    own = db.digest(name := str(file.resolve()))
    keys = {uid: db.digest(f"{session} {uid} {project}") for uid in ids}
    files = id_files.of(db, [keys[uid] for uid in ids if uid in holders])
    with db.transaction():
        id_files.note(db, [keys[uid] for uid in ids if uid not in holders], own)

    def ref(row: _Row) -> str:
        if (old := holders.get(row.id)) is None or old.text == row.text:
            return row.id
        # Without a note of the file, its name has to do.
        is_own = files[keys[row.id]] == own if keys[row.id] in files else old.source == row.source
        return row.id if is_own else f"{row.id}@{digest(name)[:8]}"

    return list(map(ref, rows))
