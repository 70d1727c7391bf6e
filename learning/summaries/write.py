"""Writes a scene or a persona, unless it says that already or is no longer learning's to write."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from harkback.core import clock
from harkback.core.errors import InputError, RefusedError
from harkback.core.records import RETIRED, Record
from harkback.core.requests.write import MemoryDraft
from harkback.indexing.storage import reads
from harkback.memory.engine import Engine
from harkback.memory.read import visibility
from harkback.memory.review.correct_forget import correct_members
from harkback.memory.safety.private_spans import without_spans
from harkback.memory.safety.secrets.redact import redact
from harkback.memory.write import approval_policy, quoted_lines, remember
from harkback.memory.write.transaction import batch


@dataclass(slots=True)
class Assembled:
    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)


def is_open(engine: Engine, summary: Record) -> bool:
    """May it be rewritten? Not if the user has edited or dismissed it, or has yet to decide on its last change."""
    waiting = any(later.status == "pending" for later in reads.successors(engine.db, summary.id))
    return summary.author != "user" and summary.status not in RETIRED and not waiting


def quotable(engine: Engine, memories: Sequence[Record]) -> list[Record]:
    """Leave out the older side of a contradiction, and what would make the guard refuse the whole."""
    disputed = {uid for memory in memories for uid in memory.conflicts}
    return [
        memory
        for memory in memories
        if memory.id not in disputed and not visibility.guarded(engine, quoted_lines.line_of(memory))
    ]


def write(
    engine: Engine,
    kind: Literal["scene", "persona"],
    ref: str,
    topics: Sequence[str],
    members: Sequence[Record],
    old: Record | None,
    report: Assembled,
) -> None:
    text = quoted_lines.compose(topics, members)
    if old and (old.text, old.cites) == (text, tuple(member.id for member in members)):
        return
    draft = MemoryDraft(
        text=text,
        kind=kind,
        project=members[0].project,
        ref=ref,
        at=max(member.at for member in members),
        importance=0.7 if kind == "persona" else 0.3,
        confidence=min(member.confidence for member in members),
        author="agent",
        source="evolve",
        cites=tuple(member.id for member in members),
        details={"version": old.details.get("version", 0) + 1 if old else 1},
    )
    # With the queue full, or the guard against it, the next run tries again.
    with suppress(RefusedError):
        # It only quotes memories that were let in, and the reader's doubt of one line would hold up all the rest.
        record = remember.prepare(engine, draft, draft.project, clock.now(), with_reader=False)
        (outcome,) = remember.admit(engine, [record], "bulk")
        if outcome.result in ("added", "updated"):
            changed = report.updated if old else report.created
            (report.pending if outcome.record.status == "pending" else changed).append(outcome.record.id)


def reword(engine: Engine, uid: str, text: str, source: str) -> Record:
    """The user's edit. The record keeps its id and its members, so that forgetting one still reaches it."""
    with batch(engine, "edit", source) as writer:
        if (old := engine.get(uid)).status == "superseded":
            raise InputError(f"{old.id} has been replaced. Edit its latest version.")
        if (old.text, old.status) == (text := redact(without_spans(text.strip())), "active"):
            return old
        details = {**old.details, "version": old.details.get("version", 0) + 1}
        fields = {"author": "user", "status": "active", "ended": None, "confidence": approval_policy.USERS_OWN}
        cites = correct_members(engine, old, text, source)
        writer.change(old, "update", "user", text=text, cites=cites, details=details, waiting=None, **fields)
    return engine.get(uid)
