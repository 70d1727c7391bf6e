"""Keeps the memories that came from a rule file, or were written to it, in step with its lines."""

from collections.abc import Sequence

from harkback.core import clock
from harkback.core.records import Record
from harkback.core.text.mentions import unnamed
from harkback.indexing.storage import project_ids, reads
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.queries import rule_lines
from harkback.memory.engine import Engine
from harkback.memory.formats.rule_section import Rule
from harkback.memory.write.transaction import writing


def as_rule(record: Record) -> Rule:
    return Rule(record.text, tuple(unnamed(record.applies_to, record.text)))


def saying(db: Database, project: str | None, rule: Rule) -> list[Record]:
    """The project's memories, of any status, that are this very rule. One that is active comes first."""
    twins = reads.memories_by_digest(db, [db.digest(rule.text)])
    same = [old for old in twins if old.project == project and old.scope != "session" and as_rule(old).key == rule.key]
    return sorted(same, key=lambda record: record.status != "active")


def _stored(db: Database, project: str | None, held: Sequence[Record]) -> list[Record]:
    """The memories that still have these notes' words. One that the user has reworded is no longer the file's."""
    words = {record.ref or record.id: record.text.split() for record in held}
    found = [
        *reads.by_ids(db, list(words)),
        *reads.memories_by_ref(db, project_ids.project_id(db, project), list(words)),
    ]
    return [record for record in found if words.get(record.ref or record.id) == record.text.split()]


def follow(engine: Engine, project: str | None, file: str, held: Sequence[Record]) -> tuple[int, int]:
    """Archive what the file no longer holds, and bring back what it holds again. Return how many of each."""
    db, dropped, returned = engine.db, 0, 0
    with writing(engine, "import", file) as writer:
        before = rule_lines.listed(db, project_ids.project_id(db, project), file)
        now = _stored(db, project, held)
        for record in now:
            if record.status == "archived" and (was := rule_lines.earlier_status(db, record.id)):
                waiting = f"it is back in {file}" if was == "pending" else None
                writer.change(record, "restore", "agent", f"it is in {file}", status=was, ended=None, waiting=waiting)
                returned += 1
            rule_lines.hold(db, file, record.id)
        for record in reads.by_ids(db, list(set(before) - {record.id for record in now})):
            if rule_lines.let_go(db, file, record.id) and record.status in ("active", "pending") and not record.pinned:
                reason = f"it is no longer in {file}"
                writer.change(record, "archive", "agent", reason, status="archived", ended=clock.now(), waiting=None)
                rule_lines.set_earlier_status(db, record.id, record.status)
                dropped += 1
    return dropped, returned
