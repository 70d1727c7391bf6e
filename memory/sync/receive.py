"""Takes in a page of the server's changes."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from harkback.core import clock
from harkback.core.errors import InputError
from harkback.core.records import Record
from harkback.indexing.storage import project_ids, reads, writes
from harkback.indexing.storage import purge as purge_rows
from harkback.indexing.storage.queries import sync as sync_rows
from harkback.indexing.storage.queries.sync import Link, Space
from harkback.memory.admin import purge
from harkback.memory.engine import Engine
from harkback.memory.sync import arrivals, clashes, merge, outgoing
from harkback.memory.sync.membership import Membership
from harkback.memory.sync.server import Row
from harkback.memory.write import shared_fields, tombstones
from harkback.memory.write.shared_fields import RUN, fingerprint
from harkback.memory.write.transaction import Writer, writing

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Received:
    records: int = 0
    pending: int = 0
    refused: int = 0
    purged: int = 0
    retired: int = 0


def receive(engine: Engine, joined: Membership, space: Space, rows: Sequence[Row], counts: Received) -> None:
    """Apply the rows and move the position past them, wholly or not at all. Purges come first, and can be repeated."""
    db = engine.db
    project = project_ids.project_name(db, space.project)
    gone = [row.id for row in rows if row.body is None]
    counts.purged += _purge(engine, space, project, gone)
    page = _Page(engine, joined, space, project, counts)
    page.read([row for row in rows if row.body is not None])
    with writing(engine, RUN, joined.label) as writer:
        # A restore or a purge of the project may have come in between.
        if sync_rows.spaces(db).get(space.uuid) != space or project_ids.project_name(db, space.project) != project:
            return
        page.apply(writer)
        sync_rows.drop_links(db, space.id, gone)
        sync_rows.set_position(db, space.id, rows[-1].seq)


def release(engine: Engine, joined: Membership, space: Space) -> None:
    """Retire what was kept in force only while its correction waited for approval."""
    db = engine.db
    for link in sync_rows.kept_links(db, space.id):
        if not _awaits_successor(engine, link.uid, rejected=True):
            with writing(engine, RUN, joined.label) as writer:
                sync_rows.put_links(db, space.id, [link._replace(kept=False)])
                if (old := reads.by_id(db, link.uid)) and old.status in ("active", "archived"):
                    new = writer.change(old, "supersede", "agent", status="superseded", ended=clock.now())
                    shared_fields.keep_local(db, old, new)


def _awaits_successor(engine: Engine, uid: str, *, rejected: bool = False) -> bool:
    later = {record.status for record in clashes.later_versions(engine.db, uid) if record.written_by}
    return "active" not in later and ("pending" in later or (rejected and "rejected" in later))


def _purge(engine: Engine, space: Space, project: str | None, uids: list[str]) -> int:
    """A row reaches no record outside its own space."""
    if not uids:
        return 0
    db = engine.db
    links, held = sync_rows.links(db, space.id, uids), {record.id: record for record in reads.by_ids(db, uids)}
    named = [uid for uid in uids if uid in links or (uid in held and outgoing.belongs(held[uid], project))]
    unknown = [uid for uid in uids if uid not in held]
    named += [new.id for uid in unknown for new in reads.successors(db, uid) if outgoing.belongs(new, project)]
    count = purge.purge_shared(engine, named)
    with db.transaction():
        purge_rows.add_tombstones(db, [db.digest(tombstones.of_id(uid)) for uid in unknown], [db.meta("salt")])
    return count


class _Page:
    def __init__(self, engine: Engine, joined: Membership, space: Space, project: str | None, counts: Received) -> None:
        self._engine, self._joined, self._space, self._project, self._counts = engine, joined, space, project, counts
        self._rows: list[Row] = []
        self._read: dict[str, Record] = {}
        self._refused: set[str] = set()
        self._cuts: dict[str, list[writes.Passage]] = {}
        self._links: list[Link] = []
        self._seats: dict[str, str] = {}
        self._rewritten: dict[str, str] = {}
        self._branches: list[str] = []
        self._superseded: list[str] = []

    def read(self, rows: Sequence[Row]) -> None:
        """The slow part, which needs no lock."""
        links = sync_rows.links(self._engine.db, self._space.id, [row.id for row in rows])
        for row in rows:
            if (link := links.get(row.id)) and link.ours and link.revision == row.revision:
                continue
            self._rows.append(row)
            try:
                record = self._read[row.id] = arrivals.read(self._engine, row, self._project, self._joined.role)
                arrivals.check(self._engine, record, row, self._joined)
                self._cuts[row.id] = writes.cut(record.text)
            except InputError as error:
                log.info("%s, from %s, was not taken in. %s", row.id, row.written_by, error)
                self._refused.add(row.id)
                self._counts.refused += 1

    def apply(self, writer: Writer) -> None:
        db, uids = self._engine.db, [row.id for row in self._rows]
        links = sync_rows.links(db, self._space.id, uids)
        held = {record.id: record for record in reads.by_ids(db, uids)}
        self._add(writer, [row for row in self._rows if row.id not in held], links)
        for row in self._rows:
            if row.id in held:
                self._change(writer, row, held[row.id], links.get(row.id))
        sync_rows.put_links(db, self._space.id, self._links)
        for uid, ref in self._seats.items():
            clashes.seat(db, writer, self._space, uid, ref)
        for uid in self._branches:
            clashes.flag_branches(db, writer, uid)
        for uid, rewritten in self._rewritten.items():
            clashes.flag_successors(db, writer, uid, rewritten)
        for uid in self._superseded:
            clashes.keep_one_branch(db, writer, self._space, self._engine.get(uid))

    def _add(self, writer: Writer, rows: Sequence[Row], links: dict[str, Link]) -> None:
        db = self._engine.db
        usable = [self._read[row.id] for row in rows if row.id not in self._refused]
        purged = self._purged(usable)
        refs = [record.ref for record in usable if record.ref]
        taken = {old.ref for old in reads.memories_by_ref(db, self._space.project, refs)}
        added = []
        for row in rows:
            theirs, link = fingerprint(row.body or {}), links.get(row.id)
            record = None if row.id in self._refused or row.id in purged else self._read[row.id]
            # A link with `ours` is of a record that was removed here, which has yet to be sent.
            if record is None or not outgoing.belongs(record, self._project) or (link and link.ours):
                self._links.append(Link(row.id, row.revision, theirs, link.ours if link else None))
                continue
            record = self._confined(record)
            if record.ref and record.ref in taken:
                self._seats[record.id] = record.ref
                record = replace(record, ref=None)
            taken.add(record.ref)
            if record.status == "active" and (waiting := self._waits(record, row)):
                record = replace(record, status="pending", waiting=waiting)
            self._branches += [record.id] * bool(record.supersedes)
            self._links.append(Link(row.id, row.revision, theirs, fingerprint(shared_fields.of(record))))
            added.append(record)
        writer.add(added, [self._cuts[record.id] for record in added], action=RUN)
        sync_rows.unqueue_records(db, self._space.id, [record.id for record in added])
        self._counts.records += len(added)

    def _purged(self, records: Sequence[Record]) -> set[str]:
        """A person may write purged words anew. An agent may not, and no version of a purged memory comes back."""
        db = self._engine.db
        keys = [
            (record.id, tombstones.of_id(uid)) for record in records for uid in (record.id, record.supersedes) if uid
        ]
        buried = tombstones.found(db, [key for _, key in keys])
        by_agents = tombstones.blocked(db, [record for record in records if record.author != "user"])
        return by_agents | {uid for uid, key in keys if key in buried}

    def _confined(self, record: Record) -> Record:
        """Approving or purging a record acts on what it supersedes, so that must be in the same space."""
        old = reads.by_id(self._engine.db, record.supersedes) if record.supersedes else None
        return replace(record, supersedes=None) if old and not outgoing.belongs(old, self._project) else record

    def _waits(self, record: Record, row: Row) -> str | None:
        reason = arrivals.reason_to_wait(self._engine, record, row, self._joined)
        self._counts.pending += bool(reason)
        return reason

    def _change(self, writer: Writer, row: Row, old: Record, link: Link | None) -> None:
        theirs, new = fingerprint(row.body or {}), self._read.get(row.id)
        if new and not link and self._has_moved(row, old, new):
            old = writer.change(old, RUN, "user", scope=new.scope, project=new.project, ref=None)
        is_here = outgoing.belongs(old, self._project)
        if not (is_here and new and outgoing.belongs(new, self._project)):
            if link or is_here:
                known = link or Link(row.id, 0, theirs, fingerprint(shared_fields.of(old)))
                self._links.append(known._replace(revision=row.revision))
            return
        both = merge.Merge(old, self._confined(new), row, link, is_restored=self._space.restored)
        if row.id in self._refused:
            both.take_only_retirement()
        if both.supersedes and _awaits_successor(self._engine, old.id):
            both.keep_in_force()
        if both.was_rewritten_twice:
            writer.add([copy := clashes.set_aside(old)], action="conflict", reason=clashes.EDITED_TWICE)
            self._rewritten[copy.id] = old.id
        elif both.outlives_retirement:
            self._rewritten[old.id] = old.id
        fields = both.fields(lambda record: self._waits(record, row))
        if fields.get("ref") not in (None, old.ref):
            self._seats[old.id], fields["ref"] = fields["ref"], None
            both.here.discard("ref")
        merged = writer.change(old, RUN, new.author, f"from {row.written_by}", **fields)
        self._links.append(both.link(merged))
        self._counts.records += merged is not old
        if merged.status != old.status:
            self._counts.retired += merged.status in merge.RETIRED
            self._superseded += [old.id] * (merged.status == "superseded")
            self._branches += [old.id] * bool(merged.supersedes)

    def _has_moved(self, row: Row, old: Record, new: Record) -> bool:
        """Did the user promote or demote it on another machine?"""
        is_own = row.written_by == self._joined.role and (old.project is None) != (new.project is None)
        return is_own and bool(sync_rows.links_anywhere(self._engine.db, old.id))
