"""Where a record came from: the steps that made it what it is, and the memories and sessions behind it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from harkback.core.records import Author, Record
from harkback.indexing.storage import project_ids, reads
from harkback.indexing.storage.history import Change, is_undone
from harkback.indexing.storage.queries import stats
from harkback.memory.engine import Engine
from harkback.memory.review import conflicts, history
from harkback.memory.write import skill_files, versions

_MOST_STEPS = 50
_MOST_NODES = 40
_SHOWN_FIELDS = ("status", "kind", "scope", "pinned", "tags", "applies_to", "importance", "confidence")


@dataclass(frozen=True, slots=True)
class Step:
    """What one run did to a record's versions."""

    run: int
    change: int | None
    """Its only change, if that can be undone apart from the rest of the run."""
    others: int
    """How many changes the run made to other records."""
    at: datetime
    action: str
    author: Author
    source: str
    reason: str | None
    before: str | None
    after: str | None
    """The whole text. Both are None if it stayed the same."""
    fields: dict[str, tuple[object, object]]
    undone: bool


@dataclass(frozen=True, slots=True)
class Timeline:
    latest: str
    """The id of the version that stands."""
    steps: list[Step]
    """Newest first."""


@dataclass(frozen=True, slots=True)
class Conversation:
    session: str
    turn: Record
    """Where to start reading."""
    cited: bool
    """If not, the turn is only the last one before a write."""
    behind: list[str]
    """The ids of the records that came from it."""


@dataclass(frozen=True, slots=True)
class Links:
    memories: list[Record]
    """Those that the record cites."""
    conversations: list[Conversation]
    used_by: list[Record]
    left_out: int
    """How many further memories and conversations there are."""
    replaced: list[Record]
    """Those whose place it took."""
    replaced_by: Record | None
    conflicts: list[Record]
    """The active memories that may contradict it."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """What bears on a write that waits."""

    replaces: Record | None
    contradicts: list[Record]
    links: Links


def timeline(engine: Engine, uid: str) -> Timeline:
    record = engine.get(uid)
    chain = versions.chain(engine, record.id)
    by_run: defaultdict[int, list[Change]] = defaultdict(list)
    for version in {record.id, *(each.id for each in chain[-_MOST_STEPS:])}:
        for change in history.changes(engine, record=version, limit=_MOST_STEPS):
            by_run[change.run].append(change)
    runs = [sorted(changes, key=lambda change: change.id) for changes in by_run.values()]
    runs.sort(key=lambda changes: -changes[-1].id)
    return Timeline(chain[-1].id, [_step(engine, changes) for changes in runs[:_MOST_STEPS]])


def links(engine: Engine, uid: str) -> Links:
    db, record = engine.db, engine.get(uid)
    cited = [each for each in reads.by_ids(db, record.cites) if each.kind != "turn"]
    memories = cited[:_MOST_NODES]
    found: dict[tuple[str | None, str], Conversation] = {}
    for each in (record, *memories):
        turns, exact = _sources(engine, each)
        for turn in turns:
            session = turn.session or ""
            behind = found.setdefault((turn.project, session), Conversation(session, turn, exact, [])).behind
            if each.id not in behind:
                behind.append(each.id)
    used_by = [each for each in reads.citing(db, [record.id]) if each.status == "active"]
    conversations = list(found.values())[:_MOST_NODES]
    left_out = len(cited) - len(memories) + len(found) - len(conversations)
    rivals = reads.by_ids(db, conflicts.rivals(engine, record))
    return Links(memories, conversations, used_by[:_MOST_NODES], left_out, *_succession(engine, record), rivals)


def evidence(engine: Engine, uid: str) -> Evidence:
    record = engine.get(uid)
    old = reads.by_id(engine.db, record.supersedes) if record.supersedes else None
    rivals = reads.by_ids(engine.db, record.conflicts)
    return Evidence(old and versions.latest(engine, old), rivals, links(engine, record.id))


def _succession(engine: Engine, record: Record) -> tuple[list[Record], Record | None]:
    """What it replaced, and what replaced it. Only the history knows of a memory that replaced several."""
    db = engine.db
    older = stats.superseded_for(db, versions.REPLACED_BY + record.id)
    if record.supersedes and record.supersedes not in older and versions.was_believed(record):
        older.append(record.supersedes)
    replaced = [each for each in reads.by_ids(db, older) if each.status == "superseded"]
    if record.status != "superseded":
        return replaced, None
    reasons = (each.reason for each in history.changes(engine, record=record.id) if each.action == "supersede")
    named = reads.by_id(db, (next(reasons, None) or "").removeprefix(versions.REPLACED_BY))
    successor = named or versions.latest(engine, record)
    return replaced, None if successor is record else successor


def _step(engine: Engine, changes: Sequence[Change]) -> Step:
    # A new version is two changes: one record takes the place, and another is retired or left behind as a copy.
    main = next((each for each in changes if each.after and each.after.status != "superseded"), changes[0])
    new = next(each.after for each in reversed(changes) if each.record == main.record)
    replaced = next((each.before for each in changes if each.action == "supersede" and each.before), None)
    old = replaced or main.before
    before, after = (skill_files.whole_text(record) if record else None for record in (old, new))
    fields = {name: (getattr(old, name), getattr(new, name)) for name in _SHOWN_FIELDS} if old and new else {}
    return Step(
        run=main.run,
        change=main.id if len(changes) == 1 else None,
        others=stats.run_size(engine.db, main.run) - len(changes),
        at=main.at,
        action=main.action,
        author=main.author,
        source=main.source,
        reason=main.reason,
        before=None if before == after else before,
        after=None if before == after else after,
        fields={name: pair for name, pair in fields.items() if pair[0] != pair[1]},
        undone=is_undone(engine.db, main.run, main.id),
    )


def _sources(engine: Engine, record: Record) -> tuple[list[Record], bool]:
    """The turns that it or an earlier version cites and True, else the last turn of its session before it."""
    db = engine.db
    if record.kind == "turn":
        return [record], True
    lineage = [record, *reversed(versions.chain(engine, record.id))] if record.supersedes else [record]
    for version in lineage:
        if turns := [each for each in reads.by_ids(db, version.cites) if each.kind == "turn"]:
            return turns, True
        if version.session:
            sessions = [project_ids.session_id(db, version.session, project_ids.project_id(db, version.project))]
            last = reads.browse(db, kinds=["turn"], statuses=["active"], sessions=sessions, until=version.at, limit=1)
            return last, False
    return [], False
