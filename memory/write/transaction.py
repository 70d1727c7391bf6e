"""The one way into the store. Every change is made through a Writer, which gives it an author and a history."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from harkback.core import clock
from harkback.core.errors import StoreError
from harkback.core.kinds import SUMMARY_KINDS
from harkback.core.records import Author, Kind, Record
from harkback.indexing.storage import history, writes
from harkback.indexing.storage.writes import Passage
from harkback.memory.engine import Engine
from harkback.memory.safety.secrets.redact import redact
from harkback.memory.write import quoted_lines


@dataclass(slots=True)
class Run:
    """Changes that can be undone together."""

    action: str
    source: str
    id: int | None = None
    """None until it has changed something."""
    bulk: bool = False
    """Whoever runs it sees to the vectors and the index files."""


class Writer:
    def __init__(self, engine: Engine, run: Run) -> None:
        self.run = run
        self.written: list[str] = []
        self.kinds: set[Kind] = set()
        self._db = engine.db
        self._quoted: list[Record] = []

    def add(
        self,
        records: Sequence[Record],
        cuts: Sequence[list[Passage]] | None = None,
        *,
        action: str = "create",
        author: Author | None = None,
        reason: str | None = None,
    ) -> None:
        """Add records that are already redacted."""
        if records:
            rows = writes.insert(self._db, records, cuts or [writes.cut(record.text) for record in records])
            history.note_created(self._db, self._run_id(), rows, action, author, reason and redact(reason))
            self.written += [record.id for record in records]
            self.kinds.update(record.kind for record in records)
            self._quoted += [record for record in records if record.kind in SUMMARY_KINDS]

    def change(self, old: Record, action: str, by: Author, reason: str | None = None, /, **fields: Any) -> Record:
        """Change fields of a record that was read in this transaction. A change to nothing is not recorded."""
        if (new := replace(old, **fields)) == old:
            return old
        if "updated" not in fields:
            new = replace(new, updated=clock.now())
        history.note_change(
            self._db, self._run_id(), old.id, action, by, reason and redact(reason), with_text=new.text != old.text
        )
        writes.update(self._db, old, new)
        self.written.append(new.id)
        self.kinds.update((old.kind, new.kind))
        if quoted_lines.bears_on_others(old, new):
            self._quoted.append(old)
        return new

    def remove(self, record: Record, by: Author, reason: str) -> None:
        """Take back a record's creation. Its history keeps it, so this too can be undone."""
        history.note_change(self._db, self._run_id(), record.id, history.REMOVE, by, redact(reason), with_text=True)
        writes.delete(self._db, record, keep_history=True)
        self.written.append(record.id)
        self.kinds.add(record.kind)
        self._quoted.append(record)

    def withdraw(self) -> None:
        """Take the words of what was retired or reworded out of the records that quote it."""
        while changed := self._quoted:
            self._quoted = []
            for record, fields in quoted_lines.withdrawals(self._db, changed):
                self.change(record, "withdraw", "agent", "what it quotes no longer stands", **fields)

    def _run_id(self) -> int:
        if self.run.id is None:
            self.run.id = history.start_run(self._db, self.run.action, redact(self.run.source))
        return self.run.id


@contextmanager
def running(engine: Engine, action: str, source: str, *, bulk: bool = False) -> Iterator[Run]:
    """Make one run of all that this thread writes in the block, over any number of transactions."""
    if outer := getattr(engine.local, "run", None):
        was_bulk, outer.bulk = outer.bulk, outer.bulk or bulk
        try:
            yield outer
        finally:
            outer.bulk = was_bulk
        return
    engine.local.run = Run(action, source, bulk=bulk)
    try:
        yield engine.local.run
    finally:
        engine.local.run = None


@contextmanager
def writing(engine: Engine, action: str, source: str) -> Iterator[Writer]:
    """One transaction, synced before the block ends. Inside another, it is part of that one."""
    if outer := getattr(engine.local, "writer", None):
        _refuse_undone(engine)
        # A savepoint, so that a caller who catches this block's error does not keep half of its work.
        run_id = outer.run.id
        try:
            with engine.db.savepoint():
                yield outer
        except BaseException:
            outer.run.id = run_id
            raise
        return
    engine.db.follow_file()
    with running(engine, action, source) as run:
        writer = engine.local.writer = Writer(engine, run)
        run_id = run.id
        try:
            with engine.db.transaction():
                # A restore or a purge may have taken the run away since its last transaction.
                if run.id and not history.has_run(engine.db, run.id, run.action, redact(run.source)):
                    run.id = run_id = None
                yield writer
                _refuse_undone(engine)
                writer.withdraw()
        except BaseException:
            run.id = run_id
            raise
        finally:
            engine.local.writer = None
    if writer.written and not run.bulk:
        engine.embedder.follow(writer.written)
        engine.index.tidy()
    for kind in writer.kinds.intersection(engine.on_commit):
        engine.on_commit[kind]()


@contextmanager
def batch(engine: Engine, action: str, source: str, *, vectors: bool = True) -> Iterator[Writer]:
    """Like `writing`, for a block that also searches. It finds what was there before the block."""
    if vectors:
        engine.embedder.encoder()
    with engine.index.reading():
        pass
    with writing(engine, action, source) as writer:
        yield writer


def _refuse_undone(engine: Engine) -> None:
    """On a full disk SQLite rolls back the whole transaction, and would commit each later statement by itself."""
    if not engine.db.in_transaction:
        raise StoreError("An earlier error undid this batch. Nothing of it was written.")
