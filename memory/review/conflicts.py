"""Active memories that cannot both hold. One of each pair names the other in `conflicts`."""

from dataclasses import dataclass

from harkback.core.errors import InputError
from harkback.core.records import Author, Record
from harkback.core.requests.change import Resolution
from harkback.indexing.storage import reads
from harkback.indexing.storage.queries import upkeep
from harkback.memory import projects
from harkback.memory.engine import Engine
from harkback.memory.write import mute_turns, versions
from harkback.memory.write.transaction import Writer, batch


@dataclass(frozen=True, slots=True)
class Conflict:
    newer: Record
    older: Record


def unresolved(engine: Engine, *, project: str | None = None, limit: int = 50, offset: int = 0) -> list[Conflict]:
    db = engine.db
    with db.snapshot():
        rows = None if project is None else (0, projects.find(db, project)[1])
        pairs = upkeep.conflicts(db, rows, limit, offset)
        records = {record.id: record for record in reads.by_ids(db, [uid for pair in pairs for uid in pair])}
    return [
        Conflict(*sorted((records[uid] for uid in pair), key=lambda record: record.known_since, reverse=True))
        for pair in pairs
    ]


def resolve(engine: Engine, request: Resolution) -> Record:
    with batch(engine, "resolve", request.source, vectors=False) as writer:
        kept = engine.get(request.id)
        rivals = [engine.get(request.other).id] if request.other else _rivals(engine, kept)
        if not rivals or kept.id in rivals:
            raise InputError(f"{kept.id} is in no conflict. `harkback conflicts` lists them.")
        for rival in map(engine.get, rivals):
            for record in (kept, rival):
                if record.status != "active" or record.kind == "turn":
                    raise InputError(f"{record.id} is not an active memory. Nothing was changed.")
            if request.both:
                _unflag(writer, rival, kept.id, "user", request.reason, compatible=True)
                kept = _unflag(writer, kept, rival.id, "user", request.reason, compatible=True)
            else:
                kept = prefer(engine, writer, kept, rival, "user", request.reason)
        return kept


def prefer(engine: Engine, writer: Writer, kept: Record, rival: Record, by: Author, reason: str | None) -> Record:
    """Supersede the rival. Call it in a `ledger.batch`."""
    mute_turns.mute(engine, writer, versions.supersede(writer, rival, kept, by), by)
    kept = _unflag(writer, kept, rival.id, by, reason, compatible=False)
    return writer.change(kept, "resolve", by, reason, supersedes=kept.supersedes or rival.id)


def is_known(one: Record, other: Record) -> bool:
    """Was the pair flagged before, or found to be no conflict?"""
    return other.id in (*one.conflicts, *one.compatible) or one.id in (*other.conflicts, *other.compatible)


def _rivals(engine: Engine, record: Record) -> list[str]:
    pairs = upkeep.conflicts(engine.db, None, -1, 0)
    return list(dict.fromkeys(uid for pair in pairs if record.id in pair for uid in pair if uid != record.id))


def _unflag(writer: Writer, record: Record, other: str, by: Author, reason: str | None, *, compatible: bool) -> Record:
    left = tuple(uid for uid in record.conflicts if uid != other)
    cleared = tuple(dict.fromkeys((*record.compatible, other))) if compatible else record.compatible
    return writer.change(record, "resolve", by, reason, conflicts=left, compatible=cleared)
