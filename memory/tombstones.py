"""The salted hashes by which what was purged is kept from being captured or imported again."""

from harkback.core.records import Record
from harkback.indexing.database import Database


def of_record(db: Database, record: Record) -> int:
    """A turn is blocked in its own session, as others may well say the same. A memory is blocked everywhere."""
    return db.digest(f"turn {record.session} {record.text}" if record.kind == "turn" else record.text)


def of_session(db: Database, session: str) -> int:
    return db.digest(f"session {session}")
