"""Keeps the change log and the passages' ids in proportion to what is stored, however much was ever written."""

from harkback.indexing.storage import changelog, vectors
from harkback.indexing.storage.database import Database

_SLACK = 10_000


def compact(db: Database) -> None:
    passages = db.value("SELECT count(*) FROM passages")
    given_out = changelog.last_passage(db)
    if given_out > 2 * passages + _SLACK:
        _renumber(db)
    elif db.value("SELECT count(*) FROM changes") > 3 * given_out + _SLACK:
        # A follower reads each passage as it is now, so wherever it stands, the last change of each sort is enough.
        with db.transaction():
            db.rows("DELETE FROM changes WHERE seq NOT IN (SELECT max(seq) FROM changes GROUP BY passage, what)")


def _renumber(db: Database) -> None:
    """The mirror has a row for every id that was given out. This closes the gaps, and so starts a new epoch."""
    with db.transaction():
        ids = db.column("SELECT id FROM passages ORDER BY id")
        moves = [(new, old) for new, old in enumerate(ids, start=1) if new != old]
        db.connection.executemany("UPDATE passages SET id = ? WHERE id = ?", moves)
        db.connection.executemany("UPDATE unembedded SET passage = ? WHERE passage = ?", moves)
        vectors.move(db, moves)
        db.rows("UPDATE sqlite_sequence SET seq = ? WHERE name = 'passages'", (len(ids),))
        db.rows("DELETE FROM changes")
        db.rows("INSERT INTO changes (passage, what) SELECT id, 'row' FROM passages")
        embedded = "SELECT id, 'vector' FROM passages WHERE id NOT IN (SELECT passage FROM unembedded)"
        db.rows(f"INSERT INTO changes (passage, what) {embedded}")
        db.new_epoch()
