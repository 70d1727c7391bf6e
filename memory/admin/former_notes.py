"""Meets a statement again that a store of format 1 imported with less of its context."""

from dataclasses import replace

from harkback.core.records import RETIRED, Record
from harkback.indexing.storage import history, project_ids, reads
from harkback.memory.engine import Engine
from harkback.memory.formats.items import Former
from harkback.memory.safety.secrets.redact import redact
from harkback.memory.write import tombstones
from harkback.memory.write.outcome import Outcome
from harkback.memory.write.transaction import writing


def mend(engine: Engine, record: Record, former: Former) -> Outcome | None:
    """Give the old memory the new record's words and place. None if there is none, and the record is to be added."""
    db = engine.db
    refs = [former.ref, record.ref or ""]
    found = {old.ref: old for old in reads.memories_by_ref(db, project_ids.project_id(db, record.project), refs)}
    if record.ref in found:
        return None
    if (old := found.get(former.ref)) is None:
        purged = former.text != record.text and tombstones.blocked(db, [replace(record, text=redact(former.text))])
        return Outcome(record, "purged") if purged else None
    if old.status in RETIRED:
        return Outcome(old, "retired")
    if history.was_edited(db, old.id):
        return Outcome(old, "known")
    fields = {name: getattr(record, name) for name in ("ref", "text", "kind", "source", "applies_to")}
    if record.status == "pending" and old.status == "active" and record.text != old.text:
        # What the user approved was other words.
        fields |= {"status": "pending", "waiting": record.waiting, "vouched": None}
    with writing(engine, "import", record.source) as writer:
        new = writer.change(engine.get(old.id), "update", record.author, "it was read again", **fields)
    return Outcome(new, "known" if (new.text, new.applies_to) == (old.text, old.applies_to) else "updated")
