"""Decides, inside one transaction, what becomes of each new memory."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from harkback.core.errors import RefusedError
from harkback.core.kinds import DERIVED_KINDS
from harkback.core.records import OWN_FIELDS, RETIRED, Record
from harkback.indexing.storage import history, project_ids, reads, writes
from harkback.memory.engine import Engine
from harkback.memory.write import (
    approval_policy,
    duplicates,
    mute_turns,
    proposals,
    quoted_lines,
    skill_files,
    tombstones,
    versions,
)
from harkback.memory.write.bearing import OPPOSED
from harkback.memory.write.similar import Similar
from harkback.memory.write.transaction import Writer

WriteMode = Literal["single", "bulk", "import"]
"""single: someone means this one memory, now. bulk: one of many, which revives nothing that was retired.
import: like bulk, and it was reviewed where it came from, and finding it again is no new observation."""
Result = Literal["added", "updated", "reinforced", "known", "retired", "purged"]

_CONTENT = ("text", "kind", "scope", "session", "tags", "applies_to", "importance", "compatibility", "expires")


@dataclass(frozen=True, slots=True)
class Outcome:
    record: Record
    result: Result

    def saved(self) -> Record:
        """The record, unless the write was turned away."""
        if self.result in ("retired", "purged"):
            fate = self.record.status if self.result == "retired" else "purged"
            raise RefusedError(f"Not saved: this was {fate} before, and only the user can bring it back.")
        return self.record


class Deduplicator:
    """Decides record by record, and adds in batches."""

    def __init__(
        self, engine: Engine, writer: Writer, records: Sequence[Record], way: WriteMode, action: str, reason: str | None
    ) -> None:
        """`action` and `reason` are what the history says of the records that are added."""
        self._engine, self._writer, self._way, self._action, self._reason = engine, writer, way, action, reason
        self._unwritten: dict[str, tuple[Record, list[writes.Passage]]] = {}
        db = engine.db
        self._purged = tombstones.blocked(db, records)
        self._digests = {record.id: db.digest(record.text) for record in records}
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
            for old in reads.memories_by_ref(db, project_ids.project_id(db, project), keys)
        }

    def take(self, record: Record, cut: list[writes.Passage], around: Similar | None) -> Outcome:
        """`around` is None for a record that was not surveyed."""
        if record.id in self._purged and not self._insists(record):
            return Outcome(record, "purged")
        if record.ref and (uid := self._by_ref.get((record.project, record.ref))):
            return self._update(self._current(uid), record, around)
        twins = self._twins.get(self._digests[record.id], [])
        if record.ref and record.author == "user" and self._way != "import":
            twins = []
        replaced: list[Record] = []
        if twins or around:
            around = around or Similar()
            rivals = [rival for rival in self._reread(around.having(*OPPOSED)) if rival.status == "active"]
            replaced = _replaced(record, around, rivals)
            # The user's own words need no approval to contradict the user, short of replacing what is pinned.
            quoted = approval_policy.is_quoted(record)
            record = self._judge(record, around.anchor, [old for old in replaced if old.pinned] if quoted else rivals)
            if outcome := self._repeat(record, self._alike(record, twins, around), around.anchor):
                return outcome
            record = _confronted(record, around, rivals, replaced)
        if record.supersedes and record.status == "active":
            for old in dict.fromkeys((record.supersedes, *(old.id for old in replaced))):
                record = self._succeed(self._current(old), record)
        return self._add(record, cut)

    def flush(self) -> None:
        if unwritten := list(self._unwritten.values()):
            records, cuts = zip(*unwritten, strict=True)
            self._writer.add(records, cuts, action=self._action, reason=self._reason)
            self._unwritten = {}

    def _insists(self, record: Record) -> bool:
        return self._way == "single" and record.author == "user"

    def _current(self, uid: str) -> Record:
        if uid in self._unwritten:
            self.flush()
        return self._engine.get(uid)

    def _reread(self, records: Sequence[Record]) -> list[Record]:
        """The records as they are now. They were found before the transaction, and may have been purged since."""
        uids = [record.id for record in records]
        if any(uid in self._unwritten for uid in uids):
            self.flush()
        return reads.by_ids(self._engine.db, uids) if uids else []

    def _alike(self, record: Record, twins: Sequence[Record], around: Similar) -> list[Record]:
        """Only equal text merges. Other words for what waits or was turned down stop an agent asking again."""
        asked = [other for other in around.having("same") if other.status in (*RETIRED, "pending")]
        asked = [other for other in asked if other.status != "pending" or record.status == "pending"]
        return self._reread(
            [twin for twin in (*twins, *around.having("equal"), *asked) if duplicates.covers(twin, record)]
        )

    def _add(self, record: Record, cut: list[writes.Passage]) -> Outcome:
        if record.status == "pending" and self._way != "import":
            self.flush()
            proposals.make_room(self._engine)
        self._unwritten[record.id] = (record, cut)
        self._twins[self._digests[record.id]].append(record)
        if record.ref:
            self._by_ref[record.project, record.ref] = record.id
        return Outcome(record, "added")

    def _succeed(self, old: Record, record: Record) -> Record:
        if self._way == "import":
            if old.status in ("active", "archived"):
                versions.supersede(self._writer, old, record, record.author)
            return record
        if old.status not in ("active", "archived"):
            raise RefusedError(f"Not saved: {old.id} has been {old.status} meanwhile. Look at it again.")
        record = replace(record, ref=record.ref or old.ref, pinned=record.pinned or old.pinned)
        retired = versions.supersede(self._writer, old, record, record.author)
        mute_turns.mute(self._engine, self._writer, retired, record.author)
        return record

    def _judge(self, record: Record, anchor: Record | None, touches: Sequence[Record]) -> Record:
        """An agent's record with the status, confidence and evidence that it has earned."""
        if record.author == "user" or self._way == "import":
            return record
        if record.supersedes:
            touches = [*touches, self._current(record.supersedes)]
        # What the user said before they said otherwise is no longer their word.
        if anchor and all(
            anchor.known_since >= self._since(other) for other in touches if approval_policy.is_users(other)
        ):
            cites = tuple(dict.fromkeys((*record.cites[:99], anchor.id)))
            confidence = record.confidence if approval_policy.is_quoted(record) else approval_policy.HEARD_FROM_USER
            record = replace(record, confidence=confidence, cites=cites, vouched=record.vouched or "said")
        anchored = bool(record.vouched) or quoted_lines.is_faithful(self._engine.db, record)
        if not anchored:
            # Retiring a memory also silences the turns that it cites.
            cited = [uid for other in touches if other.kind not in DERIVED_KINDS for uid in other.cites]
            touches = [*touches, *(turn for turn in reads.by_ids(self._engine.db, cited) if turn.role)]
        reason = approval_policy.reason_to_wait(record, self._engine.settings(), anchored=anchored, touches=touches)
        return proposals.held(record, reason) if reason else record

    def _since(self, memory: Record) -> datetime:
        """When the user said it, which can be long before it was written down."""
        said = [turn.known_since for turn in reads.by_ids(self._engine.db, memory.cites) if turn.role == "user"]
        return max(said) if said and memory.vouched == "said" else memory.known_since

    def _repeat(self, record: Record, alike: list[Record], anchor: Record | None) -> Outcome | None:
        """What becomes of a record that says what another says, or None if it stands on its own."""
        if record.supersedes:
            asked = [twin for twin in alike if twin.supersedes == record.supersedes and record.status == "pending"]
            return _asked_before(asked)
        if standing := [twin for twin in alike if twin.status not in RETIRED]:
            if record.ref is None:
                return self._restate(min(standing, key=lambda twin: twin.status), record)
            moved = [twin for twin in standing if twin.ref == record.ref and self._way == "import"]
            return Outcome(moved[0], "known") if moved else None
        retired = list(alike)
        if record.author == "agent" and record.kind not in DERIVED_KINDS and record.cites:
            citing = reads.citing(self._engine.db, [anchor.id] if anchor else record.cites)
            retired += [old for old in citing if old.status in RETIRED and duplicates.is_reworded(old, record)]
        # What was retired comes back only if the user says it anew.
        if (
            retired
            and not self._insists(record)
            and not (anchor and all(anchor.known_since > old.updated for old in retired))
        ):
            return Outcome(retired[-1], "retired")
        return None

    def _restate(self, twin: Record, record: Record) -> Outcome:
        if (
            self._way == "import"
            or record.status != "active"
            or (twin.status == "active" and self._echoes(twin, record))
        ):
            return Outcome(twin, "known")
        if twin.status == "pending" and not approval_policy.is_users(record):
            return Outcome(twin, "known")
        fields = duplicates.restated(twin, record)
        if twin.status == "pending" and twin.supersedes:
            if record.author == "agent":
                return Outcome(twin, "known")
            old = versions.latest(self._engine, self._current(twin.supersedes))
            if old.status in ("active", "archived"):
                heir = self._succeed(old, twin)
                fields |= {"supersedes": old.id, "ref": heir.ref, "pinned": heir.pinned or record.pinned}
        return Outcome(self._writer.change(twin, "reinforce", record.author, **fields), "reinforced")

    def _echoes(self, twin: Record, record: Record) -> bool:
        """Is the agent only giving back what it was given, or reading the same turns again?"""
        if record.author == "user":
            return False
        if record.cites:
            return set(record.cites) <= set(twin.cites)
        return record.session is not None and twin.id in self._engine.activity.given(record.session)

    def _update(self, old: Record, record: Record, around: Similar | None) -> Outcome:
        """The record has the ref of an old one."""
        insists = self._insists(record)
        if old.status in RETIRED and not insists:
            return Outcome(old, "retired")
        record = skill_files.follow(old, record)
        same_content = old.text == record.text and skill_files.of(old) == skill_files.of(record)
        if self._way == "import" and (same_content or history.was_edited(self._engine.db, old.id)):
            return Outcome(old, "known")
        if not insists and _adds_nothing(old, record):
            return Outcome(old, "known")
        rivals = [rival for rival in self._reread(around.having(*OPPOSED) if around else ()) if rival.id != old.id]
        touches = rivals if old.status == "pending" else [old, *rivals]
        record = self._judge(record, around.anchor if around else None, touches)
        if record.status == "pending" and old.status != "pending":
            proposal = replace(record, ref=None, supersedes=old.id)
            asked = [twin for twin in reads.successors(self._engine.db, old.id) if _asks_the_same(twin, proposal)]
            return _asked_before(asked) or self._add(proposal, writes.cut(proposal.text))
        new = self._rewrite(old, record)
        return Outcome(new, "known" if new is old else "updated")

    def _rewrite(self, old: Record, record: Record) -> Record:
        fields = {
            name: getattr(record, name) for name in (*_CONTENT, *OWN_FIELDS, "cites", "details", "confidence", "author")
        }
        fields |= {"status": record.status, "ended": None, "pinned": old.pinned or record.pinned}
        if old.text != record.text or record.at != record.created:
            fields["at"] = record.at
        if old.text == record.text:
            fields |= {name: fields[name] or getattr(old, name) for name in ("conflicts", "compatible", "breadth")}
        elif old.status in ("active", "archived") and old.kind not in DERIVED_KINDS:
            copy = versions.earlier_copy(old, record)
            self._writer.add([copy], action="supersede", author=record.author, reason=versions.REPLACED_BY + old.id)
            fields["supersedes"] = copy.id
            if self._way == "single":
                mute_turns.mute(self._engine, self._writer, copy, record.author)
        return self._writer.change(old, "update", record.author, self._reason, **fields)


def _replaced(record: Record, around: Similar, rivals: Sequence[Record]) -> list[Record]:
    """The rivals that give way. Two facts that merely differ may be two entries of a list, and go to review."""
    if record.supersedes or record.kind == "event":
        return []
    is_order = approval_policy.is_quoted(record) or record.kind in ("instruction", "preference")
    sure = {rival.id for rival in around.having("replaces", *(("contradicts",) if is_order else ()))}
    return [
        rival
        for rival in rivals
        if rival.id in sure
        and (rival.project, rival.scope) == (record.project, record.scope)
        and rival.known_since <= record.known_since
        and not rival.ref
        and not (record.vouched == "agreed" and rival.author == "user")
    ]


def _confronted(record: Record, around: Similar, rivals: Sequence[Record], replaced: Sequence[Record]) -> Record:
    """The record, naming what it replaces, contradicts and repeats."""
    sure = {rival.id for rival in around.having("replaces", "contradicts")}
    later = [
        rival
        for rival in rivals
        if rival.id in sure and rival.known_since > record.known_since and approval_policy.is_users(rival)
    ]
    if later and approval_policy.is_quoted(record):
        # An old conversation was imported after the user had said otherwise.
        return replace(record, status="superseded", ended=later[0].at, waiting=None)
    settled = {record.supersedes, *(rival.id for rival in (replaced if record.status == "active" else replaced[:1]))}
    return replace(
        record,
        supersedes=record.supersedes or next((rival.id for rival in replaced), None),
        conflicts=tuple(rival.id for rival in rivals if rival.id not in settled),
        repeats=tuple(other.id for other in around.having("same") if other.status == "active"),
    )


def _asked_before(asked: Sequence[Record]) -> Outcome | None:
    """An edit that already waits is not queued twice, and one that was rejected is not queued again."""
    for twin in asked:
        if twin.status in ("pending", "rejected"):
            return Outcome(twin, "known" if twin.status == "pending" else "retired")
    return None


def _asks_the_same(old: Record, new: Record) -> bool:
    return old.text == new.text and old.details == new.details


def _adds_nothing(old: Record, new: Record) -> bool:
    return (
        all(getattr(old, name) == getattr(new, name) for name in _CONTENT)
        and old.details == new.details
        and set(new.cites) <= set(old.cites)
        and old.pinned >= new.pinned
        and (new.author == "agent" or (old.author, old.confidence) == (new.author, new.confidence))
        and new.at in (new.created, old.at)
    )
