"""What upkeep would do if the user agreed. The list holds ids only, and each pass makes it anew."""

import hashlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Literal

from harkback.core import clock
from harkback.core.errors import NotFoundError, RefusedError
from harkback.core.records import Author, Record
from harkback.indexing.storage import reads
from harkback.indexing.storage.activity import STORE_WIDE
from harkback.indexing.storage.queries import upkeep
from harkback.memory.engine import Engine
from harkback.memory.review import conflicts, scope
from harkback.memory.write import duplicates
from harkback.memory.write.transaction import Writer, batch

Action = Literal["merge", "supersede", "archive", "promote"]

MOST = 1000
_KEPT = "upkeep: suggestions"
_REASONS: dict[Action, str] = {
    "merge": "it says the same as the other",
    "supersede": "the other is newer and contradicts it",
    "archive": "it has not been used for a long time",
    "promote": "it has been stated again and again",
}


@dataclass(frozen=True, slots=True)
class Plan:
    action: Action
    record: str
    other: str | None
    """The memory that stays, for a merge or a supersession."""
    stamp: str
    """Tells whether the two have been touched since."""
    safe: bool
    """May tidy mode do it unasked?"""

    @property
    def id(self) -> str:
        return hashlib.blake2b(f"{self.action} {self.record} {self.other}".encode(), digest_size=5).hexdigest()


@dataclass(frozen=True, slots=True)
class Suggestion:
    id: str
    action: Action
    reason: str
    record: Record
    other: Record | None
    """The memory that stays, for a merge or a supersession."""


def plan(action: Action, record: Record, other: Record | None = None, *, safe: bool) -> Plan:
    return Plan(action, record.id, other.id if other else None, _stamp(record, other), safe)


def keep(engine: Engine, plans: Sequence[Plan]) -> None:
    engine.activity.put(STORE_WIDE, _KEPT, [astuple(its_plan) for its_plan in plans[:MOST]])


def undismissed(engine: Engine, plans: Sequence[Plan]) -> list[Plan]:
    dismissed = upkeep.dismissed(engine.db)
    return [its_plan for its_plan in plans if its_plan.id not in dismissed]


def listed(engine: Engine, *, limit: int = 50, offset: int = 0) -> list[Suggestion]:
    """Those of the last pass that still apply."""
    plans = undismissed(engine, kept(engine))
    uids = [uid for its_plan in plans for uid in (its_plan.record, its_plan.other) if uid]
    records = {record.id: record for record in reads.by_ids(engine.db, uids)}
    found = (_suggestion(its_plan, records) for its_plan in plans)
    return [suggestion for suggestion in found if suggestion][offset : offset + limit]


def accept(engine: Engine, ids: Sequence[str], *, source: str) -> list[Record]:
    """Carry out all of them or none, and return the records that they were about."""
    plans = _named(engine, ids)
    with batch(engine, "accept", source, vectors=False):
        for its_plan in plans:
            if not _suggestion(its_plan, _records(engine, its_plan)):
                raise RefusedError(f"Suggestion {its_plan.id} no longer applies. Nothing was changed.")
        return [engine.get(done.record) for done in apply(engine, plans, "user", source)]


def dismiss(engine: Engine, ids: Sequence[str]) -> None:
    """They are not suggested again, and tidy mode leaves them alone."""
    named = [its_plan.id for its_plan in _named(engine, ids)]
    with engine.db.transaction():
        upkeep.dismiss(engine.db, named)


def apply(engine: Engine, plans: Sequence[Plan], by: Author, source: str) -> list[Plan]:
    """Carry out those that still apply, and return them."""
    done = []
    with batch(engine, "upkeep", source, vectors=False) as writer:
        for its_plan in plans:
            if suggestion := _suggestion(its_plan, _records(engine, its_plan)):
                _carry_out(engine, writer, suggestion, by)
                done.append(its_plan)
    return done


def _carry_out(engine: Engine, writer: Writer, suggestion: Suggestion, by: Author) -> None:
    record, other, reason = suggestion.record, suggestion.other, suggestion.reason
    if suggestion.action == "promote":
        scope.widen(engine, writer, record, scope.next_scope(record), by, reason)
    elif other and suggestion.action == "supersede":
        conflicts.prefer(engine, writer, other, record, by, reason)
    else:
        # Archived, not superseded: what it says is still true, and the turns behind it stay of use.
        reason = f"merged into {other.id}" if other else reason
        writer.change(record, "archive", by, reason, status="archived", ended=max(clock.now(), record.at))
        if other:
            fields = duplicates.reinforced(other, record) | {"pinned": other.pinned or record.pinned}
            writer.change(other, "merge", by, f"took in {record.id}", **fields)


def _suggestion(its_plan: Plan, records: dict[str, Record]) -> Suggestion | None:
    record, other = records.get(its_plan.record), records.get(its_plan.other or "")
    if record is None or _stamp(record, other) != its_plan.stamp:
        return None
    return Suggestion(its_plan.id, its_plan.action, _REASONS[its_plan.action], record, other)


def _stamp(record: Record, other: Record | None) -> str:
    # The one that stays may take in several others, so only its words and its standing count.
    facts = (record.status, clock.to_ticks(record.updated), other and (other.status, other.text, other.project))
    return hashlib.blake2b(repr(facts).encode(), digest_size=4).hexdigest()


def _records(engine: Engine, its_plan: Plan) -> dict[str, Record]:
    return {record.id: record for record in reads.by_ids(engine.db, [its_plan.record, its_plan.other or ""])}


def kept(engine: Engine) -> list[Plan]:
    return [Plan(*row) for row in engine.activity.get(STORE_WIDE, _KEPT) or ()]


def _named(engine: Engine, ids: Sequence[str]) -> list[Plan]:
    plans = {its_plan.id: its_plan for its_plan in kept(engine)}
    if unknown := [name for name in ids if name not in plans]:
        raise NotFoundError(f"No suggestion has the id {unknown[0][:40]!r}. `harkback suggestions` lists them.")
    return [plans[name] for name in dict.fromkeys(ids)]
