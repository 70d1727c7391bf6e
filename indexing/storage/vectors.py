"""Embeddings in sqlite-vec, and the queue of passages that have none yet."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from harkback.core.vectors import Floats, Ints
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.rows import EACH


def encoder_of(db: Database) -> str | None:
    identity: str | None = db.meta("encoder")
    return identity


class Choice(NamedTuple):
    """How an encoder came to be used."""

    name: str
    """What was asked for, perhaps by a variable or an argument."""
    setting: str
    """What the store's own setting said then."""


def choice(db: Database) -> Choice | None:
    return Choice(*json.loads(noted)) if (noted := db.meta("encoder choice")) else None


def note_choice(db: Database, made: Choice | None) -> None:
    if made and made != choice(db):
        with db.transaction():
            db.set_meta("encoder choice", json.dumps(made))


def adopt(db: Database, identity: str, dimensions: int, *, afresh: bool = False) -> None:
    """Drop every vector, and queue every passage for this encoder."""
    with db.transaction():
        if encoder_of(db) == identity and not afresh:
            return
        db.rows("DROP TABLE IF EXISTS vectors")
        # A row is read by walking its chunk's pages, so chunks are kept small.
        db.rows(f"CREATE VIRTUAL TABLE vectors USING vec0(embedding float[{dimensions:d}], chunk_size=32)")
        # The queue is worked from its newest end. Memories are few and matter most, so they count as the newest.
        db.rows(
            """INSERT OR REPLACE INTO unembedded
               SELECT p.id, r.at + (r.kind != 'turn') * (1 << 60) FROM passages p JOIN records r ON r.id = p.record"""
        )
        if encoder_of(db):
            db.new_epoch()
        db.set_meta("encoder", identity)


def waiting(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM unembedded"))


def any_waiting(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM unembedded LIMIT 1"))


def newest_waiting(db: Database, limit: int) -> dict[int, str]:
    return _texts(db, db.column("SELECT passage FROM unembedded ORDER BY at DESC, passage DESC LIMIT ?", (limit,)))


def waiting_in(db: Database, uids: Sequence[str]) -> dict[int, str]:
    ids = db.column(
        """SELECT p.id FROM json_each(?) CROSS JOIN records r ON r.uid = value
           CROSS JOIN passages p ON p.record = r.id CROSS JOIN unembedded u ON u.passage = p.id""",
        (uids,),
    )
    return _texts(db, ids)


def of_kinds(db: Database, ids: Sequence[int], kinds: Sequence[str]) -> list[int]:
    """Those of the passages whose records are of these kinds."""
    return db.column(
        f"""SELECT p.id FROM json_each(?) CROSS JOIN passages p ON p.id = value
            CROSS JOIN records r ON r.id = p.record WHERE kind IN {EACH}""",
        (ids, kinds),
    )


def put(db: Database, identity: str, ids: Sequence[int], vectors: Floats) -> None:
    """Keep the vectors of the passages that still wait, unless the store has changed to another encoder."""
    # A vector that a power cut takes is still in the queue, so these are not worth a sync.
    with db.unsynced(), db.transaction():
        if encoder_of(db) != identity:
            return
        wanted = set(db.column(f"DELETE FROM unembedded WHERE passage IN {EACH} RETURNING passage", (ids,)))
        rows = [(passage, vector.tobytes()) for passage, vector in zip(ids, vectors, strict=True) if passage in wanted]
        db.connection.executemany("INSERT INTO vectors (rowid, embedding) VALUES (?, ?)", rows)
        db.connection.executemany("INSERT INTO changes (passage, what) VALUES (?, 'vector')", zip(wanted))


def drop(db: Database, ids: Sequence[int]) -> None:
    db.connection.executemany("DELETE FROM unembedded WHERE passage = ?", zip(ids))
    if encoder_of(db):
        db.connection.executemany("DELETE FROM vectors WHERE rowid = ?", zip(ids))


def move(db: Database, moves: Sequence[tuple[int, int]]) -> None:
    """Each is a new id and an old one. sqlite-vec cannot change a row's id."""
    for new, old in moves if encoder_of(db) else ():
        if vector := db.value("SELECT embedding FROM vectors WHERE rowid = ?", (old,)):
            db.rows("DELETE FROM vectors WHERE rowid = ?", (old,))
            db.rows("INSERT INTO vectors (rowid, embedding) VALUES (?, ?)", (new, vector))


def read(db: Database, ids: Sequence[int]) -> tuple[Ints, Floats]:
    """Those of the passages that have a vector, and their vectors."""
    rows = db.connection.executemany("SELECT rowid, embedding FROM vectors WHERE rowid = ?", zip(ids)).fetchall()
    flat = np.frombuffer(b"".join(row[1] for row in rows), np.float32)  # type: ignore[misc]
    return np.array([row[0] for row in rows], np.int64), flat.reshape(len(rows), -1 if rows else 0)


def nearest(db: Database, vector: Floats, limit: int, among: Ints) -> Ints:
    """The exact nearest passages, which the in-memory scan is checked against."""
    found = db.column(
        f"SELECT rowid FROM vectors WHERE embedding MATCH ? AND k = ? AND rowid IN {EACH}",
        (vector.tobytes(), limit, among.tolist()),
    )
    return np.array(found, np.int64)


def _texts(db: Database, ids: Sequence[int]) -> dict[int, str]:
    spans = db.rows("SELECT p.id, record, start, stop FROM json_each(?) CROSS JOIN passages p ON p.id = value", (ids,))
    texts = dict(db.rows(f"SELECT id, text FROM records WHERE id IN {EACH}", ([span[1] for span in spans],)))
    return {passage: texts[record][start:stop].strip() for passage, record, start, stop in spans if record in texts}
