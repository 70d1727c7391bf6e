"""Forgetting a record, and bringing it back."""

from harkback.core.errors import InputError
from harkback.core.records import Record
from harkback.memory.engine import Engine
from harkback.memory.ledger import writing


def forget(engine: Engine, uid: str, *, source: str, reason: str | None = None) -> Record:
    with writing(engine, "forget", source) as writer:
        return writer.change(engine.get(uid), "forget", "user", reason, status="forgotten")


def unforget(engine: Engine, uid: str, *, source: str) -> Record:
    with writing(engine, "restore", source) as writer:
        record = engine.get(uid)
        if record.status not in ("forgotten", "archived", "active"):
            raise InputError(f"{record.id} is {record.status}, not forgotten or archived.")
        return writer.change(record, "restore", "user", status="active", ended=None)
