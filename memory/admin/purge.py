"""Takes a memory, a session or a project out of every file of the store. Nothing else destroys."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import call

from filelock import FileLock

from harkback.core import threads
from harkback.core.errors import InputError, NotFoundError, StoreError
from harkback.core.kinds import DERIVED_KINDS, SUMMARY_KINDS
from harkback.core.records import Record
from harkback.core.requests.change import PurgeRequest
from harkback.core.text.said_by_user import gives_away
from harkback.indexing.storage import backups as backup_files
from harkback.indexing.storage import history, project_ids
from harkback.indexing.storage import purge as purge_rows
from harkback.indexing.storage.errors import FAILURES
from harkback.indexing.storage.queries import cases
from harkback.indexing.storage.queries import sync as sync_rows
from harkback.memory import projects
from harkback.memory.admin import purge_erase, purge_targets
from harkback.memory.admin.purge_erase import LeakCheck
from harkback.memory.admin.purge_targets import DerivationGraph, PurgedRows
from harkback.memory.engine import Engine
from harkback.memory.write import mute_turns, tombstones

log = logging.getLogger(__name__)

LOCK_NAME = "maintenance.lock"

_UNSCRUBBED = "unscrubbed"
"""How many purges have yet to rewrite the files."""
_MOST_ECHOES = 1000
_MOST_TRACED = 200
_SHOWN_CHARS = 200


@dataclass(frozen=True, slots=True)
class Loss:
    id: str
    kind: str
    """The record's kind, or "line" for a line of a record that stays."""
    project: str | None
    text: str


@dataclass(slots=True)
class PurgeReport:
    memories: int
    turns: int
    ids: list[str]
    """All that goes: what was named, its other versions, the turns that state it, and what was derived from it."""
    quoted_in: list[str]
    """Records that stay although they hold the same words, such as another project's."""
    backups: list[str]
    """Backups outside the store's folder, or damaged, that still hold it. Restoring one does not bring it back."""
    elsewhere: list[str] = field(default_factory=list)
    """Published copies of skills that could not be removed."""
    shortened: list[str] = field(default_factory=list)
    """Personas, and scenes that the user has edited, which lose only the lines that quote it."""
    cases: list[str] = field(default_factory=list)
    """The frozen cases that go, as they quote it or are the project's."""
    preview: list[Loss] = field(default_factory=list, compare=False)
    """In a dry run, each thing that goes, but for the turns of a session or a project that was named."""
    shared: int = 0
    """How many of them also go from the sync server, and from every store that shares them."""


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
    with FileLock(db.home / LOCK_NAME, mode=0o600):
        with db.snapshot() if request.dry_run else db.transaction():
            kinship = DerivationGraph(db)
            target = _target(engine, kinship, request)
            gone = purge_targets.remains(db, target.uids)
            lines = purge_targets.quoted_lines_of(db, kinship, target.uids, gone)
            project = project_ids.project_name(db, target.project) if target.project else None
            told = LeakCheck(target.uids, target.named or gone.versions)
            frozen = purge_erase.quoting_cases(db, told, project)
            shared = sync_rows.count_shared(db, list(target.uids))
            if not request.dry_run:
                purge_erase.shorten(db, lines, target.uids)
                _destroy(engine, kinship, target, gone, told, project)
        uids = sorted(target.uids)
        if not request.dry_run:
            _scrub(engine, uids if request.id else None, project)
            engine.embedder.follow(list(lines))
    turns = sum(kinship.kinds[uid] == "turn" for uid in uids)
    backups = [
        str(path)
        for path in backup_files.known(engine.home)
        if not (request.dry_run and backup_files.is_own(engine.home, path)) and backup_files.may_hold(path, uids)
    ]
    staying = sorted(target.quoted_in - target.uids - lines.keys())
    report = PurgeReport(len(uids) - turns, turns, uids, staying, backups, shortened=sorted(lines), cases=frozen)
    report.shared = shared
    if request.dry_run:
        report.preview = _preview(target, kinship, gone, lines)
    return report


def purge_shared(engine: Engine, uids: Sequence[str]) -> int:
    """Purge what another store has purged, and rewrite the files once for all. Return how many records went."""
    db = engine.db
    if not (uids := [uid for uid in uids if history.row_of(db, uid)]):
        return 0
    with engine.index.reading():
        pass
    with FileLock(db.home / LOCK_NAME, mode=0o600):
        with db.transaction():
            kinship = DerivationGraph(db)
            known = [uid for uid in uids if uid in kinship.kinds]
            target = _Target(kinship.descendants(version for uid in known for version in kinship.versions(uid)))
            # Looking for copies reads the whole store for each record. So many come from a purged project or session.
            for uid in known if len(known) <= _MOST_TRACED else ():
                traced = _record_target(engine, kinship, uid)
                target.uids |= traced.uids
                target.named += traced.named
            gone = purge_targets.remains(db, target.uids)
            lines = purge_targets.quoted_lines_of(db, kinship, target.uids, gone)
            purge_erase.shorten(db, lines, target.uids)
            _destroy(engine, kinship, target, gone, LeakCheck(target.uids, target.named or gone.versions), None)
        _scrub(engine, sorted(target.uids), None)
        engine.embedder.follow(list(lines))
    return len(target.uids)


def finish(engine: Engine) -> None:
    """Complete a purge that was interrupted after its rows were deleted."""
    if engine.db.meta(_UNSCRUBBED) and not engine.db.in_transaction:
        with FileLock(engine.home / LOCK_NAME, mode=0o600):
            _scrub(engine, None, None)


def _scrub(engine: Engine, uids: list[str] | None, project: str | None) -> None:
    """Rewrite the files that deleted rows linger in. With `uids`, backups that have none of them are passed over."""
    db = engine.db
    if not (purges := db.meta(_UNSCRUBBED)):
        return
    tombstones.save_copy(db)
    backup_files.sweep_scratch(engine.home)
    threads.spread(call, [db.scrub, engine.index.rebuild, engine.activity.scrub])
    backup_files.sweep_partial(engine.home)
    for path in backup_files.known(engine.home):
        if backup_files.is_own(engine.home, path) and (uids is None or purges > 1 or backup_files.may_hold(path, uids)):
            try:
                backup_files.rewrite(engine.home, path, lambda copy: purge_erase.catch_up(copy, db, project) > 0)
            except (StoreError, *FAILURES) as error:
                log.warning("%s could not be rewritten, and may hold what was purged: %s", path, error)
    db.set_meta(_UNSCRUBBED, 0)


def _preview(target: _Target, kinship: DerivationGraph, gone: PurgedRows, lines: Mapping[str, set[str]]) -> list[Loss]:
    named = {uid for row in target.sessions for uid in kinship.in_session[row] if kinship.kinds[uid] == "turn"}
    records = {record.id: record for record in gone.versions if record.id not in named}
    losses = [Loss(uid, record.kind, record.project, record.text[:_SHOWN_CHARS]) for uid, record in records.items()]
    return losses + [Loss(uid, "line", None, line) for uid, struck in lines.items() for line in sorted(struck)]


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
    copies = [other for other in quoting if any(_is_copy(other, record) for record in named)]
    stated = [record for record in named if record.kind not in ("turn", *DERIVED_KINDS)]
    # The turns behind a memory go with it. Other memories from those turns tell of other things, and stay.
    cited = [cited for record in stated for cited in record.cites if cited not in record.echoes]
    turns = [other for other in (*purge_targets.remains(db, cited).versions, *copies) if other.kind == "turn"]
    telling = [
        turn
        for memory in {record.text: record for record in stated}.values()
        for turn in mute_turns.nearby_turns(engine, memory, _MOST_ECHOES)
        if gives_away(turn.text, memory.text)
    ]
    # The same words in any other conversation are no sign that one came from the other.
    talks, written_in = {(turn.project, turn.session) for turn in turns}, {record.session for record in stated}
    for turn in (*telling, *quoting):
        in_sight = any(record.project in (None, turn.project) for record in stated)
        if turn.role and in_sight and ((turn.project, turn.session) in talks or turn.session in written_in):
            turns.append(turn)
    sources = {turn.id for turn in turns}
    twins = {other.id for other in copies} - sources
    uids = kinship.descendants({*versions, *twins, *kinship.summaries(sources)}) | sources
    return _Target(uids, named, {other.id for other in (*quoting, *telling)})


def _is_copy(other: Record, record: Record) -> bool:
    """Given that the other holds the record's words, is it there because of the record?"""
    if record.kind == "turn":
        return other.kind == "turn" and (other.project, other.session) == (record.project, record.session)
    if other.project != record.project or other.kind in SUMMARY_KINDS:
        return False
    return other.kind == "turn" or purge_targets.wording(other) == purge_targets.wording(record)


def _destroy(
    engine: Engine, kinship: DerivationGraph, target: _Target, gone: PurgedRows, told: LeakCheck, project: str | None
) -> None:
    db = engine.db
    for name in purge_erase.quoting_cases(db, told, project):
        cases.remove(db, name)
    sync_rows.queue_shared(db, list(target.uids))
    # A scene or a persona may well be assembled again, from the memories that stay.
    stated = [record for record in gone.versions if record.kind not in SUMMARY_KINDS]
    placed = tombstones.in_project(db, stated)
    purge_erase.erase(db, kinship, target.uids, gone)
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
    db.set_meta(_UNSCRUBBED, (db.meta(_UNSCRUBBED) or 0) + 1)
    sessions = {*target.sessions.values(), *(turn.session for turn in gone.versions if turn.role and turn.session)}
    purge_rows.drop_activity(engine.activity, target.uids, sessions, project, told.touches, told.quotes)
