"""Which file each imported `id` came from. Both are salted hashes."""

from collections.abc import Sequence

from harkback.indexing.storage.database import Database
from harkback.indexing.storage.rows import EACH


def of(db: Database, keys: Sequence[int]) -> dict[int, int]:
    return dict(db.rows(f"SELECT id, file FROM id_files WHERE id IN {EACH}", (keys,)))


def note(db: Database, keys: Sequence[int], file: int) -> None:
    db.rows("INSERT OR REPLACE INTO id_files SELECT value, ? FROM json_each(?)", (file, keys))
