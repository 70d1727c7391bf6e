"""Which passages a query may see. Every channel draws its top k from this one selection."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from harkback.core.records import KINDS, Kind, Role, Status, Trait
from harkback.core.vectors import Ints, Mask
from harkback.indexing.passage_table import KIND, NEVER, ROLE, SCOPE, STATUS, PassageTable, term_hash
from harkback.indexing.storage import reads
from harkback.indexing.storage.changelog import Position
from harkback.indexing.storage.database import Database

_KEPT_SELECTIONS = 8
_NONE: Ints = np.zeros(0, np.int64)


@dataclass(frozen=True, slots=True, kw_only=True)
class Filter:
    """Projects and sessions are row ids, and times are ticks."""

    project: int | None
    """None means every project."""
    now: int
    sessions: tuple[int, ...] | None = None
    """The sessions whose session memories are seen. None means all."""
    kinds: tuple[Kind, ...] = ()
    statuses: tuple[Status, ...] = ("active",)
    role: Role | None = None
    tags: tuple[str, ...] = ()
    since: int | None = None
    until: int | None = None
    as_of: int | None = None
    min_confidence: float = 0.0
    stack: tuple[tuple[Trait, frozenset[str]], ...] = ()
    injectable: bool = False
    """Leave out tool output, the turns behind a memory that was forgotten, superseded or rejected, and the scenes
    and personas that only quote other memories."""
    in_context: tuple[int, ...] = ()
    """Sessions whose turns, from `context_since` on, the agent can still read."""
    context_since: int = -NEVER


class Selection:
    def __init__(self, mirror: PassageTable, mask: Mask, project: int | None, in_context: Ints = _NONE) -> None:
        self.mask = mask
        self.in_context = in_context
        """The passages that are left out because the agent can still read them."""
        self.count = int(np.count_nonzero(mask))
        self._mirror = mirror
        self.projects = (0, project) if project is not None and self.count < mirror.size // 3 else ()
        """Where to look, if that spares a channel most of the store."""

    @cached_property
    def ids(self) -> Ints:
        return self.mask.nonzero()[0]

    @cached_property
    def without_replies(self) -> "Selection":
        return Selection(self._mirror, self.mask & (self._mirror["role"] <= ROLE["user"]), None)

    @cached_property
    def embedded(self) -> Mask:
        mask: Mask = self.mask & (self._mirror["scale"] > 0)
        return mask

    @cached_property
    def embedded_count(self) -> int:
        return int(np.count_nonzero(self.embedded))

    @cached_property
    def embedded_ids(self) -> Ints:
        return self.embedded.nonzero()[0]

    @cached_property
    def embedded_bits(self) -> NDArray[np.uint8]:
        return np.packbits(self.embedded, bitorder="little")


class Selector:
    """Keeps the latest selections, and what BM25 needs to know of the whole, until the store changes."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._state: tuple[PassageTable, Position] | None = None
        self._kept: dict[Filter, Selection] = {}
        self._expiries = np.zeros(0, np.int64)
        self.passages = 0
        self.mean_words = 1.0

    def select(self, mirror: PassageTable, wanted: Filter) -> Selection:
        if (mirror, mirror.position) != self._state:
            self._state, self._kept = (mirror, mirror.position), {}
            present = mirror["status"] != 0
            self._expiries = np.unique(mirror["expires"][present & (mirror["expires"] != NEVER)])
            self.passages = int(np.count_nonzero(present))
            self.mean_words = max(1.0, int(mirror["words"].sum()) / max(self.passages, 1))
        # The time matters only through what has expired by then.
        expired = int(self._expiries.searchsorted(wanted.now, side="right"))
        key = replace(wanted, now=expired)
        if (selection := self._kept.pop(key, None)) is None:
            mask, in_context = self._mask(mirror, wanted, any_expired=expired > 0), _in_context(mirror, wanted)
            mask[in_context] = False
            selection = Selection(mirror, mask, wanted.project, in_context)
        self._kept[key] = selection
        if len(self._kept) > _KEPT_SELECTIONS:
            del self._kept[next(iter(self._kept))]
        return selection

    def _mask(self, mirror: PassageTable, wanted: Filter, *, any_expired: bool) -> Mask:
        mask = _among(mirror, "status", tuple(STATUS[status] for status in wanted.statuses))
        if wanted.as_of is not None:
            retired = _among(mirror, "status", (STATUS["superseded"], STATUS["archived"]))
            mask |= retired & (mirror["ended"] > wanted.as_of)
            mask &= mirror["at"] <= wanted.as_of
        if wanted.project is not None:
            mask &= _among(mirror, "project", (0, wanted.project))
        if any_expired:
            mask &= mirror["expires"] > wanted.now
        if wanted.sessions is not None:
            mask &= (mirror["scope"] != SCOPE["session"]) | _among(mirror, "session", wanted.sessions)
        if wanted.kinds:
            mask &= _of_kinds(mirror, wanted.kinds)
        if wanted.role:
            mask &= mirror["role"] == ROLE[wanted.role]
        if wanted.since is not None:
            mask &= mirror["at"] >= wanted.since
        if wanted.until is not None:
            mask &= mirror["at"] <= wanted.until
        if wanted.min_confidence:
            mask &= mirror["confidence"] >= np.float32(wanted.min_confidence)
        for trait, values in wanted.stack:
            mask &= _among(mirror, trait, (0, *map(term_hash, values)))
        for tag in wanted.tags:
            tagged = np.zeros(mirror.size, np.bool_)
            tagged[[passage for passage in reads.tagged_passages(self._db, tag) if passage < mirror.size]] = True
            mask &= tagged
        if wanted.injectable:
            mask &= (mirror["role"] != ROLE["tool"]) & ~mirror["muted"]
        return mask


def _in_context(mirror: PassageTable, wanted: Filter) -> Ints:
    if not wanted.in_context:
        return _NONE
    own = _among(mirror, "session", wanted.in_context).nonzero()[0]
    said: Ints = own[(mirror["role"][own] != 0) & (mirror["at"][own] >= wanted.context_since)]
    return said


def _among(mirror: PassageTable, column: str, values: tuple[int, ...]) -> Mask:
    found = np.zeros(mirror.size, np.bool_)
    for value in values:
        found |= mirror[column] == value
    return found


def _of_kinds(mirror: PassageTable, kinds: tuple[Kind, ...]) -> Mask:
    others = tuple(KIND[kind] for kind in KINDS if kind not in kinds)
    if len(others) < len(kinds):
        return ~_among(mirror, "kind", others)
    return _among(mirror, "kind", tuple(KIND[kind] for kind in kinds))
