"""The chain of a memory's versions. Each names the one before it in `supersedes`."""

from dataclasses import replace

from harkback.core.records import Author, Record, new_id
from harkback.indexing.storage import reads
from harkback.memory.engine import Engine
from harkback.memory.write.proposals import is_proposal
from harkback.memory.write.transaction import Writer

REPLACED_BY = "replaced by "
"""With an id, the reason that the history gives. A memory may replace several, and `supersedes` names only one."""


def supersede(writer: Writer, old: Record, new: Record, by: Author) -> Record:
    """Retire the old version. It gives up its ref if the new one is to have it."""
    ref = None if new.ref == old.ref else old.ref
    ended = max(new.at, old.at)
    return writer.change(old, "supersede", by, REPLACED_BY + new.id, status="superseded", ended=ended, ref=ref)


def earlier_copy(old: Record, new: Record) -> Record:
    """What stays behind when a record is rewritten under its own id, so that a search as of then still finds it."""
    return replace(
        old,
        id=new_id(),
        ref=None,
        pinned=False,
        status="superseded",
        updated=new.updated,
        ended=old.ended or max(new.at, old.at),
        cites=tuple(cited for cited in old.cites if cited not in new.cites),
    )


def latest(engine: Engine, record: Record) -> Record:
    """The version that took this one's place, or itself."""
    seen = {record.id}
    while record.status == "superseded":
        later = [new for new in reads.successors(engine.db, record.id) if was_believed(new) and new.id not in seen]
        if not later:
            break
        record = later[-1]
        seen.add(record.id)
    return record


def chain(engine: Engine, uid: str) -> list[Record]:
    """Every version of a memory, oldest first."""
    versions = {(last := latest(engine, engine.get(uid))).id: last}
    while last.supersedes and last.supersedes not in versions and (old := reads.by_id(engine.db, last.supersedes)):
        versions[old.id] = last = old
    return list(reversed(versions.values()))


def was_believed(record: Record) -> bool:
    return record.status not in ("pending", "rejected") and not is_proposal(record)
