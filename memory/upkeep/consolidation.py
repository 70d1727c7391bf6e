"""Finds duplicates and conflicts in a whole store, such as those that bulk writes do not look for.

Only memories that share a key are compared, so the work grows with the store and not with its square.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from operator import attrgetter
from typing import Any

from harkback.core import __version__
from harkback.core.kinds import STATEMENT_KINDS
from harkback.core.records import Record
from harkback.core.text.relations import COMPARED_CHARS, is_equal
from harkback.core.text.statements import essential
from harkback.indexing.storage import changelog, reads
from harkback.indexing.storage.queries import upkeep
from harkback.memory.engine import Engine
from harkback.memory.review import conflicts, scope
from harkback.memory.upkeep.suggestions import MOST, Plan, plan
from harkback.memory.write import approval_policy, duplicates
from harkback.memory.write.bearing import OPPOSED, Relation, relate

_KINDS = tuple(kind for kind in STATEMENT_KINDS if kind != "event")
_MOST_COMPARED = 1000
_SERIES = 3
"""This many memories that differ in one word are a list, not a change of mind."""
_LONGEST_VALUE = 2
_DISTINCT_WORDINGS = 8
_PROMOTED_AT = 3
_age = attrgetter("known_since")


@dataclass(slots=True)
class Findings:
    suggestions: list[Plan] = field(default_factory=list)
    conflicts: dict[str, list[str]] = field(default_factory=dict)
    """The older rivals of each memory that is not flagged for them yet."""
    is_whole: bool = True
    """False if it had to do without the reader."""

    def flagged(self, record: Record) -> dict[str, Any]:
        return {"conflicts": tuple(dict.fromkeys((*record.conflicts, *self.conflicts[record.id])))}


def grounds(engine: Engine, cold: Sequence[str]) -> int:
    """Stays the same for as long as a survey would find the same."""
    db = engine.db
    changes = changelog.head(db).epoch, upkeep.last_change(db, STATEMENT_KINDS), len(upkeep.dismissed(db))
    return db.digest(f"{__version__} {engine.settings()!r} {changes} {sorted(cold)}")


def survey(engine: Engine, cold: Sequence[str]) -> Findings:
    db, found = engine.db, Findings()
    alike, near = _groups(engine)
    merged: set[str] = set()
    pairs: list[tuple[Record, ...]] = []
    for group in alike:
        distinct = _merge(reads.by_ids(db, group), found, merged)
        pairs += combinations(distinct, 2) if len(distinct) < _SERIES else ()
    for group in near:
        pairs += combinations(reads.by_ids(db, [uid for uid in group if uid not in merged]), 2)
    pairs += [(conflict.older, conflict.newer) for conflict in conflicts.unresolved(engine, limit=MOST)]
    ordered = {(older.id, newer.id): (older, newer) for older, newer in (sorted(pair, key=_age) for pair in pairs)}
    latest = sorted(ordered.values(), key=lambda pair: _age(pair[1]))[-_MOST_COMPARED:]
    for pair, relation in zip(latest, relate(engine, [(old.text, new.text) for old, new in latest]), strict=True):
        _confront(*pair, relation, found)
    found.is_whole = not latest or engine.reader() is not None
    for record in reads.by_ids(db, [uid for uid in cold if uid not in merged]):
        found.suggestions.append(plan("archive", record, safe=record.importance < approval_policy.HIGH_IMPORTANCE))
    for record in reads.by_ids(db, upkeep.well_worn(db, _KINDS, _PROMOTED_AT)[:MOST]):
        if not scope.objection(record, scope.next_scope(record), []):
            found.suggestions.append(plan("promote", record, safe=False))
    return found


def _groups(engine: Engine) -> tuple[list[list[str]], list[list[str]]]:
    """The ids of memories that have the same words, and of those that have all but one value in common."""
    by_words: defaultdict[int, list[str]] = defaultdict(list)
    by_frame: dict[int, tuple[str, ...]] = {}
    for uid, place, analysed in upkeep.statements(engine.db, _KINDS, COMPARED_CHARS):
        if not (words := essential(analysed.split())):
            continue
        (twins := by_words[hash((place, frozenset(words)))]).append(uid)
        for frame in _frames(place, words) if len(twins) == 1 else ():
            if len(framed := by_frame.get(frame, ())) < _SERIES and uid not in framed:
                by_frame[frame] = (*framed, uid)
    listed = {uid for group in by_frame.values() if len(group) == _SERIES for uid in group}
    pairs = {group for group in by_frame.values() if len(group) == 2 and not listed.issuperset(group)}
    return [group for group in by_words.values() if len(group) > 1], [list(pair) for pair in sorted(pairs)]


def _frames(place: str, words: tuple[str, ...]) -> Iterator[int]:
    """The statement with a value left out: at its end, or before a unit."""
    for tail in (0, 1):
        for width in range(1, _LONGEST_VALUE + 1):
            if (head := len(words) - tail - width) >= max(1, width):
                yield hash((place, words[:head], words[head + width :]))


def _merge(group: list[Record], found: Findings, merged: set[str]) -> list[Record]:
    """Plan to merge each into the best of those that say the same. Return the ones that stay."""
    staying: list[Record] = []
    for record in sorted(
        group, key=lambda record: (record.author != "user", not approval_policy.is_users(record), record.known_since)
    ):
        candidates = (kept for kept in staying[:_DISTINCT_WORDINGS] if kept.expires in (None, record.expires))
        twin = next((kept for kept in candidates if _is_copy(kept, record)), None)
        if twin is None:
            staying.append(record)
            continue
        merged.add(record.id)
        # A ref is the caller's promise that the record stands by itself.
        found.suggestions.append(plan("merge", record, twin, safe=not (record.ref or approval_policy.is_users(record))))
    return staying


def _is_copy(kept: Record, record: Record) -> bool:
    return duplicates.covers(kept, record) and is_equal(kept.text, record.text)


def _confront(older: Record, newer: Record, relation: Relation, found: Findings) -> None:
    if newer.id in older.compatible or older.id in newer.compatible:
        return
    if relation == "same" and duplicates.covers(older, newer):
        found.suggestions.append(plan("merge", newer, older, safe=False))
    if relation in OPPOSED and not conflicts.is_known(older, newer):
        found.conflicts.setdefault(newer.id, []).append(older.id)
    # Only an announced change is sure enough to act on. Two values may well both hold.
    same_place = (older.project, older.scope) == (newer.project, newer.scope)
    if relation in ("replaces", "contradicts") and same_place and older.known_since < newer.known_since:
        safe = relation == "replaces" and not (older.ref or approval_policy.is_users(older))
        found.suggestions.append(plan("supersede", older, newer, safe=safe))
