"""What leaves a store: which records, and which of their fields have changed since the last exchange.

A shared project's active memories, experiences and skills travel, with their later corrections, edits, forgets and
purges. A NUL character arrives as `␀`. If you promote a shared memory to user-wide, your teammates keep their copy.
These stay where they are:

- transcripts, one session's memories, scenes, personas, history and vectors;
- what waits for approval, and what was imported from `CLAUDE.local.md` or `AGENTS.override.md`;
- your approvals, rejections and archiving, and later changes in confidence. Your pins reach only your own machines.
"""

from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from harkback.core.kinds import SUMMARY_KINDS
from harkback.core.records import Record
from harkback.indexing.storage import project_ids, reads
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.queries import sync as sync_rows
from harkback.indexing.storage.queries.sync import Link, Space
from harkback.memory.write import approval_policy, shared_fields, tombstones
from harkback.memory.write.shared_fields import FIELDS, WRITERS_OWN, differing, fingerprint, updated

BATCH = 2000

_BATCH_CHARS = 1_000_000
_PERSONAL_FILES = ("claude.local.md", "agents.override.md")


class Patch(NamedTuple):
    id: str
    revision: int
    """The one that it was made against, or 0 for a new record."""
    body: dict[str, Any]


@dataclass(slots=True)
class Parcel:
    places: list[int] = field(default_factory=list)
    patches: list[Patch] = field(default_factory=list)
    purged: list[str] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)


def belongs(record: Record, project: str | None) -> bool:
    """Is it of a sort that is shared, and in this project or, for None, user-wide?"""
    is_memory = record.kind not in ("turn", *SUMMARY_KINDS) and not record.proposal
    return is_memory and record.project == project and record.scope != "session"


def leaves(record: Record, project: str | None) -> bool:
    """Is it sent, if the server does not have it yet?"""
    is_personal = project is not None and PurePosixPath(record.source.lower()).name in _PERSONAL_FILES
    return belongs(record, project) and record.status == "active" and not is_personal


def unsent(db: Database, space: Space) -> int:
    """How many changes wait. Of a long queue it is an upper bound."""
    with db.snapshot():
        parcel = packed(db, space)
        return len(parcel.patches) + len(parcel.purged) + sync_rows.count_queued(db, space.id) - len(parcel.places)


def packed(db: Database, space: Space) -> Parcel:
    parcel, chars = Parcel(), 0
    if not (queued := sync_rows.queued(db, space.id, BATCH)):
        return parcel
    project = project_ids.project_name(db, space.project) if space.project else None
    records = {record.id: record for record in reads.by_ids(db, list(queued))}
    links = sync_rows.links(db, space.id, queued)
    buried = tombstones.found(db, [tombstones.of_id(uid) for uid in links if uid not in records])
    for uid, place in queued.items():
        record, link = records.get(uid), links.get(uid)
        if record and (record.project is None) == (not space.project):
            if link and belongs(record, project):
                _change(db, space, parcel, record, link)
            elif not link and leaves(record, project):
                _add(db, space, parcel, record)
            chars += len(record.text) + (len(str(record.details)) if record.details else 0)
        elif link and tombstones.of_id(uid) in buried:
            parcel.purged.append(uid)
        elif link and link.ours and not record:
            # Its creation was rolled back, which for the others is a forget.
            patch = {"status": "forgotten", "ref": None}
            parcel.patches.append(Patch(uid, link.revision, patch))
            parcel.links.append(Link(uid, link.revision + 1, updated(link.theirs, fingerprint(patch), patch), None))
        parcel.places.append(place)
        if chars > _BATCH_CHARS:
            break
    # A correction must arrive before the retirement of what it corrects.
    parcel.patches.sort(key=lambda patch: patch.revision > 0)
    return parcel


def _add(db: Database, space: Space, parcel: Parcel, record: Record) -> None:
    values = shared_fields.of(record)
    ours = fingerprint(values)
    body = values | _stamp(record) | {"created": record.created.isoformat()}
    if record.supersedes:
        body["supersedes"] = _shared_ancestor(db, space, record)
    parcel.patches.append(Patch(record.id, 0, {name: value for name, value in body.items() if value is not None}))
    parcel.links.append(Link(record.id, 1, fingerprint(body) if record.supersedes else ours, ours))


def _change(db: Database, space: Space, parcel: Parcel, record: Record, link: Link) -> None:
    values = shared_fields.of(record)
    ours, base = fingerprint(values), link.ours or link.theirs
    changed = differing(ours, base)
    if record.status in ("pending", "rejected"):
        changed -= {"text", "details"}
    if not changed:
        return
    if "supersedes" in changed:
        values["supersedes"] = _shared_ancestor(db, space, record)
    sent = fingerprint(values)
    names = changed & differing(sent, link.theirs)
    is_reworded = "text" in names or (record.kind == "skill" and "details" in names)
    if is_reworded:
        # New words for what was only kept in force must come into force for the others too.
        names.update(WRITERS_OWN, ["status"] * bool(link.kept))
    elif record.written_by:
        names.difference_update(WRITERS_OWN)
    body = {name: values[name] for name in FIELDS if name in names} | (_stamp(record) if is_reworded else {})
    if "status" in names:
        body["ended"] = record.ended and record.ended.isoformat()
    if body:
        parcel.patches.append(Patch(record.id, link.revision, body))
    theirs, kept = updated(link.theirs, sent, names), link.kept and "status" not in changed | names
    parcel.links.append(Link(record.id, link.revision + bool(body), theirs, updated(base, ours, changed), kept))


def _stamp(record: Record) -> dict[str, Any]:
    """What goes with the words. `credit` keeps another person's from passing for the sender's own."""
    confidence = approval_policy.undecayed(record)["confidence"]
    return {"at": record.at.isoformat(), "source": record.source, "confidence": confidence, "credit": record.written_by}


def _shared_ancestor(db: Database, space: Space, record: Record) -> str | None:
    """A version that came and went between two exchanges never leaves, and the chain closes over it."""
    seen, uid = {record.id}, record.supersedes
    while uid and uid not in seen:
        if sync_rows.links(db, space.id, [uid]):
            return uid
        seen.add(uid)
        uid = earlier.supersedes if (earlier := reads.by_id(db, uid)) else None
    return None
