"""The verbs by which a store shares memories with other machines and people."""

from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING

from harkback.core.errors import InputError
from harkback.core.requests.sync import AddShare, Grant, Join, OnRole, OnShare
from harkback.learning.skills import publish
from harkback.memory.sync import sharing, state
from harkback.memory.sync.sharing import Sharing
from harkback.memory.sync.state import SyncReport, SyncStatus
from harkback.validation import Project, StoreBase, public, request

if TYPE_CHECKING:
    from harkback.memory.sync.exchange import Exchanger


class Sync(StoreBase):
    @cached_property
    def exchanger(self) -> "Exchanger":
        """It is no part of the public contract."""
        from harkback.memory.sync.exchange import Exchanger

        exchanger = Exchanger(self.engine, after_purge=lambda: publish.publish(self.engine, purged=True))
        self.engine.on_close.append(exchanger.close)
        return exchanger

    # It is no operation, so that no request can point the service, and its passwords, at another server.
    def sync_join(self, url: str) -> SyncStatus:
        """Remember a PostgreSQL server, and set up its schema if that is missing. Nothing is shared yet."""
        sharing.join(self.engine, request(Join, locals()).url)
        return self.sync_status()

    @public()
    def sync(self) -> SyncReport:
        """Exchange changes with the server now. Vectors follow later."""
        try:
            return self.exchanger.exchange()
        finally:
            self.engine.embedder.resume()

    @public()
    def sync_status(self) -> SyncStatus:
        """What is shared, what waits to be sent, and why the last exchange failed. The server is not asked."""
        return state.status(self.engine)

    @public(AddShare)
    def sync_add(self, project: Project = None, *, user_wide: bool = False, dry_run: bool = False) -> Sharing:
        """Share a project, or the user-wide memories, from the next exchange on."""
        asked = request(AddShare, locals())
        return sharing.add(self.engine, _one(asked), dry_run=asked.dry_run)

    @public(OnShare)
    def sync_remove(self, project: Project = None, *, user_wide: bool = False) -> None:
        """Stop sharing. The store and the server each keep what they have."""
        sharing.remove(self.engine, _one(request(OnShare, locals())))

    @public()
    def sync_leave(self) -> None:
        """Stop sharing anything, and forget the server."""
        sharing.leave(self.engine)

    @public(Grant)
    def sync_grant(self, role: str, *, project: str | PathLike[str]) -> Sharing:
        """Let a role read and change a project that you shared first."""
        asked = request(Grant, locals())
        return sharing.set_member(self.engine, asked.project, asked.role, is_member=True)

    @public(Grant)
    def sync_revoke(self, role: str, *, project: str | PathLike[str]) -> Sharing:
        """Take a grant back. The role's machines keep what they already have."""
        asked = request(Grant, locals())
        return sharing.set_member(self.engine, asked.project, asked.role, is_member=False)

    @public(OnRole)
    def sync_trust(self, role: str) -> None:
        """From now on, let this person's instructions and skills in without approval."""
        sharing.set_trust(self.engine, request(OnRole, locals()).role, is_trusted=True)

    @public(OnRole)
    def sync_untrust(self, role: str) -> None:
        """Make this person's instructions and skills wait for approval again."""
        sharing.set_trust(self.engine, request(OnRole, locals()).role, is_trusted=False)


def _one(asked: OnShare) -> str | None:
    if bool(asked.project) == asked.user_wide:
        raise InputError("Name either a project or the user-wide memories.")
    return asked.project
