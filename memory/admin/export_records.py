"""Every record as JSON Lines, the reading of such lines, and the active memories as Markdown or CSV."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple, get_args

from pydantic import Field
from pydantic_core import to_json

from harkback.core.errors import InputError, NotFoundError
from harkback.core.records import (
    MEMORY_KINDS,
    Extractor,
    Kind,
    Proposal,
    Record,
    Role,
    Scope,
    Status,
    TurnVerdict,
    Vouched,
)
from harkback.core.requests.types import Moment, Name, ProjectName, Share, parse
from harkback.core.requests.write import MemoryDraft
from harkback.indexing.storage import project_ids, reads
from harkback.memory import projects
from harkback.memory.engine import Engine
from harkback.memory.formats.csv_tables import OWN_COLUMN
from harkback.memory.safety.left_out import REDACTED
from harkback.memory.safety.private_spans import without_spans
from harkback.memory.safety.secrets.redact import redact
from harkback.memory.write import skill_files
from harkback.memory.write.redaction import clean_details, clean_ref, clean_tags

FORMAT = 2

_IN_DETAILS = (
    "waiting", "proposal", "vouched", "promoted_from", "conflicts", "compatible", "echoes", "paths", "stale", "decay",
)  # fmt: skip
"""The fields that format 1 has in a memory's details."""
_COLUMNS = (
    "text", "kind", "scope", "project", "session", "tags", "applies_to", "importance", "confidence", "pinned", "author",
    "at", "expires", "source", "ref", "compatibility", "details",
)  # fmt: skip
_FORMULA_STARTS = ("=", "+", "-", "@", "'")
_MARKUP = re.compile(r"[\\`*\[\]<>&~|]|(?<!\w)_|_(?!\w)|^[#+=-]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Session(NamedTuple):
    """What a row says of its record's session."""

    parent: str | None
    branch: str | None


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
    breadth: Share | None = None
    verdict: TurnVerdict | None = None
    written_by: Name | None = None
    waiting: Name | None = None
    proposal: Proposal | None = None
    vouched: Vouched | None = None
    extracted: Extractor | None = None
    promoted_from: ProjectName | None = None
    conflicts: tuple[Name, ...] = ()
    compatible: tuple[Name, ...] = ()
    repeats: tuple[Name, ...] = ()
    echoes: tuple[Name, ...] = ()
    paths: tuple[Name, ...] = ()
    stale: tuple[Name, ...] = ()
    stale_since: Moment | None = None
    decay: float = Field(default=1.0, gt=0, le=1)
    parent: Name | None = None
    branch: Name | None = None


def markdown(engine: Engine, project: str | None) -> Iterator[str]:
    """An item for each active memory, under its project and kind. No text is taken for markup."""
    last = None
    for memory in _active(engine, project):
        heading = "" if last else "# Memories\n"
        if not last or last.project != memory.project:
            heading += f"\n## {_plain(memory.project or 'Every project')}\n"
        if heading or (last and last.kind != memory.kind):
            heading += f"\n### {memory.kind.capitalize()}\n\n"
        writer = memory.written_by or f"the {memory.author}"
        notes = [memory.at.astimezone().date().isoformat(), f"by {writer}", memory.id, *memory.tags]
        marks = {
            "pinned": memory.pinned,
            "possibly outdated": bool(memory.stale),
            "one session": memory.scope == "session",
        }
        notes += [mark for mark, holds in marks.items() if holds]
        yield f"{heading}- {_plain(memory.text)} *({_plain(', '.join(notes))})*\n"
        last = memory


def sheet(engine: Engine, project: str | None) -> Iterator[str]:
    """A row of CSV for each active memory. No cell is taken for a formula."""
    # Without the mark, Excel reads the file in the system's own encoding.
    header = "\ufeff" + _csv_line([*_COLUMNS, OWN_COLUMN])
    for memory in _active(engine, project):
        yield header + _csv_line([*(_cell(getattr(memory, name)) for name in _COLUMNS), memory.id])
        header = ""


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat()
    text = "" if value in (None, (), {}) else value if isinstance(value, str) else to_json(value).decode()
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _csv_line(cells: list[str]) -> str:
    # Every cell is quoted, so that a spreadsheet which splits at semicolons finds no formula inside one.
    csv.writer(line := io.StringIO(), quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue()


def _active(engine: Engine, project: str | None) -> list[Record]:
    rows = None if project is None else [_project_row(engine, project)]
    memories = reads.browse(engine.db, kinds=MEMORY_KINDS, statuses=["active"], projects=rows)
    return sorted(memories, key=lambda memory: (memory.project or "", MEMORY_KINDS.index(memory.kind), memory.at))


def _plain(text: str) -> str:
    lines = (_CONTROL.sub("\ufffd", line.strip()) for line in text.splitlines())
    return "\\\n  ".join(_MARKUP.sub(r"\\\g<0>", line) for line in lines if line)


def _project_row(engine: Engine, project: str) -> int:
    if (row := projects.find(engine.db, project)[1]) == project_ids.UNKNOWN:
        raise NotFoundError(f"The store has no project {project!r}. `harkback status --json` lists them.")
    return row


def json_lines(engine: Engine, project: str | None) -> Iterator[str]:
    parents, branches = project_ids.parents(engine.db), project_ids.branches(engine.db)
    name = project and project_ids.project_name(engine.db, _project_row(engine, project))
    for record in (each for each in reads.everything(engine.db) if project is None or each.project == name):
        row = {"harkback": FORMAT} | {field: getattr(record, field) for field in Record.__dataclass_fields__}
        if record.session in parents:
            row["parent"] = parents[record.session]
        if record.session and (branch := branches.get((record.project, record.session))):
            row["branch"] = branch
        yield to_json(row).decode() + "\n"


WRITERS = {"jsonl": json_lines, "markdown": markdown, "csv": sheet}


def read_row(engine: Engine, values: dict[str, Any]) -> tuple[Record, Session]:
    """An exported record, redacted again as the file may have been edited, and its session."""
    row = parse(_Row, _upgraded(values) if values.get("harkback") == 1 else values)
    if (row.kind == "turn") != (None not in (row.role, row.position, row.session)):
        raise InputError("a turn, and only a turn, has a role, a position and a session")
    fields = {name: getattr(row, name) for name in Record.__dataclass_fields__}
    fields |= {
        "text": redact(without_spans(row.text)) or REDACTED,
        "ref": clean_ref(engine.db, row.ref),
        "tags": clean_tags(row.tags),
        "applies_to": clean_tags(row.applies_to),
        "paths": clean_tags(row.paths),
        "stale": clean_tags(row.stale),
        "waiting": row.waiting and redact(row.waiting),
        "written_by": row.written_by and redact(row.written_by),
        "details": clean_details(row.details),
        "speaker": row.speaker and redact(row.speaker),
        "source": redact(row.source),
    }
    record = Record(**fields)
    if bundle := skill_files.of(record):
        skill_files.check(bundle, engine.settings().guard_exempt_rules)
        # A file can claim any approval.
        if bundle.scripts and record.status == "active":
            record = replace(record, status="pending", waiting="it is a skill with scripts")
    return record, Session(row.parent, row.branch and redact(row.branch))


def _upgraded(values: dict[str, Any]) -> dict[str, Any]:
    """A row of format 1, as one of today's."""
    if values.get("kind") == "turn" or not isinstance(details := values.get("details"), dict):
        return values
    names = (*_IN_DETAILS, "extracted") if details.get("extracted") in get_args(Extractor) else _IN_DETAILS
    own = {name: details[name] for name in names if name in details}
    if isinstance(own.get("stale"), str):
        own["stale_since"] = own.pop("stale")
    return values | own | {"details": {name: value for name, value in details.items() if name not in names}}
