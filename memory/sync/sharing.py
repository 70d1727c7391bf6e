"""Joining a server, and changing what is shared there and with whom."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from filelock import FileLock

from harkback.core.errors import HarkbackError, InputError, NotFoundError, RefusedError
from harkback.core.records import MEMORY_KINDS, Record
from harkback.indexing.storage import reads
from harkback.indexing.storage.queries import sync as sync_rows
from harkback.memory import projects
from harkback.memory.admin.health import Check
from harkback.memory.engine import Engine
from harkback.memory.sync import membership, outgoing, state
from harkback.memory.sync.membership import Membership

if TYPE_CHECKING:
    from harkback.memory.sync.server import Server


@dataclass(frozen=True, slots=True)
class Sharing:
    remote: str | None
    """None for the user-wide memories."""
    readers: list[str]
    """The roles that see it, its owner first."""
    leaving: list[Record] = field(default_factory=list)
    """The memories that the server does not have from this store yet."""


def join(engine: Engine, url: str) -> None:
    from harkback.memory.sync.connection import without_secrets

    with _locked(engine), _connected(without_secrets(url)) as server:
        old, role = membership.load(engine.home), server.role()
        if old and old.shares and old.role != role:
            raise RefusedError(f"This store shares as {old.role}. Run `harkback sync leave` first.")
        server.set_up()
        # The same server may have a new address.
        if old and old.shares and not server.heads(old.shares) and old.label != server.label:
            raise RefusedError(f"This store shares through {old.label}. Run `harkback sync leave` first.")
        joined = Membership(server=without_secrets(url, user=server.user), label=server.label, role=role)
        if old and (old.shares or old.label == server.label):
            joined.shares, joined.trusted = old.shares, old.trusted
        _save(engine, joined)


def leave(engine: Engine) -> None:
    with _locked(engine):
        membership.require(engine.home)
        (engine.home / membership.FILE_NAME).unlink()
        state.drop_unshared(engine.db, None)
        state.reset(engine)


def add(engine: Engine, project: str | None, *, dry_run: bool) -> Sharing:
    """Adding it again fetches all once more, and so brings in what was refused or rolled back."""
    db = engine.db
    with _locked(engine), _connected((joined := membership.require(engine.home)).server) as server:
        remote = _remote(engine, project)
        shared = server.find(remote) if dry_run else server.add(remote)
        if not dry_run:
            projects.register(db, project)
        name, row = projects.find(db, project)
        active = reads.browse(db, kinds=MEMORY_KINDS, statuses=["active"], projects=[row])
        space = sync_rows.spaces(db).get(shared.id) if shared else None
        sent = sync_rows.links(db, space.id, [record.id for record in active]) if space else {}
        leaving = [record for record in active if outgoing.leaves(record, name) and record.id not in sent]
        if shared and not dry_run:
            joined.shares = {uuid: other for uuid, other in joined.shares.items() if other != remote}
            joined.shares[shared.id] = remote
            _save(engine, joined)
            with db.transaction():
                sync_rows.set_position(db, sync_rows.open_space(db, shared.id, row).id, 0)
    return Sharing(remote, [shared.owner, *shared.members] if shared else [joined.role], leaving)


def remove(engine: Engine, project: str | None) -> None:
    with _locked(engine):
        joined = membership.require(engine.home)
        del joined.shares[_space_of(engine, joined, project)]
        _save(engine, joined)


def set_member(engine: Engine, project: str, role: str, *, is_member: bool) -> Sharing:
    joined = membership.require(engine.home)
    remote = joined.shares[space := _space_of(engine, joined, project)]
    with _connected(joined.server) as server:
        server.set_member(space, role, is_member=is_member)
        if (shared := server.find(remote)) is None:
            raise RefusedError(f"The server does not show {remote} to {joined.role}.")
    if not is_member and role == shared.owner:
        raise RefusedError(f"{role} shared {remote} first, and owns it. `harkback sync remove` stops sharing it.")
    return Sharing(remote, list(dict.fromkeys([shared.owner, *shared.members])))


def set_trust(engine: Engine, role: str, *, is_trusted: bool) -> None:
    with _locked(engine):
        joined = membership.require(engine.home)
        if is_trusted:
            with _connected(joined.server) as server:
                server.role_id(role)
        elif role not in joined.trusted:
            raise NotFoundError(f"{role[:80]!r} is not trusted. `harkback sync status` lists who is.")
        joined.trusted = sorted({*joined.trusted, role} if is_trusted else set(joined.trusted) - {role})
        membership.save(engine.home, joined)


def checks(engine: Engine) -> list[Check]:
    """It asks the server, as the last exchange may be long ago."""
    now = state.status(engine)
    if now.server is None:
        return [Check("sync", False, now.trouble)] if now.trouble else []
    joined = membership.require(engine.home)
    try:
        with _connected(joined.server) as server:
            server.heads(joined.shares)
        trouble = now.trouble and f"The last exchange failed. {now.trouble} `harkback sync` tries again."
    except HarkbackError as error:
        trouble = str(error)
    unsent = sum(share.unsent for share in now.shares)
    return [Check("sync", not trouble, f"{trouble or f'{joined.label} answers.'} Changes to send: {unsent:,}.")]


def _remote(engine: Engine, project: str | None) -> str | None:
    if project is None:
        return None
    if not (remote := projects.remote_of(engine.db, project)):
        raise InputError(f"{project} has no git remote, by which other machines would know it. Add one with git.")
    return remote


def _space_of(engine: Engine, joined: Membership, project: str | None) -> str:
    row, spaces = projects.find(engine.db, project)[1], sync_rows.spaces(engine.db)
    remote = project and (projects.remote_of(engine.db, project) or project)
    for uuid, shared in joined.shares.items():
        if shared == remote or (uuid in spaces and spaces[uuid].project == row):
            return uuid
    raise NotFoundError(
        f"This store does not share {membership.title(remote)}. `harkback sync status` lists what it does."
    )


def _save(engine: Engine, joined: Membership) -> None:
    membership.save(engine.home, joined)
    state.drop_unshared(engine.db, joined)
    state.reset(engine)


@contextmanager
def _locked(engine: Engine) -> Iterator[None]:
    if engine.db.in_transaction or engine.db.is_scratch_copy:
        raise InputError("What is shared cannot be changed in a batch, or from a read-only store.")
    with FileLock(engine.home / membership.LOCK_NAME, mode=0o600):
        yield


def _connected(conninfo: str) -> "closing[Server]":
    # The driver is loaded only by a store that syncs.
    from harkback.memory.sync.server import Server

    return closing(Server(conninfo))
