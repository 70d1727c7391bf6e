"""The write path: a draft is cleaned and guarded, its surroundings are surveyed, and the intake decides."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache, partial

from harkback.core import clock
from harkback.core.errors import InputError
from harkback.core.kinds import STATEMENT_KINDS
from harkback.core.records import Record, Status, new_id
from harkback.core.requests.write import MemoryDraft
from harkback.core.text import mentions
from harkback.core.text.relations import COMPARED_CHARS
from harkback.indexing.storage import writes
from harkback.memory import projects
from harkback.memory.engine import Engine
from harkback.memory.safety.private_spans import without_private, without_spans
from harkback.memory.safety.secrets.redact import redact, redact_recurring
from harkback.memory.write import approval_policy, skill_files, stale_paths
from harkback.memory.write.outcome import Deduplicator, Outcome, WriteMode
from harkback.memory.write.redaction import clean_details, clean_ref, clean_tags, without_recent
from harkback.memory.write.similar import Similar, survey
from harkback.memory.write.transaction import batch, writing
from harkback.retrieval.project_stack import canonical

__all__ = ["Outcome", "WriteMode", "admit", "prepare", "remember"]

_SURVEYED = 32
"""The user's larger batches are checked for exact repeats only. Upkeep finds the rest."""


def remember(engine: Engine, drafts: Sequence[MemoryDraft], way: WriteMode) -> list[Outcome]:
    """Write all of the drafts or, if one is refused, none."""
    place = cache(partial(projects.register, engine.db))
    now = clock.now()
    return admit(engine, [prepare(engine, draft, place(draft.project), now) for draft in drafts], way)


def prepare(
    engine: Engine,
    draft: MemoryDraft,
    project: str | None,
    now: datetime,
    *,
    status: Status = "active",
    with_reader: bool = True,
) -> Record:
    """The record that a draft asks for: redacted and, if it is an agent's, past the guard."""
    scope = draft.scope or ("session" if draft.session else "project" if project else "user")
    if (scope == "session" and not draft.session) or (scope == "project" and not project):
        raise InputError(f"scope: {scope} needs a {scope}")
    by_user = draft.author == "user"
    text = without_recent(engine, redact(without_spans(draft.text) if by_user else without_private(draft.text)))
    if not text.strip():
        raise InputError("text: holds nothing but private spans and recalled blocks")
    ceiling = 1.0 if by_user else approval_policy.AGENTS_OWN
    confidence = approval_policy.USERS_OWN if draft.confidence is None else draft.confidence
    record = Record(
        id=new_id(),
        text=text,
        kind=draft.kind,
        scope=scope,
        project=None if scope == "user" else project,
        session=draft.session,
        ref=clean_ref(engine.db, draft.ref),
        tags=clean_tags(draft.tags),
        importance=0.5 if draft.importance is None else draft.importance,
        confidence=min(confidence, ceiling),
        compatibility=canonical(draft.compatibility) if draft.compatibility else {},
        at=draft.at or now,
        created=now,
        updated=now,
        expires=draft.expires,
        status=status,
        author=draft.author,
        source=redact_recurring(draft.source),
        pinned=draft.pinned,
        cites=draft.cites,
        details=clean_details(draft.details),
        applies_to=clean_tags(draft.applies_to),
    )
    if not by_user:
        approval_policy.check(record, engine.settings(), engine.reader() if with_reader else None)
    if bundle := skill_files.of(record):
        skill_files.check(bundle, engine.settings().guard_exempt_rules, engine.reader() if with_reader else None)
    return record


def admit(
    engine: Engine, records: Sequence[Record], way: WriteMode, *, action: str = "create", reason: str | None = None
) -> list[Outcome]:
    """Take in prepared records, in one transaction. One with `supersedes` replaces that memory."""
    if not records:
        return []
    if way != "import" and any(record.author == "agent" for record in records):
        approval_policy.check_enabled(engine.settings())
    surroundings = [_survey(engine, records, place, way) for place in range(len(records))]
    if way != "import" and len(records) <= _SURVEYED and engine.settings().staleness_enabled:
        records = [stale_paths.with_files(record) for record in records]
    if way != "import" and len(records) <= _SURVEYED:
        records = list(map(_aimed, records))
    cuts = [writes.cut(record.text) for record in records]
    searches = way == "single" or any(surroundings) or (way == "bulk" and any(record.supersedes for record in records))
    transaction = partial(batch, vectors=False) if searches else writing
    with transaction(engine, "remember", records[0].source) as writer:
        intake = Deduplicator(engine, writer, records, way, action, reason)
        outcomes = [intake.take(*arrival) for arrival in zip(records, cuts, surroundings, strict=True)]
        intake.flush()
    return outcomes


def _survey(engine: Engine, records: Sequence[Record], place: int, way: WriteMode) -> Similar | None:
    record = records[place]
    if way == "import" or (record.author == "user" and (record.ref or len(records) > _SURVEYED)):
        return None
    earlier = records[max(place - _SURVEYED, 0) : place]
    beside = [other for other in earlier if other.project == record.project and other.kind in STATEMENT_KINDS]
    return survey(engine, record, beside=beside)


def _aimed(record: Record) -> Record:
    """With the files and commands that its text names, unless its writer said what it applies to."""
    if record.applies_to or record.kind not in STATEMENT_KINDS:
        return record
    return replace(record, applies_to=mentions.named(record.text[:COMPARED_CHARS]))
