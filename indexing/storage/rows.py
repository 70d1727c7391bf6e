"""Converts between a Record and its row."""

import json
from collections.abc import Sequence
from typing import Any

from harkback.core.clock import from_ticks, to_ticks
from harkback.core.records import Record

COLUMNS = (
    "project", "session", "uid", "kind", "scope", "ref", "tags", "importance", "confidence", "compatibility", "at",
    "created", "updated", "expires", "ended", "status", "author", "source", "pinned", "observations", "supersedes",
    "cites", "role", "speaker", "position", "details", "applies_to", "breadth", "verdict", "written_by", "waiting",
    "proposal", "vouched", "extracted", "promoted_from", "conflicts", "compatible", "echoes", "paths", "stale",
    "stale_since", "decay", "repeats", "text",
)  # fmt: skip
NAMED_COLUMNS = "p.name, s.name, " + ", ".join(f"r.{column}" for column in COLUMNS[2:])
NAMES = "LEFT JOIN projects p ON p.id = r.project LEFT JOIN sessions s ON s.id = r.session"


def to_row(record: Record, project: int, session: int) -> tuple[Any, ...]:
    return (
        project,
        session,
        record.id,
        record.kind,
        record.scope,
        record.ref,
        _dump(record.tags),
        record.importance,
        record.confidence,
        _dump(record.compatibility),
        to_ticks(record.at),
        to_ticks(record.created),
        to_ticks(record.updated),
        record.expires and to_ticks(record.expires),
        record.ended and to_ticks(record.ended),
        record.status,
        record.author,
        record.source,
        record.pinned,
        record.observations,
        record.supersedes,
        _dump(record.cites),
        record.role,
        record.speaker,
        record.position,
        _dump(record.details),
        _dump(record.applies_to),
        record.breadth,
        record.verdict,
        record.written_by,
        record.waiting,
        record.proposal,
        record.vouched,
        record.extracted,
        record.promoted_from,
        _dump(record.conflicts),
        _dump(record.compatible),
        _dump(record.echoes),
        _dump(record.paths),
        _dump(record.stale),
        record.stale_since and to_ticks(record.stale_since),
        None if record.decay == 1 else record.decay,
        _dump(record.repeats),
        record.text,
    )


def from_row(row: Sequence[Any]) -> Record:
    """The row has names, not ids, for its project and session."""
    (project, session, uid, kind, scope, ref, tags, importance, confidence, compatibility, at, created, updated,
     expires, ended, status, author, source, pinned, observations, supersedes, cites, role, speaker, position, details,
     applies_to, breadth, verdict, written_by, waiting, proposal, vouched, extracted, promoted_from, conflicts,
     compatible, echoes, paths, stale, stale_since, decay, repeats, text) = row  # fmt: skip
    return Record(
        id=uid,
        text=text,
        kind=kind,
        scope=scope,
        project=project,
        session=session,
        ref=ref,
        tags=tuple(json.loads(tags)) if tags else (),
        importance=importance,
        confidence=confidence,
        compatibility=json.loads(compatibility) if compatibility else {},
        at=from_ticks(at),
        created=from_ticks(created),
        updated=from_ticks(updated),
        expires=None if expires is None else from_ticks(expires),
        ended=None if ended is None else from_ticks(ended),
        status=status,
        author=author,
        source=source,
        pinned=bool(pinned),
        observations=observations,
        supersedes=supersedes,
        cites=tuple(json.loads(cites)) if cites else (),
        role=role,
        speaker=speaker,
        position=position,
        details=json.loads(details) if details else {},
        applies_to=tuple(json.loads(applies_to)) if applies_to else (),
        breadth=breadth,
        verdict=verdict,
        written_by=written_by,
        waiting=waiting,
        proposal=proposal,
        vouched=vouched,
        extracted=extracted,
        promoted_from=promoted_from,
        conflicts=tuple(json.loads(conflicts)) if conflicts else (),
        compatible=tuple(json.loads(compatible)) if compatible else (),
        repeats=tuple(json.loads(repeats)) if repeats else (),
        echoes=tuple(json.loads(echoes)) if echoes else (),
        paths=tuple(json.loads(paths)) if paths else (),
        stale=tuple(json.loads(stale)) if stale else (),
        stale_since=None if stale_since is None else from_ticks(stale_since),
        decay=decay or 1.0,
    )


def _dump(value: object) -> str | None:
    return json.dumps(value) if value else None
