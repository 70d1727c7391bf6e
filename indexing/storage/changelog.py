"""The change log, as the indexes read it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from harkback.core.kinds import SUMMARY_KINDS
from harkback.core.records import RETIRED
from harkback.core.vectors import Ints
from harkback.indexing.storage.database import Database

_BATCH = 20_000


class Position(NamedTuple):
    epoch: str
    seq: int


class Batch(NamedTuple):
    rows: list[int]
    vectors: list[int]
    gone: list[int]
    seq: int


def head(db: Database) -> Position:
    (row,) = db.rows("SELECT value, (SELECT ifnull(max(seq), 0) FROM changes) FROM meta WHERE key = 'epoch'")
    return Position(*row)


def last_passage(db: Database) -> int:
    """The highest id that was ever given out."""
    return int(db.value("SELECT seq FROM sqlite_sequence WHERE name = 'passages'") or 0)


def passage_ids(db: Database) -> tuple[Ints, Ints]:
    """Every passage, and those that have no vector."""
    queries = ("SELECT id FROM passages ORDER BY id", "SELECT passage FROM unembedded")
    stored, waiting = (np.array(db.column(sql), np.int64) for sql in queries)
    return stored, waiting


def words_of(db: Database, passages: Sequence[int]) -> list[str]:
    return db.column("SELECT words FROM json_each(?) CROSS JOIN passages p ON p.id = value", (passages,))


def batches(db: Database, after: int, through: int) -> Iterator[Batch]:
    for start in range(after, through, _BATCH):
        stop = min(start + _BATCH, through)
        passages: dict[str, set[int]] = {"row": set(), "vector": set(), "gone": set()}
        for passage, what in db.rows("SELECT passage, what FROM changes WHERE seq > ? AND seq <= ?", (start, stop)):
            passages[what].add(passage)
        yield Batch(sorted(passages["row"]), sorted(passages["vector"]), sorted(passages["gone"]), stop)


def gone_since(db: Database, after: int) -> list[int]:
    return db.column("SELECT passage FROM changes WHERE seq > ? AND what = 'gone'", (after,))


def terms_after(db: Database, passage: int) -> Iterator[Any]:
    """The id, project, words and pairs of each later passage."""
    return db.connection.execute(
        """SELECT p.id, project, words, pairs FROM passages p CROSS JOIN records r ON r.id = p.record
           WHERE p.id > ? ORDER BY p.id""",
        (passage,),
    )


FACETS = (
    "id", "words", "pairs", "record", "project", "session", "position", "kind", "status", "scope", "role",
    "speaker", "at", "expires", "ended", "importance", "confidence", "observations", "compatibility", "muted",
    "size", "asks",
)  # fmt: skip


def facets(db: Database, passages: Sequence[int]) -> dict[str, tuple[Any, ...]]:
    """Column by column, what filters and ranking need to know of those passages that still exist."""
    rows = db.rows(
        f"""SELECT p.id, words, pairs, record, project, session, ifnull(position, -1), kind, status, scope, role,
                  iif(role = 'tool', NULL, speaker), at, ifnull(expires, 1 << 62), ifnull(ended, 1 << 62), importance,
                  confidence, min(observations, 255), compatibility,
                  (r.kind IN {SUMMARY_KINDS} AND author = 'agent' AND cites IS NOT NULL) OR
                  ifnull(verdict IN ('momentary', 'undone'), 0) OR r.kind = 'turn' AND EXISTS (
                      SELECT 1 FROM citations c CROSS JOIN records m ON m.id = c.record
                      WHERE c.cited = r.uid AND m.status IN {RETIRED}),
                  stop - start,
                  CASE WHEN r.kind = 'turn' AND start = 0 THEN substr(text, 1, stop) GLOB '*[?？]*' ELSE 0 END
           FROM json_each(?) CROSS JOIN passages p ON p.id = value CROSS JOIN records r ON r.id = p.record""",
        (passages,),
    )
    return dict(zip(FACETS, zip(*rows, strict=True), strict=True)) if rows else {}
