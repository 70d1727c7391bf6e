"""Every record as JSON Lines, and the reading of such lines."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import Field
from pydantic_core import to_json

from harkback.core.drafts import MemoryDraft
from harkback.core.errors import InputError
from harkback.core.inputs import Moment, Name, parse
from harkback.core.records import Kind, Record, Role, Scope, Status
from harkback.indexing import places, reads
from harkback.memory import bundles, projects
from harkback.memory.cleaning import clean_details, clean_ref, clean_tags
from harkback.memory.engine import Engine
from harkback.memory.redaction import redact

FORMAT = 1


class _Row(MemoryDraft):
    harkback: int = Field(le=FORMAT)
    id: str = Field(pattern=r"^[0-9a-z]{12}$")
    kind: Kind  # type: ignore[assignment]
    scope: Scope
    importance: float = Field(ge=0, le=1)
    confidence: float = Field(ge=0, le=1)
    at: Moment
    created: Moment
    updated: Moment
    ended: Moment | None = None
    status: Status
    observations: int = Field(default=1, ge=1, lt=1 << 31)
    supersedes: Name | None = None
    role: Role | None = None
    speaker: Name | None = None
    position: int | None = Field(default=None, ge=0, lt=1 << 31)
    parent: Name | None = None


def records_of(engine: Engine, project: str | None) -> Iterator[Record]:
    """Every record of every status, or those of one project."""
    name = places.project_name(engine.db, projects.find(engine.db, project)[1])
    return (record for record in reads.everything(engine.db) if project is None or (name and record.project == name))


def json_lines(engine: Engine, project: str | None) -> Iterator[str]:
    parents = places.parents(engine.db)
    for record in records_of(engine, project):
        row = {"harkback": FORMAT} | {name: getattr(record, name) for name in Record.__dataclass_fields__}
        if record.session in parents:
            row["parent"] = parents[record.session]
        yield to_json(row).decode() + "\n"


def read_row(engine: Engine, values: dict[str, Any]) -> tuple[Record, str | None]:
    """An exported record, redacted again as the file may have been edited, and its session's parent."""
    row = parse(_Row, values)
    if (row.kind == "turn") != (None not in (row.role, row.position, row.session)):
        raise InputError("a turn, and only a turn, has a role, a position and a session")
    fields = {name: getattr(row, name) for name in Record.__dataclass_fields__}
    fields |= {
        "text": redact(row.text),
        "ref": clean_ref(engine.db, row.ref),
        "tags": clean_tags(row.tags),
        "details": clean_details(row.details),
        "speaker": row.speaker and redact(row.speaker),
        "source": redact(row.source),
    }
    record = Record(**fields)
    if bundle := bundles.of(record):
        bundles.check(bundle, engine.settings().guard_exempt_rules)
        # A file can claim any approval.
        if bundle.scripts and record.status == "active":
            details = {**record.details, "waiting": "it is a skill with scripts"}
            record = replace(record, status="pending", details=details)
    return record, row.parent
