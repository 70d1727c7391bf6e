"""An agent's requests to forget or promote. Each is a pending record that `supersedes` the one it is about."""

from dataclasses import replace

from harkback.core import clock
from harkback.core.errors import RefusedError
from harkback.core.records import Proposal, Record, new_id
from harkback.indexing.storage import reads
from harkback.memory.engine import Engine
from harkback.memory.safety.secrets.redact import redact
from harkback.memory.write import approval_policy
from harkback.memory.write.transaction import Writer

_QUOTED_CHARS = 200


def make_room(engine: Engine) -> None:
    """Refuse a further pending write if the queue is full."""
    if reads.count_pending(engine.db) >= (size := engine.settings().approval_queue_size):
        raise RefusedError(
            f"Not saved: {size} writes already wait for approval. The user can review them with `harkback pending`."
        )


def propose(
    engine: Engine, writer: Writer, target: Record, action: Proposal, waiting: str, reason: str | None
) -> Record:
    """Asking twice gives the same proposal, and what the user has turned down is not asked again."""
    for earlier in reads.successors(engine.db, target.id):
        if earlier.proposal == action and earlier.status == "pending":
            return earlier
        if earlier.proposal == action and earlier.status == "rejected":
            raise RefusedError(f"The user has already declined this for {target.id}.")
    if reason:
        approval_policy.check_text(reason, engine.settings(), engine.reader())
    make_room(engine)
    now = clock.now()
    quoted = target.text if len(target.text) <= _QUOTED_CHARS else f"{target.text[:_QUOTED_CHARS]}…"
    proposal = Record(
        id=new_id(),
        text=f"{action.capitalize()}: “{quoted}”" + (f" Reason: {redact(reason)}" if reason else ""),
        kind="note",
        scope="project" if target.project else "user",
        project=target.project,
        confidence=approval_policy.AGENTS_OWN,
        at=now,
        created=now,
        updated=now,
        status="pending",
        author="agent",
        source=redact(writer.run.source),
        supersedes=target.id,
        proposal=action,
        waiting=waiting,
    )
    writer.add([proposal], action="propose", reason=reason)
    return proposal


def is_proposal(record: Record) -> bool:
    return record.proposal is not None


def held(record: Record, reason: str) -> Record:
    """The record, waiting for approval."""
    return replace(record, status="pending", waiting=reason)
