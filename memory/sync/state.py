"""How sharing stands, as far as the store knows without asking the server."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from harkback.core import clock
from harkback.core.errors import SettingsError
from harkback.indexing.storage import project_ids
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.queries import sync as sync_rows
from harkback.memory.engine import Engine
from harkback.memory.sync import membership, outgoing
from harkback.memory.sync.membership import Membership

_KEY = "sync"
_NOTED_EVERY = timedelta(minutes=1)


@dataclass(frozen=True, slots=True)
class SyncReport:
    sent: int
    received: int
    pending: int
    """How many of those received wait for approval."""
    refused: int
    """Those that the guard refused, or that are not valid."""
    purged: int
    run: int | None
    """What `rollback` takes to undo it in this store."""


@dataclass(frozen=True, slots=True)
class Share:
    remote: str | None
    """None for the user-wide memories."""
    project: str | None
    unsent: int


@dataclass(frozen=True, slots=True)
class SyncStatus:
    server: str | None = None
    """None if the store has joined none."""
    role: str | None = None
    shares: list[Share] = field(default_factory=list)
    trusted: list[str] = field(default_factory=list)
    last: datetime | None = None
    """When an exchange last went through, to the minute."""
    trouble: str | None = None
    """Why the latest one did not."""


def status(engine: Engine) -> SyncStatus:
    db = engine.db
    try:
        joined = membership.load(engine.home)
    except SettingsError as error:
        return SyncStatus(trouble=str(error))
    if joined is None:
        return SyncStatus()
    spaces, shares = sync_rows.spaces(db), []
    for uuid, remote in joined.shares.items():
        space = spaces.get(uuid)
        project = project_ids.project_name(db, space.project) if space else None
        shares.append(Share(remote, project, outgoing.unsent(db, space) if space else 0))
    last, trouble = engine.activity.get("", _KEY) or (None, None)
    return SyncStatus(joined.label, joined.role, shares, joined.trusted, last and clock.from_ticks(last), trouble)


def summary(engine: Engine) -> str | None:
    if (now := status(engine)).server is None:
        return now.trouble
    unsent = sum(share.unsent for share in now.shares)
    return f"{now.server}, {unsent:,} to send." + (f" It is failing. {now.trouble}" if now.trouble else "")


def note(engine: Engine, trouble: str | None) -> None:
    """Note how an exchange went. An idle one seldom writes."""
    last, before = engine.activity.get("", _KEY) or (None, None)
    is_stale = not trouble and (not last or clock.from_ticks(last) < clock.now() - _NOTED_EVERY)
    if trouble != before or is_stale:
        engine.activity.put("", _KEY, [last if trouble else clock.to_ticks(clock.now()), trouble])


def reset(engine: Engine) -> None:
    engine.activity.put("", _KEY, None)


def drop_unshared(db: Database, joined: Membership | None) -> None:
    for uuid, space in sync_rows.spaces(db).items():
        if joined is None or uuid not in joined.shares:
            with db.transaction():
                sync_rows.close_space(db, space.id)
