"""What was changed, and undoing it."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from harkback.core.errors import InputError, NotFoundError, RefusedError
from harkback.core.records import OWN_FIELDS, Author, Record
from harkback.indexing.storage import history, reads
from harkback.indexing.storage.errors import KEY_TAKEN
from harkback.indexing.storage.history import Change, RunSummary
from harkback.memory.engine import Engine
from harkback.memory.write import shared_fields
from harkback.memory.write.transaction import Writer, writing

_FIELDS = tuple(name for name in Record.__dataclass_fields__ if name not in ("details", "updated"))
_DRIFTING = ("confidence", "cites", *OWN_FIELDS)
"""Upkeep moves these, and details, by itself. That must not stand in the way of a rollback."""
_OF_VERSIONS = ("status", "supersedes")
_PAGE = 1000


@dataclass(frozen=True, slots=True)
class Rollback:
    run: int | None
    """The run that undid it, which can be rolled back in turn. None if all was undone already."""
    records: list[str]
    """The ids of the records that it changed."""


def changes(
    engine: Engine,
    *,
    record: str | None = None,
    run: int | None = None,
    author: Author | None = None,
    limit: int = 50,
    offset: int = 0,
) -> list[Change]:
    """Newest first. The capture of turns is listed only for a given record or run."""
    db = engine.db
    with db.snapshot():
        row = None if record is None else history.row_of(db, record.strip().lower())
        if record is not None and row is None:
            raise NotFoundError(f"No record has the id {record[:40]!r}.")
        turns = (row, run) != (None, None)
        ids = history.change_ids(db, run=run, row=row, author=author, turns=turns, limit=limit, offset=offset)
    return history.changes(db, ids)


def runs(engine: Engine, *, captures: bool = False, limit: int = 50, offset: int = 0) -> list[RunSummary]:
    return history.runs(engine.db, captures=captures, limit=limit, offset=offset)


def rollback(
    engine: Engine,
    *,
    run: int | None = None,
    change: int | None = None,
    force: bool = False,
    author: Author = "user",
    reason: str | None = None,
    source: str = "library",
) -> Rollback:
    """Undo a run or one change, wholly or not at all. Later changes to other fields stay.

    If a later change would be lost, it is refused unless forced.
    """
    if (run is None) == (change is None):
        raise InputError("Name either a run or a change. `harkback history` lists them.")
    what = f"change {change}" if run is None else f"run {run}"
    with writing(engine, "rollback", source) as writer:
        if not (found := history.change_ids(engine.db, run=run, change=change)):
            raise NotFoundError(f"The history has no {what}. What was purged cannot be brought back.")
        if change is not None:
            found = _with_other_versions(engine, history.changes(engine.db, found)[0])
        ids, start = iter(found), len(writer.written)
        undoing = _Undoing(engine, writer, author, reason or f"undoes {what}", force)
        # Page by page is safe, as undoing a change never alters what the history says of an earlier one.
        while page := list(islice(ids, _PAGE)):
            for old in history.changes(engine.db, page):
                undoing.undo(old)
        touched = list(dict.fromkeys(writer.written[start:]))
        if touched and writer.run.id:
            history.note_undone(engine.db, found, writer.run.id)
        return Rollback(writer.run.id if touched else None, touched)


def _with_other_versions(engine: Engine, change: Change) -> list[int]:
    """One version comes as another goes. Undoing half of that would leave a memory with none in force, or with two."""
    before, after = change.before, change.after
    stays = before and after and all(getattr(before, name) == getattr(after, name) for name in _OF_VERSIONS)
    if stays or any(record.kind == "turn" for record in filter(None, (before, after))):
        return [change.id]
    run = history.changes(engine.db, history.change_ids(engine.db, run=change.run))
    links = {
        frozenset((record.id, record.supersedes))
        for other in run
        for record in (other.before, other.after)
        if record and record.supersedes
    }
    versions = {change.record}
    while joined := {uid for link in links if link & versions for uid in link} - versions:
        versions |= joined
    ids = [other.id for other in run if other.record in versions]
    return ids if any(other.record in versions - {change.record} for other in run) else [change.id]


@dataclass(frozen=True, slots=True)
class _Undoing:
    engine: Engine
    writer: Writer
    author: Author
    reason: str
    force: bool

    def undo(self, change: Change) -> None:
        try:
            self._undo(change, current := reads.by_id(self.engine.db, change.record))
            # Undoing what came from others must not undo it for them.
            if current and history.has_run(self.engine.db, change.run, shared_fields.RUN, change.source):
                shared_fields.keep_local(self.engine.db, current, reads.by_id(self.engine.db, change.record))
        except KEY_TAKEN:
            raise RefusedError(
                f"Nothing was undone: another record now has the ref that {change.record} had. Undo that one first."
            ) from None

    def _undo(self, change: Change, current: Record | None) -> None:
        before, after = change.before, change.after
        if before is None:
            if current and after:
                self._refuse_loss(change, [name for name in _FIELDS if _differ(after, current, name)])
                self.writer.remove(current, self.author, self.reason)
        elif after is None:
            if current is None:
                self.writer.add([before], action="rollback", author=self.author, reason=self.reason)
                history.refile(self.engine.db, change.id, before.id)
        elif current:
            changed = [name for name in _FIELDS if _differ(before, after, name) and _differ(before, current, name)]
            self._refuse_loss(change, [name for name in changed if _differ(after, current, name)])
            fields = {name: getattr(before, name) for name in changed}
            fields["details"] = _earlier_details(before, after, current)
            fields["updated"] = before.updated if current.updated == after.updated else current.updated
            self.writer.change(current, "rollback", self.author, self.reason, **fields)

    def _refuse_loss(self, change: Change, overwritten: list[str]) -> None:
        if not self.force and any(name not in _DRIFTING for name in overwritten):
            raise RefusedError(
                f"Nothing was undone: {change.record} has been changed since. Roll that back first "
                f"(`harkback history {change.record}`), or force the rollback."
            )


def _differ(one: Record, other: Record, name: str) -> bool:
    return bool(getattr(one, name) != getattr(other, name))


def _earlier_details(before: Record, after: Record, current: Record) -> dict[str, Any]:
    details = {
        name: value for name, value in current.details.items() if name in before.details or name not in after.details
    }
    changed = (
        name for name in before.details if name not in after.details or before.details[name] != after.details[name]
    )
    return details | {name: before.details[name] for name in changed}
