"""Makes a record of a row on the server, and decides whether it is refused, waits or is believed.

The server notes which role wrote each memory's words, and the record has that as `written_by`. The profile lists such
rules apart from your own words, and the persona leaves them out. What another person wrote or edited must pass the
guard. Their instructions, preferences and skills wait unless you trust them, and wait again when they are reworded. If
they correct a rule of yours, yours stays in force until you approve theirs. What you wrote on another machine never
waits.
"""

from dataclasses import replace

from harkback.core.kinds import ORDER_KINDS
from harkback.core.records import Record
from harkback.memory.admin import export_records
from harkback.memory.engine import Engine
from harkback.memory.sync.membership import Membership
from harkback.memory.sync.server import Row
from harkback.memory.write import approval_policy, shared_fields

_READ = (*shared_fields.FIELDS, "at", "created", "ended", "source", "confidence")


def read(engine: Engine, row: Row, project: str | None, role: str) -> Record:
    """Validated and redacted like an import, since any member can write a row by hand. Raises InputError."""
    body = row.body or {}
    values = {name: body[name] for name in _READ if body.get(name) is not None}
    values |= {
        "harkback": export_records.FORMAT,
        "id": row.id,
        "scope": "project" if project else "user",
        "updated": row.changed_at,
        "status": body["status"] if body.get("status") in ("superseded", "forgotten") else "active",
        "written_by": body.get("credit") if row.written_by == role else row.written_by,
    }
    record, _ = export_records.read_row(engine, values)
    pinned = record.pinned and not record.written_by
    return replace(record, project=project, status=values["status"], waiting=None, pinned=pinned)


def check(engine: Engine, record: Record, row: Row, joined: Membership) -> None:
    """What another person had a hand in passes the guard, however far they are trusted.

    As in an import, the reader is left out: it would take minutes over a large first sync.
    """
    if {row.written_by, *row.edited_by} != {joined.role}:
        approval_policy.check(record, engine.settings(), None)


def reason_to_wait(engine: Engine, record: Record, row: Row, joined: Membership) -> str | None:
    if not (strangers := sorted({row.written_by, *row.edited_by} - {joined.role, *joined.trusted})):
        return None
    if record.kind in ORDER_KINDS or approval_policy.is_directive(record):
        return f"it is {'a skill' if record.kind == 'skill' else 'an instruction'} from {', '.join(strangers)}"
    return "manual mode" if record.author == "agent" and engine.settings().approval_mode == "manual" else None
