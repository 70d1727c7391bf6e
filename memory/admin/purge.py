"""Takes a memory, a session or a project out of every file of the store. Nothing else destroys."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import astuple, dataclass, field

from filelock import FileLock

from harkback.core.errors import InputError, NotFoundError
from harkback.core.kinds import DERIVED_KINDS, SUMMARY_KINDS
from harkback.core.records import Record
from harkback.core.requests.change import PurgeRequest
from harkback.core.text.relations import content_words
from harkback.core.text.said_by_user import gives_away
from harkback.indexing.storage import backups as backup_files
from harkback.indexing.storage import project_ids, reads, writes
from harkback.indexing.storage import purge as purge_rows
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.queries import cases
from harkback.memory import projects
from harkback.memory.admin import purge_targets
from harkback.memory.admin.purge_targets import DerivationGraph, PurgedRows
from harkback.memory.engine import Engine
from harkback.memory.write import mute_turns, tombstones

LOCK_NAME = "maintenance.lock"

_UNSCRUBBED = "unscrubbed"
_ID = re.compile(r"\b[0-9a-z]{12}\b")
_MOST_ECHOES = 1000
_MOST_COMPARED = 200


@dataclass(slots=True)
class PurgeReport:
    memories: int
    turns: int
    ids: list[str]
    """All that goes: what was named, its other versions, the turns that state it, and what was derived from it."""
    quoted_in: list[str]
    """Records that stay although they hold the same words, such as another project's."""
    backups: list[str]
    """Copies of the database that still hold some of it. Restoring one does not bring it back."""
    elsewhere: list[str] = field(default_factory=list)
    """Published copies of skills that could not be removed."""


@dataclass(slots=True)
class _Target:
    uids: set[str]
    named: list[Record] = field(default_factory=list)
    """The versions of a record that was named by its id."""
    quoted_in: set[str] = field(default_factory=set)
    sessions: dict[int, str] = field(default_factory=dict)
    project: int | None = None


def purge(engine: Engine, request: PurgeRequest) -> PurgeReport:
    db = engine.db
    if db.in_transaction:
        raise InputError("A purge cannot be undone, so it cannot be part of a batch.")
    with engine.index.reading():
        pass
    with FileLock(engine.home / LOCK_NAME, mode=0o600):
        with db.snapshot() if request.dry_run else db.transaction():
            kinship = DerivationGraph(db)
            target = _target(engine, kinship, request)
            if not request.dry_run:
                _destroy(engine, kinship, target)
        if not request.dry_run:
            _scrub(engine)
    turns = sum(kinship.kinds[uid] == "turn" for uid in target.uids)
    uids = sorted(target.uids)
    backups = [str(path) for path in backup_files.known(engine.home) if backup_files.may_hold(path, uids)]
    return PurgeReport(len(uids) - turns, turns, uids, sorted(target.quoted_in - target.uids), backups)


def finish(engine: Engine) -> None:
    """Complete a purge that was interrupted after its rows were deleted."""
    if engine.db.meta(_UNSCRUBBED) and not engine.db.in_transaction:
        with FileLock(engine.home / LOCK_NAME, mode=0o600):
            _scrub(engine)


def _scrub(engine: Engine) -> None:
    """Rewrite the files that deleted rows linger in."""
    db = engine.db
    if db.meta(_UNSCRUBBED):
        tombstones.save_copy(db)
        backup_files.sweep_scratch(engine.home)
        engine.index.rebuild()
        engine.activity.scrub()
        db.scrub()
        db.set_meta(_UNSCRUBBED, 0)


def erase(db: Database, kinship: DerivationGraph, uids: set[str], gone: PurgedRows) -> None:
    """Delete records with their history, and the sessions and projects that had nothing else."""
    sessions, emptied = purge_targets.emptied_places(kinship, uids)
    for record in reads.by_ids(db, list(uids)):
        writes.delete(db, record)
    purge_rows.drop_history(db, gone.changes)
    purge_rows.drop_places(db, sessions, emptied)


def _target(engine: Engine, kinship: DerivationGraph, request: PurgeRequest) -> _Target:
    db = engine.db
    if bool(request.id) == bool(request.session or request.project):
        raise InputError("Name one thing to purge: a record's id, a session or a project.")
    if request.id:
        return _record_target(engine, kinship, request.id.strip().lower())
    project = projects.find(db, request.project)[1] if request.project else None
    if (
        project == project_ids.UNKNOWN
        and (project := project_ids.project_id(db, request.project)) == project_ids.UNKNOWN
    ):
        raise NotFoundError(f"The store has no project {request.project!r}. `harkback status --json` lists them.")
    if request.session:
        if not (sessions := purge_rows.session_family(db, request.session, project)):
            raise NotFoundError(f"The store has no session {request.session[:80]!r}.")
        held = [uid for row in sessions for uid in kinship.in_session[row]]
        return _Target(kinship.descendants(held), sessions=sessions)
    project = project or project_ids.UNKNOWN
    uids = kinship.descendants(kinship.in_project[project])
    return _Target(uids, sessions=purge_rows.sessions_in(db, project), project=project)


def _record_target(engine: Engine, kinship: DerivationGraph, uid: str) -> _Target:
    if uid not in kinship.kinds:
        raise NotFoundError(f"No record has the id {uid[:40]!r}.")
    db = engine.db
    named = purge_targets.remains(db, versions := kinship.versions(uid)).versions
    quoting = purge_targets.quoting(db, named)
    copied = {other.id for other in quoting if any(_is_copy(other, record) for record in named)}
    # The turns behind a memory go with it. Other memories from those turns tell of other things, and stay.
    sources: set[str] = set()
    for memory in {record.text: record for record in named if record.kind not in ("turn", *DERIVED_KINDS)}.values():
        sources.update(cited for record in named for cited in record.cites if kinship.kinds.get(cited) == "turn")
        near = mute_turns.nearby_turns(engine, memory, _MOST_ECHOES)
        sources.update(turn.id for turn in near if gives_away(turn.text, memory.text))
    sources.update(other for other in copied if kinship.kinds[other] == "turn")
    uids = kinship.descendants({*versions, *(copied - sources), *kinship.summaries(sources)}) | sources
    return _Target(uids, named, {other.id for other in quoting})


def _is_copy(other: Record, record: Record) -> bool:
    """Given that the other holds the record's words, is it there because of the record?"""
    if record.kind == "turn":
        return other.kind == "turn" and other.session == record.session
    if record.project not in (None, other.project):
        return False
    return other.kind in ("turn", *DERIVED_KINDS) or purge_targets.wording(other) == purge_targets.wording(record)


def _destroy(engine: Engine, kinship: DerivationGraph, target: _Target) -> None:
    db = engine.db
    gone = purge_targets.remains(db, target.uids)
    project = project_ids.project_name(db, target.project) if target.project else None
    # A scene or a persona may well be assembled again, from the memories that stay.
    stated = [record for record in gone.versions if record.kind not in SUMMARY_KINDS]
    placed = tombstones.in_project(db, stated)
    erase(db, kinship, target.uids, gone)
    purge_rows.drop_places(db, list(target.sessions), [target.project] if target.project else [])
    purge_rows.drop_reasons(
        db, filter(purge_targets.is_distinctive, {purge_targets.wording(record) for record in target.named})
    )
    # Another project may have a session of the same name, which must still be captured.
    closed = [name for name in set(target.sessions.values()) if not any(project_ids.session_projects(db, name))]
    keys = {tombstones.of_id(uid) for uid in target.uids} | set(map(tombstones.of_session, closed))
    keys.update(key for _, key in placed)
    keys.update(tombstones.of_text(record) for record in target.named)
    keys.update(filter(None, map(tombstones.of_line, stated)))
    purge_rows.add_tombstones(db, map(db.digest, keys), [db.meta("salt")])
    db.set_meta(_UNSCRUBBED, 1)
    sessions = {*target.sessions.values(), *(turn.session for turn in gone.versions if turn.role and turn.session)}
    told = _LeakCheck(target.uids, target.named or gone.versions)
    purge_rows.drop_activity(engine.activity, target.uids, sessions, project, told.touches, told.quotes)
    for case in cases.listed(db):
        if (project and case.project == project) or told.quotes(json.dumps(astuple(case))):
            cases.remove(db, case.name)


class _LeakCheck:
    """Tells whether a piece of the activity log's JSON gives away what is purged."""

    def __init__(self, uids: Collection[str], records: Sequence[Record]) -> None:
        self._uids = frozenset(uids)
        texts = {purge_targets.wording(record) for record in records[:_MOST_COMPARED]}
        self._texts = [text for text in texts if purge_targets.is_distinctive(text)]
        self._words = [words for text in texts if (words := frozenset(content_words(text)))]

    def quotes(self, stored: str) -> bool:
        return any(text in value for value in purge_targets.strings(json.loads(stored)) for text in self._texts)

    def touches(self, stored: str) -> bool:
        if not self._uids.isdisjoint(_ID.findall(stored)):
            return True
        for value in purge_targets.strings(json.loads(stored)):
            said = set(content_words(value)) if " " in value or not value.isascii() else set()
            if any(2 * len(said & words) >= min(len(said), len(words)) for words in self._words if said & words):
                return True
        return self.quotes(stored)
