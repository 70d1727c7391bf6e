"""Correcting a record, forgetting it, and bringing it back."""

from dataclasses import replace
from typing import Any

from harkback.core import clock
from harkback.core.errors import InputError, RefusedError
from harkback.core.kinds import SUMMARY_KINDS
from harkback.core.records import Author, Record
from harkback.core.requests.write import MemoryDraft
from harkback.core.text import mentions
from harkback.indexing.storage import reads
from harkback.memory.engine import Engine
from harkback.memory.review import edited_lines
from harkback.memory.write import approval_policy, mute_turns, proposals, remember, skill_files, versions
from harkback.memory.write.transaction import Writer, batch, running, writing


def correct(
    engine: Engine,
    uid: str,
    text: str,
    *,
    applies_to: tuple[str, ...] | None = None,
    author: Author = "user",
    reason: str | None = None,
    source: str = "library",
    session: str | None = None,
) -> Record:
    """Write a new version. `session` is where an agent heard it, if the user said so."""
    old = engine.get(uid)
    if old.kind == "turn":
        raise InputError(
            f"{old.id} is a captured turn, which stays as it was said. Forget it, and remember what holds."
        )
    if skill_files.of(old):
        raise InputError(f"{old.id} is a skill. `harkback skills edit` changes it, as does the tool skill_manage.")
    if old.status not in ("active", "archived"):
        newest = versions.latest(engine, old)
        advice = f" Its latest version is {newest.id}." if newest is not old else ""
        raise InputError(f"{old.id} is {old.status}, so it cannot be corrected.{advice}")
    draft = MemoryDraft(
        text=text,
        kind=old.kind,
        applies_to=_still_applies_to(old, text) if applies_to is None else applies_to,
        scope=old.scope,
        session=old.session if old.scope == "session" else session,
        author=author,
        source=source,
    )
    now = clock.now()
    new = replace(
        remember.prepare(engine, draft, old.project, now),
        tags=old.tags,
        importance=old.importance,
        compatibility=old.compatibility,
        expires=old.expires if old.expires and old.expires > now else None,
        pinned=old.pinned,
        supersedes=old.id,
        cites=old.cites if old.kind in SUMMARY_KINDS else (),
        details=old.details,
        extracted=old.extracted,
    )
    if new.text == old.text and applies_to in (None, old.applies_to):
        return old
    quotes = old.kind in SUMMARY_KINDS and author == "user"
    with batch(engine, "correct", source) if quotes else running(engine, "correct", source):
        if quotes:
            new = replace(new, cites=correct_members(engine, old, new.text, source))
        return remember.admit(engine, [new], "single", action="correct", reason=reason)[0].saved()


def _still_applies_to(old: Record, text: str) -> tuple[str, ...]:
    """What was only read from the old words follows the new ones."""
    was_read = old.applies_to and old.applies_to == mentions.named(old.text)
    return (was_read and mentions.named(text)) or old.applies_to


def correct_members(engine: Engine, summary: Record, text: str, source: str) -> tuple[str, ...]:
    """Correct the memories whose lines the user has rewritten, and return the summary's citations. Call in a batch."""
    changed = edited_lines.corrections(engine, summary, text)
    reason = f"its line in {summary.id} was rewritten"
    return tuple(
        correct(engine, uid, changed[uid], reason=reason, source=source).id if uid in changed else uid
        for uid in summary.cites
    )


def forget(engine: Engine, uid: str, *, source: str, reason: str | None = None, author: Author = "user") -> Record:
    """Return the forgotten record, or the proposal to forget it if the user must agree."""
    if author == "agent" and reason:
        engine.reader()  # For the guard. Loading it inside the transaction would hold up other writers.
    with batch(engine, "forget", source, vectors=False) as writer:
        record = engine.get(uid)
        if record.status in ("forgotten", "rejected") or proposals.is_proposal(record):
            if record.status == "pending":
                raise InputError(f"{record.id} is a proposal. Approve or reject it.")
            return record
        if author == "agent":
            approval_policy.check_enabled(settings := engine.settings())
            # Forgetting a memory also silences the turns that it cites.
            turns = [turn for turn in reads.by_ids(engine.db, record.cites) if turn.kind == "turn"]
            if waiting := approval_policy.reason_to_keep(settings, [record, *turns]):
                return proposals.propose(engine, writer, record, "forget", waiting, reason)
        return hide(engine, writer, record, author, reason)


def hide(engine: Engine, writer: Writer, record: Record, by: Author, reason: str | None) -> Record:
    return mute_turns.mute(engine, writer, writer.change(record, "forget", by, reason, status="forgotten"), by)


def unforget(engine: Engine, uid: str, *, source: str) -> Record:
    with writing(engine, "unforget", source) as writer:
        record = engine.get(uid)
        if record.status == "active":
            return record
        # A superseded memory may come back too, once what replaced it has been forgotten or purged.
        if record.status not in ("forgotten", "archived", "superseded") or proposals.is_proposal(record):
            raise InputError(f"{record.id} is {record.status}, not forgotten or archived. `rollback` undoes that.")
        if (newest := versions.latest(engine, replace(record, status="superseded"))).status == "active":
            raise RefusedError(f"{record.id} was replaced by {newest.id}. Correct or forget that one instead.")
        fields: dict[str, Any] = mute_turns.unmuted(record) | approval_policy.undecayed(record)
        if record.expires and record.expires <= clock.now():
            fields["expires"] = None
        return writer.change(record, "unforget", "user", status="active", ended=None, waiting=None, **fields)
