"""The salted hashes by which what was purged is kept from being captured, imported or restored."""

import json
from collections.abc import Sequence
from pathlib import Path

from harkback.core.clock import to_ticks
from harkback.core.errors import StoreError
from harkback.core.records import Record
from harkback.indexing.storage import checkouts, project_ids, purge, reads
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.files import replacing

FILE_NAME = "tombstones.json"
"""A copy outside the database, for when that is damaged and an older one takes its place."""

_UUID_CHARS = 32


def of_text(record: Record, place: str = "") -> str:
    """A turn is blocked in its own session, as others may well say the same. A memory with no place is so anywhere."""
    if record.kind == "turn":
        return f"turn {record.session} {record.text}"
    return f"memory {place} {record.text.casefold().rstrip('.。!！ ')}"


def in_project(db: Database, records: Sequence[Record]) -> list[tuple[str, str]]:
    """Each record's id with the key of its text under all that its project is known by, which outlasts a rename."""
    names = {record.project for record in records if record.project and record.kind != "turn"}
    aliases = {name: checkouts.aliases(db, project_ids.project_id(db, name)) for name in names}
    return [
        (record.id, of_text(record, place))
        for record in records
        for place in aliases.get(record.project or "") or [str(record.project)]
    ]


def of_line(turn: Record) -> str | None:
    """A line of Claude Code's log, which a fork copies into another session."""
    if turn.source != "claude-code" or not (turn.role and turn.ref):
        return None
    # A UUID is enough, and holds when a later version redacts or cuts the text differently.
    return f"line {turn.ref} {to_ticks(turn.at)} {'' if len(turn.ref) >= _UUID_CHARS else turn.text}"


def of_id(uid: str) -> str:
    return f"id {uid}"


def of_session(session: str) -> str:
    return f"session {session}"


def found(db: Database, keys: Sequence[str]) -> set[str]:
    """Those of the keys that have a tombstone."""
    buried: set[str] = set()
    for salt in purge.tombstone_salts(db):
        digests = {db.digest(key, salt): key for key in keys}
        buried.update(digests[digest] for digest in reads.tombstoned(db, list(digests)))
    return buried


def blocked(db: Database, records: Sequence[Record]) -> set[str]:
    """The ids of those records that were purged before, by their id, text or session."""
    if not purge.tombstone_salts(db):
        return set()
    keys = [(record.id, key) for record in records for key in _keys(record)] + in_project(db, records)
    buried = found(db, [key for _, key in keys])
    return {uid for uid, key in keys if key in buried}


def save_copy(db: Database) -> None:
    kept = {"salts": [salt.hex() for salt in purge.tombstone_salts(db)], "digests": purge.tombstones(db)}
    with replacing(db.home / FILE_NAME) as file:
        file.write(json.dumps(kept).encode())


def load_copy(db: Database, home: Path) -> None:
    path = home / FILE_NAME
    try:
        kept = json.loads(path.read_bytes())
        purge.add_tombstones(db, map(int, kept["digests"]), map(bytes.fromhex, kept["salts"]))
    except FileNotFoundError:
        return
    except (ValueError, KeyError, TypeError):
        raise StoreError(
            f"{path} is damaged, so a restore could bring back what was purged. Delete it to restore all the same."
        ) from None


def _keys(record: Record) -> list[str]:
    keys = [of_id(record.id), of_text(record)]
    if record.kind == "turn" and record.session:
        keys.append(of_session(record.session))
    if line := of_line(record):
        keys.append(line)
    return keys
