"""What becomes of a new memory: it is added, waits, reinforces or updates another, or is refused."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, lru_cache, partial
from typing import Any, Literal

from harkback.core import clock
from harkback.core.drafts import MemoryDraft
from harkback.core.errors import InputError, RefusedError
from harkback.core.records import RETIRED, Author, Record, Status, new_id
from harkback.indexing import history, places, reads, writes
from harkback.memory import bundles, policy, projects, tombstones
from harkback.memory.cleaning import clean_details, clean_ref, clean_tags
from harkback.memory.engine import Engine
from harkback.memory.ledger import Writer, writing
from harkback.memory.redaction import redact
from harkback.memory.sources.spans import without_private
from harkback.memory.surroundings import DERIVED_KINDS, Surroundings, survey
from harkback.retrieval.compatibility import canonical
from harkback.retrieval.rivals import content_words, replaces

Way = Literal["single", "bulk", "import"]
"""single: someone means this one memory, now. bulk: one of many, which revives nothing that was retired.
import: like bulk, and it was reviewed where it came from, and finding it again is no new observation."""
Result = Literal["added", "updated", "reinforced", "known", "retired", "purged"]

_SURVEYED = 32
"""The user's larger batches are checked for exact repeats only. Upkeep finds the rest."""
_OWN_DETAILS = ("conflicts", "waiting", "vouched", "proposal")
_NOTHING_AROUND = Surroundings()


@dataclass(frozen=True, slots=True)
class Outcome:
    record: Record
    result: Result


def remember(engine: Engine, drafts: Sequence[MemoryDraft], way: Way) -> list[Outcome]:
    """Write all of the drafts or, if one is refused, none."""
    place = cache(partial(projects.register, engine.db))
    now = clock.now()
    return admit(engine, [prepare(engine, draft, place(draft.project), now) for draft in drafts], way)


def prepare(
    engine: Engine, draft: MemoryDraft, project: str | None, now: datetime, *, status: Status = "active"
) -> Record:
    """The record that a draft asks for: redacted and, if it is an agent's, past the guard."""
    scope = draft.scope or ("session" if draft.session else "project" if project else "user")
    if (scope == "session" and not draft.session) or (scope == "project" and not project):
        raise InputError(f"scope: {scope} needs a {scope}")
    by_user = draft.author == "user"
    if not (text := redact(draft.text if by_user else without_private(draft.text))).strip():
        raise InputError("text: holds nothing but private spans and recalled blocks")
    details = clean_details(draft.details)
    for name in _OWN_DETAILS if details else ():
        details.pop(name, None)
    ceiling = 1.0 if by_user else policy.AGENTS_OWN
    confidence = policy.USERS_OWN if draft.confidence is None else draft.confidence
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
        source=_clean_source(draft.source),
        pinned=draft.pinned,
        cites=draft.cites,
        details=details,
    )
    if not by_user:
        policy.check(record, engine.settings())
    if bundle := bundles.of(record):
        bundles.check(bundle, engine.settings().guard_exempt_rules)
    return record


def admit(engine: Engine, records: Sequence[Record], way: Way) -> list[Outcome]:
    """Take in prepared records, in one transaction. One with `supersedes` replaces that memory."""
    if not records:
        return []
    few = len(records) <= _SURVEYED
    surroundings = [
        survey(engine, record)
        if way != "import" and (record.author == "agent" or (few and record.ref is None))
        else _NOTHING_AROUND
        for record in records
    ]
    cuts = {record.id: writes.cut(record.text) for record in records}
    with writing(engine, "remember", records[0].source) as writer:
        intake = _Intake(engine, writer, records, cuts, way)
        outcomes = [intake.take(record, around) for record, around in zip(records, surroundings, strict=True)]
        intake.flush()
    return outcomes


def reinforced(old: Record, new: Record) -> dict[str, Any]:
    """The fields of a memory that has been stated again. An agent's own word lifts it only so far."""
    ceiling = 1.0 if policy.is_users(new) else 0.75
    return {
        "observations": old.observations + new.observations,
        "importance": max(
            old.importance, min(ceiling, max(new.importance, old.importance + (1 - old.importance) / 10))
        ),
        "confidence": max(old.confidence, min(ceiling, max(new.confidence, old.confidence + (1 - old.confidence) / 4))),
        "tags": tuple(dict.fromkeys((*old.tags, *new.tags))),
        "cites": tuple(dict.fromkeys((*old.cites, *new.cites)))[-50:],
    }


def supersede(writer: Writer, old: Record, new: Record, by: Author) -> None:
    writer.change(old, "supersede", by, f"replaced by {new.id}", status="superseded", ended=max(new.at, old.at))


def make_room(engine: Engine) -> None:
    """Refuse a further pending write if the queue is full."""
    if reads.count_pending(engine.db) >= (size := engine.settings().approval_queue_size):
        raise RefusedError(
            f"Not saved: {size} writes already wait for approval. The user can review them with `harkback pending`."
        )


class _Intake:
    """Decides record by record, and adds in batches."""

    def __init__(
        self, engine: Engine, writer: Writer, records: Sequence[Record], cuts: dict[str, list[writes.Passage]], way: Way
    ) -> None:
        self._engine, self._writer, self._cuts, self._way = engine, writer, cuts, way
        self._unwritten: list[Record] = []
        db = engine.db
        self._digests = {record.id: tombstones.of_record(db, record) for record in records}
        self._purged = reads.tombstoned(db, list(self._digests.values()))
        self._twins: defaultdict[int, list[Record]] = defaultdict(list)
        for twin in reads.memories_by_digest(db, list(self._digests.values())):
            self._twins[db.digest(twin.text)].append(twin)
        refs = defaultdict(list)
        for record in records:
            if record.ref:
                refs[record.project].append(record.ref)
        self._by_ref = {
            (project, old.ref): old.id
            for project, keys in refs.items()
            for old in reads.memories_by_ref(db, places.project_id(db, project), keys)
        }

    def take(self, record: Record, around: Surroundings) -> Outcome:
        insists = self._way == "single" and record.author == "user"
        digest = self._digests[record.id]
        if digest in self._purged and not insists:
            return Outcome(record, "purged")
        if record.ref and (uid := self._by_ref.get((record.project, record.ref))):
            return self._update(self._current(uid), record, around, insists=insists)
        twins = self._twins.get(digest)
        if twins or around is not _NOTHING_AROUND:
            alike = [self._current(twin.id) for twin in (*(twins or ()), *around.same) if _covers(twin, record)]
            rivals = [rival for rival in (self._current(old.id) for old in around.rivals) if rival.status == "active"]
            record = self._judge(record, around.anchor, rivals)
            if outcome := self._repeat(record, alike, around.anchor, insists=insists):
                return outcome
            record = self._confront(record, rivals)
        if record.supersedes and record.status == "active":
            supersede(self._writer, self._current(record.supersedes), record, record.author)
        return self._add(record)

    def flush(self) -> None:
        self._writer.add(self._unwritten, [self._cuts[record.id] for record in self._unwritten])
        self._unwritten = []

    def _current(self, uid: str) -> Record:
        self.flush()
        return self._engine.get(uid)

    def _add(self, record: Record) -> Outcome:
        if record.status == "pending" and self._way != "import":
            self.flush()
            make_room(self._engine)
        self._unwritten.append(record)
        self._twins[self._digests[record.id]].append(record)
        if record.ref:
            self._by_ref[record.project, record.ref] = record.id
        return Outcome(record, "added")

    def _judge(self, record: Record, anchor: Record | None, touches: Sequence[Record]) -> Record:
        """An agent's record with the status, confidence and evidence that it has earned."""
        if record.author == "user" or self._way == "import":
            return record
        if record.supersedes:
            touches = [*touches, self._current(record.supersedes)]
        if anchor:
            cites = tuple(dict.fromkeys((*record.cites, anchor.id)))
            details = {**record.details, "vouched": "said"}
            record = replace(record, confidence=policy.HEARD_FROM_USER, cites=cites, details=details)
        if reason := policy.reason_to_wait(record, self._engine.settings(), anchored=bool(anchor), touches=touches):
            return replace(record, status="pending", details={**record.details, "waiting": reason})
        return record

    def _repeat(self, record: Record, alike: list[Record], anchor: Record | None, *, insists: bool) -> Outcome | None:
        """What becomes of a record that says what another says, or None if it stands on its own."""
        retired = [twin for twin in alike if twin.status in RETIRED]
        if record.author == "agent" and (turns := [anchor.id] if anchor else record.cites):
            citing = reads.citing(self._engine.db, turns)
            retired += [old for old in citing if old.status in RETIRED and _is_reworded(old, record)]
        if record.supersedes or (record.ref and record.author == "user"):
            alike = [twin for twin in alike if twin.status == "pending" and twin.supersedes == record.supersedes]
            return Outcome(alike[0], "known") if alike and record.status == "pending" else None
        for twin in sorted(alike, key=lambda twin: twin.status) if record.ref is None else ():
            if twin.status not in RETIRED:
                return self._restate(twin, record)
        # What was retired comes back only if the user says it anew.
        if retired and not insists and not (anchor and all(anchor.at > old.updated for old in retired)):
            return Outcome(retired[-1], "retired")
        return None

    def _restate(self, twin: Record, record: Record) -> Outcome:
        echo = record.author == "agent" and (
            set(record.cites) <= set(twin.cites)
            if record.cites
            else bool(record.session) and twin.id in self._engine.activity.given(record.session or "")
        )
        if self._way == "import" or record.status != "active" or (echo and twin.status == "active"):
            return Outcome(twin, "known")
        if twin.status == "pending" and (twin.supersedes or not policy.is_users(record)):
            return Outcome(twin, "known")
        fields = reinforced(twin, record) | {"status": "active", "ended": None, "pinned": twin.pinned or record.pinned}
        if policy.is_users(record):
            details = {name: value for name, value in twin.details.items() if name != "waiting"}
            fields |= {
                "expires": record.expires,
                "details": details | ({} if twin.author == "user" else {"vouched": "said"}),
            }
            if record.author == "user":
                fields |= {"author": "user", "kind": twin.kind if record.kind == "note" else record.kind}
        elif twin.expires and twin.expires <= record.created:
            fields["expires"] = record.expires
        return Outcome(self._writer.change(twin, "reinforce", record.author, **fields), "reinforced")

    def _confront(self, record: Record, rivals: list[Record]) -> Record:
        """A rival is replaced only if the newer record says outright that the value changed. Otherwise both stay."""
        for rival in rivals if record.supersedes is None else ():
            same_place = (rival.project, rival.scope) == (record.project, record.scope)
            if same_place and rival.at <= record.at and not rival.ref and replaces(rival.text, record.text):
                record = replace(record, supersedes=rival.id)
                break
        if conflicts := [rival.id for rival in rivals if rival.id != record.supersedes]:
            return replace(record, details={**record.details, "conflicts": conflicts})
        return record

    def _update(self, old: Record, record: Record, around: Surroundings, *, insists: bool) -> Outcome:
        if old.status in RETIRED and not insists:
            return Outcome(old, "retired")
        record = bundles.follow(old, record)
        fields = {name: getattr(record, name) for name in _CONTENT}
        fields["details"] = {name: old.details[name] for name in _OWN_DETAILS if name in old.details} | fields[
            "details"
        ]
        unchanged = all(getattr(old, name) == value for name, value in fields.items())
        if self._way == "import" and (_says_the_same(old, record) or history.was_edited(self._engine.db, old.id)):
            return Outcome(old, "known")
        if unchanged and record.author == "agent":
            return Outcome(old, "known")
        record = self._judge(record, around.anchor, [old] if old.status != "pending" else [])
        if record.status == "pending" and old.status != "pending":
            proposal = replace(record, ref=None, supersedes=old.id)
            waiting = [twin for twin in reads.successors(self._engine.db, old.id) if _says_the_same(twin, record)]
            waiting = [twin for twin in waiting if twin.status == "rejected" or twin.details == proposal.details]
            return Outcome(waiting[-1], "known") if waiting else self._add(proposal)
        if old.text != record.text or record.at != record.created:
            fields["at"] = record.at
        fields |= {"confidence": record.confidence, "author": record.author, "pinned": old.pinned or record.pinned}
        if insists or old.status != "archived" or not unchanged:
            fields |= {"status": record.status, "ended": None, "details": record.details}
        new = self._writer.change(old, "update", record.author, **fields)
        return Outcome(new, "known" if new is old else "updated")


_CONTENT = ("text", "kind", "scope", "session", "tags", "importance", "compatibility", "expires", "cites", "details")


def _says_the_same(old: Record, new: Record) -> bool:
    return old.text == new.text and bundles.of(old) == bundles.of(new)


def _covers(old: Record, new: Record) -> bool:
    """Is the old memory the one that the new would be a second copy of?"""
    if (old.project, old.scope, old.compatibility) != (new.project, new.scope, new.compatibility):
        return old.status in RETIRED and new.author == "agent" and old.project in (None, new.project)
    if new.kind == "event" and old.at.date() != new.at.date():
        return False
    return old.scope != "session" or old.session == new.session


def _is_reworded(old: Record, new: Record) -> bool:
    old_words, new_words = set(content_words(old.text)), set(content_words(new.text))
    return old.kind not in DERIVED_KINDS and 2 * len(old_words & new_words) > min(len(old_words), len(new_words))


_clean_source = lru_cache(maxsize=64)(redact)
