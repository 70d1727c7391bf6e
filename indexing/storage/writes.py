"""Writes records with all that follows from them: passages, lookups and the change log. Call within a transaction."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from harkback.core.clock import to_ticks
from harkback.core.records import Record
from harkback.core.text import passages
from harkback.core.text.sentences import Span
from harkback.core.text.terms import analyse
from harkback.indexing.storage import project_ids, vectors
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.rows import COLUMNS, to_row

_INSERT = f"INSERT INTO records (id, digest, {', '.join(COLUMNS)}) VALUES ({', '.join('?' * (len(COLUMNS) + 2))})"
_UPDATE = f"UPDATE records SET digest = ?, {', '.join(f'{column} = ?' for column in COLUMNS)} WHERE id = ?"


class Passage(NamedTuple):
    start: int
    stop: int
    words: str
    pairs: str


def cut(text: str) -> list[Passage]:
    """Split and analyse a text. It is the slow part of a write, and needs no lock."""
    return [_analysed(text, start, stop) for start, stop in passages.split(text) if not text[start:stop].isspace()]


def insert(db: Database, records: Sequence[Record], cuts: Sequence[list[Passage]]) -> range:
    """Add new records, and return their row ids."""
    first = _next_id(db, "records")
    ids = range(first, first + len(records))
    place = cache(partial(project_ids.open_session, db))
    db.connection.executemany(
        _INSERT,
        [
            (row, db.digest(record.text), *to_row(record, *place(record.project, record.session)))
            for row, record in zip(ids, records, strict=True)
        ],
    )
    _add_passages(db, ids, [to_ticks(record.at) for record in records], cuts)
    _add_lookups(db, ids, records)
    return ids


def update(db: Database, old: Record, new: Record) -> int:
    """Replace a record, and return its row id."""
    row: int = db.value("SELECT id FROM records WHERE uid = ?", (old.id,))
    place = project_ids.open_session(db, new.project, new.session)
    db.rows(_UPDATE, (db.digest(new.text), *to_row(new, *place), row))
    _drop_lookups(db, row, old)
    _add_lookups(db, [row], [new])
    if (old.text, old.project) != (new.text, new.project):
        _drop_passages(db, row)
        _add_passages(db, [row], [to_ticks(new.at)], [cut(new.text)])
    else:
        log_change(db, old.id)
    return row


def add_part(db: Database, passage: int, span: Span) -> int | None:
    """Make part of a passage's stripped text a passage too. Return its id, unless that has gone or the part is one."""
    sql = "SELECT r.id, at, text, start, stop FROM passages p JOIN records r ON r.id = p.record WHERE p.id = ?"
    for row, at, text, start, stop in db.rows(sql, (passage,)):
        first = stop - len(text[start:stop].lstrip())
        part = _analysed(text, first + span[0], first + span[1])
        if not db.value("SELECT 1 FROM passages WHERE record = ? AND start = ?", (row, part.start)):
            return _add_passages(db, [row], [at], [[part]])
    return None


def delete(db: Database, record: Record, *, keep_history: bool = False) -> None:
    """Destroy a record and its history."""
    row: int = db.value("SELECT id FROM records WHERE uid = ?", (record.id,))
    _drop_lookups(db, row, record)
    _drop_passages(db, row)
    if not keep_history:
        db.rows("DELETE FROM history WHERE record = ?1", (row,))
    db.rows("DELETE FROM records WHERE id = ?1", (row,))


def _next_id(db: Database, table: str) -> int:
    return int(db.value("SELECT seq FROM sqlite_sequence WHERE name = ?", (table,)) or 0) + 1


def _analysed(text: str, start: int, stop: int) -> Passage:
    words, pairs = analyse(text[start:stop])
    return Passage(start, stop, " ".join(words), " ".join(pairs))


def _add_passages(db: Database, ids: Sequence[int], times: Sequence[int], cuts: Sequence[list[Passage]]) -> int:
    """Return the id of the first."""
    first = _next_id(db, "passages")
    rows: list[tuple[Any, ...]] = []
    ages = []
    for row, at, parts in zip(ids, times, cuts, strict=True):
        for part in parts:
            ages.append((first + len(rows), at))
            rows.append((first + len(rows), row, *part))
    db.connection.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)", rows)
    db.connection.executemany("INSERT INTO unembedded VALUES (?, ?)", ages)
    db.rows("INSERT INTO changes (passage, what) SELECT id, 'row' FROM passages WHERE id >= ?", (first,))
    return first


def _drop_passages(db: Database, row: int) -> None:
    gone = db.column("DELETE FROM passages WHERE record = ? RETURNING id", (row,))
    vectors.drop(db, gone)
    db.connection.executemany("INSERT INTO changes (passage, what) VALUES (?, 'gone')", zip(gone))


def _add_lookups(db: Database, ids: Sequence[int], records: Sequence[Record]) -> None:
    for row, record in zip(ids, records, strict=True):
        for tag in record.tags:
            db.rows("INSERT OR IGNORE INTO tags VALUES (?, ?)", (tag.casefold(), row))
        for cited in record.cites:
            db.rows("INSERT OR IGNORE INTO citations VALUES (?, ?)", (cited, row))
            log_change(db, cited)


def _drop_lookups(db: Database, row: int, record: Record) -> None:
    for tag in record.tags:
        db.rows("DELETE FROM tags WHERE tag = ? AND record = ?", (tag.casefold(), row))
    for cited in record.cites:
        db.rows("DELETE FROM citations WHERE cited = ? AND record = ?", (cited, row))
        # Whether a turn may be injected depends on what became of the memories that cite it.
        log_change(db, cited)


def log_change(db: Database, uid: str) -> None:
    db.rows(
        """INSERT INTO changes (passage, what)
           SELECT passages.id, 'row' FROM records JOIN passages ON record = records.id WHERE uid = ?""",
        (uid,),
    )
