"""Merges a record with the server's copy, field by field, against how each stood at the last exchange."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from harkback.core.records import Record
from harkback.indexing.storage.queries.sync import Link
from harkback.memory.sync.clashes import says_the_same
from harkback.memory.sync.server import Row
from harkback.memory.write import shared_fields
from harkback.memory.write.shared_fields import WRITERS_OWN, differing, fingerprint, updated

RETIRED = ("superseded", "forgotten")

_MEANING = ("text", "details", "kind", "tags", "applies_to")
_LISTS = ("tags", "applies_to", "conflicts", "compatible")
_WITH_WORDS = ("author", "vouched", "written_by", "at", "source", "confidence", "decay", "breadth", "extracted")
_RETIREMENT = {"status", "ref"}
_MOST_ITEMS = 100


class Merge:
    def __init__(self, old: Record, new: Record, row: Row, link: Link | None, *, is_restored: bool) -> None:
        """`old` is this store's, and `new` the server's."""
        self._old, self._new, self._revision = old, new, row.revision
        self._words = {"text", "details"} if new.kind == "skill" else {"text"}
        self._theirs, ours = fingerprint(row.body or {}), fingerprint(shared_fields.of(old))
        self._theirs_before = link.theirs if link else self._theirs
        # `there` and `here` are the fields that have changed on each side.
        if link is None:
            # It came by an import or a backup, or the project was shared before. Only the clocks tell who changed it.
            self.there = differing(ours, fingerprint(shared_fields.of(new)))
            self.here = set(self.there) if old.updated > row.changed_at else set()
        else:
            self.there, self.here = differing(self._theirs, link.theirs), differing(ours, link.ours or link.theirs)
        if link and is_restored:
            # What the backup had not sent may have been sent since, and undone by another.
            self.there, self.here = self.there | self.here, self.here & self._words
        self._base = updated((link.ours or link.theirs) if link else ours, self._theirs, self.there)
        self._is_kept = bool(link and link.kept and "status" not in self.there)
        self.outlives_retirement = self._spare_new_words()

    @property
    def supersedes(self) -> bool:
        return "status" in self.there - self.here and (self._old.status, self._new.status) == ("active", "superseded")

    @property
    def was_rewritten_twice(self) -> bool:
        return self._is_reworded_there and bool(self.here & self._words)

    def take_only_retirement(self) -> None:
        """The rest is refused, and counts as unseen."""
        self.there &= _RETIREMENT if self._new.status in RETIRED else set()
        self._theirs = updated(self._theirs_before, self._theirs, self.there)

    def keep_in_force(self) -> None:
        self.there -= _RETIREMENT
        self._is_kept = True

    def fields(self, reason_to_wait: Callable[[Record], str | None]) -> dict[str, Any]:
        old, new = self._old, self._new
        fields = {name: getattr(new, name) for name in self.there}
        for name in self.there.intersection(self.here, _LISTS):
            fields[name] = tuple(dict.fromkeys((*fields[name], *getattr(old, name))))[:_MOST_ITEMS]
        if "details" in fields:
            fields["details"] = {**new.details, **shared_fields.local_details(old)}
        if self._is_reworded_there:
            fields |= {name: getattr(new, name) for name in (*self._words, *_WITH_WORDS)}
        elif new.written_by:
            fields = {name: value for name, value in fields.items() if name not in WRITERS_OWN}
        return fields | self._status(replace(old, **fields), reason_to_wait)

    def link(self, merged: Record) -> Link:
        """By it, what still differs from the server because of a change here is sent next."""
        now = fingerprint(shared_fields.of(merged))
        unsent = self.here & differing(now, fingerprint(shared_fields.of(self._new)))
        return Link(merged.id, self._revision, self._theirs, updated(now, self._base, unsent), self._is_kept)

    @property
    def _is_reworded_there(self) -> bool:
        return bool(self.there & self._words) and not says_the_same(self._old, self._new)

    def _spare_new_words(self) -> bool:
        """Whoever retired the old words had not seen the new ones."""
        old, new = self._old, self._new
        if self._is_reworded_there and new.status == "active" and old.status in RETIRED and "status" in self.here:
            self.here.discard("status")
            self.there.add("status")
            return True
        is_reworded_here = self.here & self._words and not (self._is_reworded_there or says_the_same(old, new))
        if is_reworded_here and old.status == "active" and new.status in RETIRED and "status" in self.there:
            self.there.discard("status")
            self.here.add("status")
            return True
        return False

    def _status(self, merged: Record, reason_to_wait: Callable[[Record], str | None]) -> dict[str, Any]:
        old = self._old
        if "status" in self.here and old.status in RETIRED and (old.status == "forgotten" or merged.status == "active"):
            return {"status": old.status}
        if merged.status in RETIRED:
            return {"ended": self._new.ended, "waiting": None} if "status" in self.there else {}
        if old.status not in RETIRED and all(getattr(old, name) == getattr(merged, name) for name in _MEANING):
            return {"status": old.status}
        waiting = reason_to_wait(merged)
        return {"status": "pending" if waiting else "active", "waiting": waiting, "ended": None}
