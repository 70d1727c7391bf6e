"""Takes in what the readers find in a file or a folder."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path

from harkback.core import clock
from harkback.core.errors import InputError, RefusedError
from harkback.core.records import RETIRED, Record
from harkback.core.requests.admin import ImportRequest
from harkback.indexing.storage import backups, project_ids, reads
from harkback.memory import projects
from harkback.memory.admin import export_records, former_notes, row_ids, rule_lines
from harkback.memory.engine import Engine
from harkback.memory.formats import detect
from harkback.memory.formats.items import Conversation, Exported, Item, Note, RuleFile, Skipped
from harkback.memory.write import approval_policy, mute_turns, proposals, remember, tombstones
from harkback.memory.write.capture import capture, is_captured
from harkback.memory.write.transaction import running, writing

UNKNOWN_PROJECT = "unknown project"
"""Where a conversation goes that does not tell its project. It is never made the user's own."""

_BATCH = 2000
_INDEXED_EVERY = 48_000
_EXAMPLES = 10
_SKIPS = {"retired": "forgotten, superseded or rejected before", "purged": "purged before"}


@dataclass(slots=True)
class ImportReport:
    memories: int = 0
    """New memories."""
    pending: int = 0
    """How many of the new and the updated ones wait for approval."""
    turns: int = 0
    updated: int = 0
    archived: int = 0
    """Memories whose lines have gone from a rule file."""
    known: int = 0
    """Records that the store already had."""
    skipped: dict[str, int] = field(default_factory=dict)
    """How many were left out, by reason."""
    examples: list[str] = field(default_factory=list)
    """The place and cause of the first few that were left out."""
    run: int | None = None
    """What `rollback` takes to undo it."""


def import_path(
    engine: Engine, path: Path, request: ImportRequest, progress: Callable[[int], None] | None
) -> ImportReport:
    """Import batch by batch, so that others can write meanwhile. An interrupted import can simply be repeated."""
    items = detect.read(path, project=request.project, encoding=request.encoding)
    into = None if request.keep_projects else request.project
    if not request.dry_run:
        return _import(engine, path, items, into, progress)
    # A dry run is a real import into a throwaway copy, so its counts are exact and nobody waits for it.
    with backups.scratch(engine.home) as folder:
        backups.duplicate(engine.db, folder)
        settings = dict(engine.settings()) | {"encoder": "none"}
        with closing(Engine(folder, settings, None, background=False)) as copy:
            copy.db.is_scratch_copy = True
            return replace(_import(copy, path, items, into, progress), run=None)


def _import(
    engine: Engine, path: Path, items: Iterable[Item], into: str | None, progress: Callable[[int], None] | None
) -> ImportReport:
    importer, started, real = _Importer(engine, path), clock.now(), not engine.db.is_scratch_copy
    with running(engine, "import", path.name, bulk=True) as run:
        for count, item in enumerate(items, start=1):
            if into and isinstance(item, Exported) and item.values.get("project"):
                importer.take(importer.moved(item, into))
            else:
                importer.take(item)
            if progress and (count % _BATCH == 0 or isinstance(item, Conversation)):
                progress(importer.report.memories + importer.report.turns + importer.report.known)
            if count % _INDEXED_EVERY == 0 and real:
                engine.index.tidy()
        importer.flush()
        if real:
            engine.index.tidy()
        if real and (importer.report.turns or importer.report.updated):
            mute_turns.sweep(engine, started, path.name)
    importer.report.run = run.id
    return importer.report


class _Importer:
    def __init__(self, engine: Engine, path: Path) -> None:
        self.report = ImportReport()
        self._engine, self._path = engine, path
        self._notes: list[Record] = []
        self._rules: list[Record] = []
        """The notes of the rule file that is being read."""
        self._file: Path | None = None
        self._with_ids: set[str] = set()
        """Those of the notes whose refs are ids of that file."""
        self._exported: list[tuple[Record, export_records.Session]] = []
        self._project = cache(partial(projects.register, engine.db))
        self._now = clock.now()

    def moved(self, row: Exported, into: str) -> Exported:
        if self._exported_projects > 1:
            raise InputError(
                f"{self._path.name} holds {self._exported_projects} projects, which cannot all become one. "
                "Name no project, or export one with --project."
            )
        return replace(row, values=row.values | {"project": self._project(into)})

    @cached_property
    def _exported_projects(self) -> int:
        rows = (item.values for item in detect.read(self._path, project=None) if isinstance(item, Exported))
        return len({str(row["project"]) for row in rows if row.get("project")})

    def take(self, item: Item) -> None:
        try:
            match item:
                case Note():
                    self._note(item)
                case RuleFile():
                    self._follow(item)
                case Exported():
                    self._exported.append(export_records.read_row(self._engine, item.values))
                case Conversation():
                    self._conversation(item)
                case Skipped():
                    self._skip(item.reason, item.place, item.detail)
        except InputError as error:
            place = item.place if isinstance(item, Exported | Note) else self._path.name
            self._skip("refused by the guard" if isinstance(error, RefusedError) else "bad row", place, str(error))
        if len(self._notes) + len(self._exported) >= _BATCH:
            self.flush()

    def flush(self) -> None:
        notes, self._notes, self._now = self._notes, [], clock.now()
        if self._file and self._with_ids:
            notes = row_ids.for_memories(self._engine.db, self._file, notes, self._with_ids)
            self._with_ids = set()
        for outcome in remember.admit(self._engine, notes, "import"):
            self._tell(outcome)
        if self._exported:
            self._restore()

    def _tell(self, outcome: remember.Outcome) -> None:
        if outcome.result == "added":
            self._count(outcome.record)
        elif outcome.result in _SKIPS:
            self._skip(_SKIPS[outcome.result])
        elif outcome.result == "updated":
            self.report.updated += 1
            self.report.pending += outcome.record.status == "pending"
        else:
            self.report.known += 1

    def _note(self, note: Note) -> None:
        engine = self._engine
        # Whoever wrote a repository's files, it need not have been this user.
        draft = note.draft if note.trusted else note.draft.model_copy(update={"author": "agent"})
        # The user's own rows come by the thousand, which would take the reader minutes.
        with_reader = not note.trusted or draft.kind == "skill"
        project = self._project(draft.project)
        record = remember.prepare(engine, draft, project, self._now, status=note.status, with_reader=with_reader)
        if record.status == "active" and (
            record.kind == "skill" or (not note.trusted and approval_policy.is_directive(record))
        ):
            reason = "it is an imported skill" if record.kind == "skill" else "it is an instruction from a repository"
            record = proposals.held(record, reason)
        elif record.status == "pending":
            record = proposals.held(record, "it was waiting where it came from")
        if note.rule == "section" and (
            same := rule_lines.saying(engine.db, record.project, rule_lines.as_rule(record))
        ):
            self._rules.append(same[0])
            self._tell(remember.Outcome(same[0], "retired" if same[0].status in RETIRED else "known"))
            return
        if note.rule:
            self._rules.append(record)
        if note.supersedes_ref:
            self.flush()
            row = project_ids.project_id(engine.db, record.project)
            for old in reads.memories_by_ref(engine.db, row, [note.supersedes_ref]):
                record = replace(record, supersedes=old.id)
        if note.former and (outcome := former_notes.mend(engine, record, note.former)):
            self._tell(outcome)
            return
        if note.ids_of:
            if note.ids_of != self._file:
                self.flush()
            self._file = note.ids_of
            self._with_ids.add(record.id)
        self._notes.append(record)

    def _follow(self, file: RuleFile) -> None:
        self.flush()
        rules, self._rules = self._rules, []
        project = self._project(file.project)
        archived, returned = rule_lines.follow(self._engine, project, file.source, rules)
        self.report.archived += archived
        self.report.updated += returned
        self.report.known -= returned

    def _conversation(self, conversation: Conversation) -> None:
        engine = self._engine
        # A session that was captured live keeps the project that it had then.
        known = project_ids.session_projects(engine.db, conversation.session) if conversation.host != "import" else []
        named = conversation.project
        # A log's relative folder was relative to some other place than the one that this import runs in.
        if named and conversation.host != "import" and projects.is_relative(named):
            named = None
        project = next(filter(None, known), None) or named or UNKNOWN_PROJECT
        if conversation.remote_url and is_captured(engine, project):
            project = projects.register(engine.db, project, remote_url=conversation.remote_url) or project
        if conversation.ids_of and is_captured(engine, project):
            conversation = row_ids.for_turns(engine.db, conversation.ids_of, conversation, self._project(project))
        new = capture(engine, replace(conversation, project=project))
        if not is_captured(engine, project):
            self._skip("capture is switched off", count=len(conversation.turns))
            return
        self.report.turns += len(new)
        self.report.known += len(conversation.turns) - len(new)

    def _restore(self) -> None:
        """Exported records keep their ids and every field. What the store already has is left as it is."""
        db, rows, self._exported = self._engine.db, self._exported, []
        with writing(self._engine, "import", self._path.name) as writer:
            known = {record.id for record in reads.by_ids(db, [record.id for record, _ in rows])}
            purged = tombstones.blocked(db, [record for record, _ in rows])
            new: dict[object, Record] = {}
            for record, session in rows:
                key = (record.project, record.role and record.session, record.ref) if record.ref else record.id
                if record.id in purged:
                    self._skip(_SKIPS["purged"])
                elif record.id in known or key in new or self._has_ref(record):
                    self.report.known += 1
                else:
                    known.add(record.id)
                    new[key] = record
                    self._count(record)
                    if record.session and any(session):
                        project_ids.open_session(db, record.project, record.session, **session._asdict())
            writer.add(list(new.values()), action="import")

    def _has_ref(self, record: Record) -> bool:
        if record.ref is None:
            return False
        db = self._engine.db
        project = project_ids.project_id(db, record.project)
        if record.kind == "turn":
            return bool(reads.turns_by_ref(db, project_ids.session_id(db, record.session, project), [record.ref]))
        return bool(reads.memories_by_ref(db, project, [record.ref]))

    def _count(self, record: Record) -> None:
        self.report.turns += record.kind == "turn"
        self.report.memories += record.kind != "turn"
        self.report.pending += record.status == "pending"

    def _skip(self, reason: str, place: str = "", detail: str = "", *, count: int = 1) -> None:
        self.report.skipped[reason] = self.report.skipped.get(reason, 0) + count
        if place and len(self.report.examples) < _EXAMPLES:
            self.report.examples.append(f"{place}: {detail or reason}")
