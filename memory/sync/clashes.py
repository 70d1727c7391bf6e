"""What two stores did to one memory, each unaware of the other. These changes are sent on like any other."""

from dataclasses import replace

from harkback.core.records import Record, new_id
from harkback.indexing.storage import reads
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.queries import sync as sync_rows
from harkback.indexing.storage.queries.sync import Space
from harkback.memory.review import conflicts
from harkback.memory.write import shared_fields, skill_files, versions
from harkback.memory.write.transaction import Writer

EDITED_TWICE = "it was also edited in another store"


def says_the_same(one: Record, other: Record) -> bool:
    return one.text == other.text and skill_files.of(one) == skill_files.of(other)


def set_aside(old: Record) -> Record:
    """Both stores rewrote it under its own id. This store's words become a memory of their own."""
    return replace(old, id=new_id(), ref=None, supersedes=None, conflicts=(old.id,), compatible=())


def later_versions(db: Database, uid: str) -> list[Record]:
    found: dict[str, Record] = {}
    frontier = [uid]
    while frontier:
        later = [new for new in reads.successors(db, frontier.pop()) if new.id not in found and not new.proposal]
        found.update((new.id, new) for new in later)
        frontier += [new.id for new in later]
    return [record for record in found.values() if record.id != uid]


def family(db: Database, record: Record) -> list[Record]:
    """Its other versions, on every branch."""
    seen, first = {record.id}, record
    while first.supersedes and first.supersedes not in seen and (earlier := reads.by_id(db, first.supersedes)):
        seen.add((first := earlier).id)
    return [other for other in (first, *later_versions(db, first.id)) if other.id != record.id]


def flag_branches(db: Database, writer: Writer, uid: str) -> None:
    """Two corrections of one memory both stay in force, as a conflict."""
    if (record := reads.by_id(db, uid)) is None or record.status not in ("active", "pending"):
        return
    for other in family(db, record):
        is_earlier = any(later.id == uid for later in later_versions(db, other.id))
        if other.status == "active" and not is_earlier:
            _flag(db, writer, uid, other.id)


def flag_successors(db: Database, writer: Writer, uid: str, rewritten: str) -> None:
    """One store corrected a memory that another rewrote under its id. `uid` has the rewritten words."""
    for later in later_versions(db, rewritten):
        if later.status in ("active", "pending") and later.id != uid:
            _flag(db, writer, uid, later.id)


def keep_one_branch(db: Database, writer: Writer, space: Space, record: Record) -> None:
    """If two stores settle a conflict in opposite ways, the first to reach the server decides."""
    others = family(db, record)
    if any(other.status != "superseded" for other in others):
        return
    links = sync_rows.links(db, space.id, [other.id for other in others])
    still_active = shared_fields.fingerprint({"status": "active"})
    for other in reversed(others):
        is_branch = (
            record.id in other.conflicts or other.id in record.conflicts or other.supersedes == record.supersedes
        )
        link = links.get(other.id)
        if is_branch and link and "status" not in shared_fields.differing(link.theirs, still_active):
            writer.change(other, "resolve", "agent", "another store kept this one", status="active", ended=None)
            return


def seat(db: Database, writer: Writer, space: Space, uid: str, ref: str) -> None:
    """Give a record the ref that it has on the server, which one of this store's may hold."""
    if (record := reads.by_id(db, uid)) is None:
        return
    for holder in reads.memories_by_ref(db, space.project, [ref]):
        if record.status != "active" or holder.id == uid:
            return
        is_shared = bool(sync_rows.links(db, space.id, [holder.id]))
        if holder.status == "active" and not is_shared and says_the_same(holder, record) and not holder.pinned:
            holder = versions.supersede(writer, holder, record, "agent")
        elif holder.status == "active" and all(later.id != uid for later in later_versions(db, holder.id)):
            _flag(db, writer, uid, holder.id)
            # Every store picks the same one.
            if is_shared and holder.id < uid:
                return
        for current in reads.by_ids(db, [holder.id]):
            writer.change(current, "update", "agent", f"its ref went to {uid}", ref=None)
    for current in reads.by_ids(db, [uid]):
        seated = writer.change(current, shared_fields.RUN, current.author, ref=ref, updated=current.updated)
        shared_fields.keep_local(db, current, seated)


def _flag(db: Database, writer: Writer, *uids: str) -> None:
    # The same one of the two is flagged in every store, so that the pair is listed once.
    first, second = sorted(reads.by_ids(db, uids), key=lambda record: record.id)
    if not conflicts.is_known(first, second) and not says_the_same(first, second):
        writer.change(second, "conflict", "agent", EDITED_TWICE, conflicts=(*second.conflicts, first.id))
