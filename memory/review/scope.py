"""Moves a memory between a session, its project and the user."""

import re
from dataclasses import replace

from harkback.core.errors import InputError, RefusedError
from harkback.core.records import Author, Proposal, Record, Scope
from harkback.core.requests.change import Demotion, Promotion
from harkback.indexing.storage import project_ids, reads
from harkback.memory import projects
from harkback.memory.engine import Engine
from harkback.memory.write import approval_policy, proposals
from harkback.memory.write.similar import neighbours
from harkback.memory.write.transaction import Writer, writing

_WIDTH: dict[Scope, int] = {"session": 0, "project": 1, "user": 2}
_LOCAL_PATH = re.compile(
    r"(?<![A-Za-z0-9_.:/~-])(?:/(?:home|Users|root|mnt|media|Volumes|tmp|private|var/(?:tmp|folders)|workspaces?)/"
    r"|~/\.(?:dsh|claude|codex)/|[A-Za-z]:[\\/](?!/)|\\\\[\w.$-]+\\)|file://"
)
_SESSION_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|session[-_](?=[a-z-]*\d)[\w-]{4,}", re.I | re.A)


def promote(engine: Engine, request: Promotion) -> Record:
    """Widen a memory's scope, by one step unless told. An agent's request may come back as a pending proposal."""
    record, author, reason = _movable(engine, request.id), request.author, request.reason
    to = request.to or next_scope(record)
    if _WIDTH[to] <= _WIDTH[record.scope] or (to == "project" and not record.project):
        raise InputError(f"{record.id} has {record.scope} scope, and cannot be promoted to {to} scope.")
    moved = _widened(record, to)
    same, rivals = neighbours(engine, moved)
    if (fault := objection(record, to, same)) and not (request.force and author == "user"):
        raise RefusedError(f"{record.id} was not promoted: {fault}. Correct it first; the user can also force it.")
    with writing(engine, "promote", request.source) as writer:
        record = _movable(engine, request.id)
        if author == "agent":
            approval_policy.check_enabled(settings := engine.settings())
            if waiting := approval_policy.reason_to_wait(moved, settings, anchored=False, touches=[record, *rivals]):
                action: Proposal = "promote to user" if to == "user" else "promote to project"
                return proposals.propose(engine, writer, record, action, waiting, reason)
        record = widen(engine, writer, record, to, author, reason)
        if flagged := tuple(rival.id for rival in rivals):
            record = writer.change(record, "flag", author, conflicts=flagged)
        return record


def demote(engine: Engine, request: Demotion) -> Record:
    """Narrow a memory to a project or a session. The default is where it came from."""
    named, session = projects.register(engine.db, request.project), request.session
    with writing(engine, "demote", request.source) as writer:
        record = _movable(engine, request.id)
        if record.scope == "session":
            raise InputError(f"{record.id} already has session scope, the narrowest.")
        home = record.project or named or record.promoted_from
        to: Scope = "session" if session or record.scope == "project" else "project"
        if not (session or record.session if to == "session" else home):
            raise InputError(f"Name the {to} that {record.id} should be kept to.")
        _check_ref(engine, record, home)
        fields = {"scope": to, "project": home, "session": session or record.session, "promoted_from": None}
        return writer.change(record, "demote", "user", request.reason, **fields)


def next_scope(record: Record) -> Scope:
    return "project" if record.scope == "session" and record.project else "user"


def widen(engine: Engine, writer: Writer, record: Record, to: Scope, by: Author, reason: str | None) -> Record:
    if _WIDTH[to] <= _WIDTH[record.scope]:
        return record
    moved = _widened(record, to)
    _check_ref(engine, record, moved.project)
    return writer.change(
        record, "promote", by, reason, scope=to, project=moved.project, promoted_from=moved.promoted_from
    )


def objection(record: Record, to: Scope, same: list[Record]) -> str | None:
    """Why a memory does not belong in the wider scope, where the memories in `same` say what it says."""
    text = record.text
    if _SESSION_ID.search(text) or (record.session and len(record.session) >= 8 and record.session in text):
        return "it names a session"
    in_project = record.project and re.search(r"[/\\]", record.project) and record.project in text
    if to == "user" and (_LOCAL_PATH.search(text) or in_project):
        return "it names a local path"
    twin = next((twin for twin in same if _WIDTH[twin.scope] >= _WIDTH[to]), None)
    return f"{twin.id} already says the same there" if twin else None


def _movable(engine: Engine, uid: str) -> Record:
    record = engine.get(uid)
    if record.kind == "turn" or record.status != "active":
        what = "a captured turn" if record.kind == "turn" else record.status
        raise InputError(f"{record.id} is {what}. Only an active memory can change its scope.")
    return record


def _widened(record: Record, to: Scope) -> Record:
    if to == "project" or not record.project:
        return replace(record, scope=to)
    return replace(record, scope=to, project=None, promoted_from=record.project)


def _check_ref(engine: Engine, record: Record, project: str | None) -> None:
    if record.ref and project != record.project:
        for other in reads.memories_by_ref(engine.db, project_ids.project_id(engine.db, project), [record.ref]):
            raise RefusedError(f"{record.id} was not moved: {other.id} has the same ref there.")
