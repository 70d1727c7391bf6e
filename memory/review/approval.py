"""The user's verdict on what waits."""

from collections.abc import Sequence
from dataclasses import replace

from harkback.core.errors import InputError
from harkback.core.records import MEMORY_KINDS, Record
from harkback.indexing.storage import reads
from harkback.memory import projects
from harkback.memory.engine import Engine
from harkback.memory.review import correct_forget, scope
from harkback.memory.write import approval_policy, mute_turns, versions
from harkback.memory.write.transaction import Writer, batch


def pending(engine: Engine, *, project: str | None = None, limit: int = 50, offset: int = 0) -> list[Record]:
    """Newest first. With a project, only its own and the user-wide ones."""
    rows = None if project is None else (0, projects.find(engine.db, project)[1])
    return reads.browse(engine.db, kinds=MEMORY_KINDS, statuses=["pending"], projects=rows, limit=limit, offset=offset)


def approve(engine: Engine, uids: Sequence[str], *, source: str, reason: str | None = None) -> list[Record]:
    """Approve all or none, oldest first. For a proposal, the record that it was about is returned."""
    with batch(engine, "approve", source, vectors=False) as writer:
        waiting = _waiting(engine, uids)
        done = {
            record.id: (_carry_out if record.proposal else _activate)(engine, writer, record, reason).id
            for record in sorted(waiting, key=lambda record: record.created)
        }
        return [engine.get(done[record.id]) for record in waiting]


def reject(engine: Engine, uids: Sequence[str], *, source: str, reason: str | None = None) -> list[Record]:
    """Reject all or none. An agent cannot write the same again, unless the user says it anew."""
    with batch(engine, "reject", source, vectors=False) as writer:
        rejected = []
        for record in _waiting(engine, uids):
            rejected.append(writer.change(record, "reject", "user", reason, status="rejected", waiting=None))
        # The user turned down the agent's note, not their own words.
        return [mute_turns.mute(engine, writer, record, "agent") for record in rejected]


def _waiting(engine: Engine, uids: Sequence[str]) -> list[Record]:
    records = list({record.id: record for record in map(engine.get, uids)}.values())
    for record in records:
        if record.status != "pending":
            raise InputError(f"{record.id} is {record.status}, not pending. Nothing was changed.")
    return records


def _target(engine: Engine, record: Record) -> Record | None:
    """What a pending record is about, in the version that stands now."""
    old = reads.by_id(engine.db, record.supersedes) if record.supersedes else None
    return old and versions.latest(engine, old)


def _activate(engine: Engine, writer: Writer, record: Record, reason: str | None) -> Record:
    if (old := _target(engine, record)) and old.status in ("active", "archived"):
        same_place = old.project == record.project
        new = replace(record, supersedes=old.id, ref=record.ref or (old.ref if same_place else None))
        new = replace(new, pinned=record.pinned or old.pinned)
        mute_turns.mute(engine, writer, versions.supersede(writer, old, new, "user"), "user")
    else:
        new = record
    return writer.change(
        record,
        "approve",
        "user",
        reason,
        status="active",
        confidence=max(record.confidence, approval_policy.HEARD_FROM_USER),
        waiting=None,
        vouched="approved",
        supersedes=new.supersedes,
        ref=new.ref,
        pinned=new.pinned,
    )


def _carry_out(engine: Engine, writer: Writer, proposal: Record, reason: str | None) -> Record:
    # A proposal was never believed, so it ends as it began.
    closed = writer.change(proposal, "approve", "user", reason, status="superseded", ended=proposal.at, waiting=None)
    target = reads.by_id(engine.db, proposal.supersedes or "")
    if target is None or target.status not in ("active", "archived", "pending"):
        # It was corrected or forgotten meanwhile, and the proposal quotes words that no longer stand.
        return target or closed
    reason = reason or f"proposed in {proposal.id}"
    if (action := proposal.proposal) == "forget":
        return correct_forget.hide(engine, writer, target, "user", reason)
    return scope.widen(engine, writer, target, "user" if action == "promote to user" else "project", "user", reason)
