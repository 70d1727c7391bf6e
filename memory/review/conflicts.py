"""Active memories that cannot both hold. One of each pair names the other in `conflicts`."""

from dataclasses import dataclass

from harkback.core.errors import InputError
from harkback.core.records import Author, Record
from harkback.core.requests.change import Pair, Resolution
from harkback.indexing.storage import reads
from harkback.indexing.storage.queries import upkeep
from harkback.memory import projects
from harkback.memory.engine import Engine
from harkback.memory.write import mute_turns, versions
from harkback.memory.write.transaction import Writer, batch, writing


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


def mark(engine: Engine, request: Pair) -> Conflict:
    with writing(engine, "flag", request.source) as writer:
        older, newer = sorted(map(engine.get, (request.id, request.other)), key=lambda record: record.known_since)
        _require_active(older, newer)
        if older.id == newer.id or len({older.project, newer.project} - {None}) > 1:
            raise InputError("Name two memories that are seen in the same project.")
        if older.id not in rivals(engine, newer):
            cleared = tuple(uid for uid in older.compatible if uid != newer.id)
            older = writer.change(older, "flag", "user", request.reason, compatible=cleared)
            cleared = tuple(uid for uid in newer.compatible if uid != older.id)
            flagged = (*newer.conflicts, older.id)
            newer = writer.change(newer, "flag", "user", request.reason, conflicts=flagged, compatible=cleared)
        return Conflict(newer, older)


def resolve(engine: Engine, request: Resolution) -> Record:
    with batch(engine, "resolve", request.source, vectors=False) as writer:
        kept = engine.get(request.id)
        others = [engine.get(request.other).id] if request.other else rivals(engine, kept)
        if not others or kept.id in others:
            raise InputError(f"{kept.id} is in no conflict. `harkback conflicts` lists them.")
        for rival in map(engine.get, others):
            _require_active(kept, rival)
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


def rivals(engine: Engine, record: Record) -> list[str]:
    pairs = upkeep.conflicts(engine.db, None, -1, 0)
    return list(dict.fromkeys(uid for pair in pairs if record.id in pair for uid in pair if uid != record.id))


def _require_active(*records: Record) -> None:
    for record in records:
        if record.status != "active" or record.kind == "turn":
            raise InputError(f"{record.id} is not an active memory. Nothing was changed.")


def _unflag(writer: Writer, record: Record, other: str, by: Author, reason: str | None, *, compatible: bool) -> Record:
    left = tuple(uid for uid in record.conflicts if uid != other)
    cleared = tuple(dict.fromkeys((*record.compatible, other))) if compatible else record.compatible
    return writer.change(record, "resolve", by, reason, conflicts=left, compatible=cleared)
