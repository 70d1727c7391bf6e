"""One exchange with the server: fetch what is new, then send what has changed, for each space.

Each project has a counter on the server. A store that sends locks it, numbers its changes, and makes each against the
revision that it last saw. If a revision has moved, the store fetches, merges and tries again. Before it sends, it notes
the server's transaction id, so after a crash it can ask whether the batch arrived.

- If two stores corrected or rewrote one memory, or gave one `ref` to different texts, both stay as a conflict.
  Resolving it in one store resolves it in all.
- If one store forgot a memory that another rewrote, the new words stay.
- Changes to other fields are merged. If both stores changed one field, lists are joined, and otherwise the first change
  to reach the server stands.
- Purged memories go, in all versions, from the server and from each store at its next sync. A store that was offline
  cannot bring them back. A store that has left or lost its grant is not reached.
- Rolling back a sync undoes it in this store only. `sync add` then fetches again what it had added, and what the guard
  refused. If you roll back a write of your own, the other stores follow.
- After you restore a backup, the next sync catches up with the server and undoes nothing there.
"""

import random
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from filelock import FileLock

from harkback.core import clock
from harkback.core.errors import InputError, SyncError
from harkback.indexing.storage import checkouts, project_ids
from harkback.indexing.storage.project_ids import UNKNOWN
from harkback.indexing.storage.queries import sync as sync_rows
from harkback.indexing.storage.queries.sync import Space
from harkback.memory.engine import Engine
from harkback.memory.sync import membership, outgoing, receive, send, state
from harkback.memory.sync.connection import OvertakenError
from harkback.memory.sync.membership import Membership
from harkback.memory.sync.server import Server
from harkback.memory.sync.state import SyncReport
from harkback.memory.write import mute_turns, shared_fields
from harkback.memory.write.transaction import running

_ATTEMPTS = 8


@dataclass(slots=True)
class _Progress:
    stopping: Callable[[], bool]
    sent: int = 0
    received: receive.Received = field(default_factory=receive.Received)


class Exchanger:
    """Keeps its connection between exchanges, so that one with nothing to do costs one query."""

    def __init__(self, engine: Engine, *, after_purge: Callable[[], object]) -> None:
        self._engine, self._after_purge = engine, after_purge
        self._server: Server | None = None
        self._conninfo = ""

    def exchange(self, stopping: Callable[[], bool] = lambda: False) -> SyncReport:
        """Whatever fails is noted for `status`, and what was not sent stays queued."""
        engine = self._engine
        if engine.db.in_transaction or engine.db.is_scratch_copy:
            raise InputError("A sync cannot be part of a batch, or be done from a read-only store.")
        with FileLock(engine.home / membership.LOCK_NAME, mode=0o600):
            joined, progress, started = membership.require(engine.home), _Progress(stopping), clock.now()
            engine.db.follow_file()
            with running(engine, shared_fields.RUN, joined.label, bulk=True) as run:
                try:
                    self._exchange(joined, progress)
                except (SyncError, InputError) as error:
                    state.note(engine, str(error))
                    raise
                finally:
                    if run.id:
                        engine.index.tidy()
                    if progress.received.purged:
                        self._after_purge()
            counts = progress.received
            if counts.retired:
                mute_turns.sweep(engine, started, joined.label)
            state.note(engine, None)
        return SyncReport(progress.sent, counts.records, counts.pending, counts.refused, counts.purged, run.id)

    def cut(self) -> None:
        """End an exchange that waits for the server. Any thread may call it."""
        if server := self._server:
            server.cut()

    def close(self) -> None:
        server, self._server = self._server, None
        if server:
            server.close()

    def _heads(self, joined: Membership) -> tuple[Server, dict[str, int]]:
        if self._server and self._server.is_open and self._conninfo == joined.server:
            # The server may have been restarted since.
            with suppress(SyncError):
                return self._server, self._server.heads(joined.shares)
        self.close()
        self._server, self._conninfo = Server(joined.server), joined.server
        return self._server, self._server.heads(joined.shares)

    def _exchange(self, joined: Membership, progress: _Progress) -> None:
        state.drop_unshared(self._engine.db, joined)
        server, heads = self._heads(joined)
        troubles = []
        for uuid, remote in joined.shares.items():
            try:
                if uuid not in heads:
                    raise SyncError(
                        f"The server does not show {membership.title(remote)} to {joined.role}. Ask its owner "
                        "for a grant, or run `harkback sync add` or `remove`."
                    )
                self._exchange_space(joined, server, uuid, heads[uuid], progress)
            except SyncError as error:
                troubles.append(str(error))
        if troubles:
            raise SyncError(" ".join(dict.fromkeys(troubles)))

    def _exchange_space(self, joined: Membership, server: Server, uuid: str, head: int, progress: _Progress) -> None:
        db = self._engine.db
        for attempt in range(_ATTEMPTS):
            try:
                space = self._space(joined, uuid)
                if space.position > head:
                    # The server has gone back to a dump, so what is known of it no longer holds.
                    with db.transaction():
                        sync_rows.close_space(db, space.id)
                send.settle(db, server, self._space(joined, uuid))
                self._fetch(joined, server, uuid, head, progress)
                while not progress.stopping():
                    if (sent := send.send(db, server, self._space(joined, uuid))) is None:
                        break
                    progress.sent += sent
                return
            except OvertakenError:
                time.sleep(0.02 * attempt * random.random())
                head = server.heads([uuid]).get(uuid, head)
        raise SyncError("Other stores keep changing the same memories. The next sync tries again.")

    def _fetch(self, joined: Membership, server: Server, uuid: str, head: int, progress: _Progress) -> None:
        engine = self._engine
        while (space := self._space(joined, uuid)).position < head:
            if progress.stopping():
                return
            if not (rows := server.changes(uuid, space.position, outgoing.BATCH)):
                break
            receive.receive(engine, joined, space, rows, progress.received)
        if space.restored:
            sync_rows.set_restored(engine.db, False, space.id)
        receive.release(engine, joined, space)

    def _space(self, joined: Membership, uuid: str) -> Space:
        """Read anew before each step, as a purge or a restore may have changed it."""
        db, remote = self._engine.db, joined.shares[uuid]
        space = sync_rows.spaces(db).get(uuid)
        if space and space.project == (checkouts.project_with(db, remote) if remote else 0):
            return space
        with db.transaction():
            project = checkouts.project_with(db, remote) if remote else 0
            if remote and project == UNKNOWN:
                if space and (name := project_ids.project_name(db, space.project)):
                    raise SyncError(f"{name} no longer has the remote {remote}. Run `harkback sync remove` there.")
                checkouts.set_remote(db, project := project_ids.project_id(db, remote, create=True), remote)
            return sync_rows.open_space(db, uuid, project)
