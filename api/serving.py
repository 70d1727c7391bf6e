"""What the service needs of a store beside its operations. It is no part of the public contract."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from harkback.core import clock
from harkback.core.errors import NotFoundError, RefusedError
from harkback.core.records import Block, Record
from harkback.core.requests.read import RecallRequest
from harkback.indexing.storage import changelog, project_ids
from harkback.learning.llm import host_relay
from harkback.learning.schedule import Schedule
from harkback.memory import branches, projects
from harkback.memory.admin import connected_hosts
from harkback.memory.admin.import_records import UNKNOWN_PROJECT
from harkback.memory.engine import Engine
from harkback.memory.formats.items import Conversation
from harkback.memory.read import given, recall, visibility
from harkback.memory.review import approval
from harkback.memory.sync import membership
from harkback.memory.write import capture, transaction

if TYPE_CHECKING:
    from harkback.memory.sync.exchange import Exchanger


class Serving:
    def __init__(self, engine: Engine, exchanger: Callable[[], "Exchanger"]) -> None:
        self._engine, self._exchanger = engine, exchanger
        self._has_synced = False
        self.connected = partial(connected_hosts.connected, engine)
        self.note_host = partial(connected_hosts.note, engine)
        self.project_name = partial(projects.name_of, engine.db)
        self.is_captured = partial(capture.is_captured, engine)
        self.fit_to_show = partial(visibility.fit_to_show, engine)
        self.take_back = partial(given.take_back, engine)
        self.relay = host_relay.of(engine)

    # Hosts and their sessions

    def project_of(self, session: str | None, cwd: str | None, parent: str | None = None) -> str:
        """A session keeps its first project, wherever its shell goes. A subagent has its parent's."""
        engine = self._engine
        if session and (kept := engine.activity.get(session, "project")):
            return str(kept)
        known = [
            project for name in (session, parent) if name for project in project_ids.session_projects(engine.db, name)
        ]
        inherited = parent and engine.activity.get(parent, "project")
        project = next(filter(None, [*known, inherited, _as_project(cwd)]), None)
        if session and project:
            engine.activity.put(session, "project", project)
        return project or UNKNOWN_PROJECT

    def capture(self, piece: Conversation, project: str) -> list[Record]:
        """Capture turns of a running session. They get their vectors later."""
        piece = replace(piece, project=project, branch=piece.branch or branches.checked_out(project))
        with transaction.running(self._engine, "capture", piece.host, bulk=True):
            return capture.capture(self._engine, piece)

    def cursor(self, session: str, log: str) -> Any:
        """How far a session's log has been read."""
        return self._engine.activity.get(session, f"log {log}")

    def save_cursor(self, session: str, log: str, cursor: dict[str, Any]) -> None:
        self._engine.activity.put(session, f"log {log}", cursor)

    # What an agent is shown

    def reachable(self, uid: str, project: str | None, session: str | None) -> Record:
        """A record that is in force where an agent is. Another project's is as unknown as one that never was."""
        record = self._engine.get(uid)
        if not visibility.is_within(self._engine, record, project, session):
            raise NotFoundError(f"No record has the id {record.id!r}.")
        if state := visibility.out_of_force(self._engine, record):
            raise RefusedError(f"{record.id} is {state}.")
        return record

    def last_session(self, query: str, project: str | None, session: str | None) -> Block | None:
        """Where the last session stopped, if that is what the query asks."""
        engine = self._engine
        wanted = visibility.injection_filter(engine, project, session)
        _, vector = engine.ranker.encoder.read(query, clock.now(), wanted, engine.settings())
        return recall.resumed(engine, RecallRequest(prompt=query, project=project), wanted, vector)

    def newly_waiting(self, session: str, project: str) -> int:
        """How many writes wait for approval, or 0 if this session has asked since the latest came."""
        engine = self._engine
        waiting = [record.id for record in approval.pending(engine, project=project, limit=1000, offset=0)]
        if not engine.settings().enabled or set(waiting) <= set(engine.activity.get(session, "announced") or ()):
            return 0
        engine.activity.put(session, "announced", waiting)
        return len(waiting)

    # Work between requests

    def schedule(self, stopping: Callable[[], bool]) -> Schedule:
        return Schedule(self._engine, stopping=stopping)

    def sync(self, stopping: Callable[[], bool]) -> bool:
        """Exchange changes if anything is shared and memory is switched on. Did the store change?"""
        joined = membership.load(self._engine.home)
        if not (joined and joined.shares and self._engine.settings().enabled):
            self.cut_sync()
            return False
        self._has_synced = True
        return self._exchanger().exchange(stopping).run is not None

    def cut_sync(self) -> None:
        """Let go of the server, even in the middle of a wait for it."""
        if self._has_synced:
            self._exchanger().cut()

    def embed(self, passages: int) -> bool:
        """Give some passages their vectors, by the encoder that the settings now name. Did any wait?"""
        self._engine.settings()
        return bool(self._engine.embedder.step(passages))

    def tidy(self) -> changelog.Position:
        """Bring the indexes up to date, and say where the change log ends."""
        self._engine.index.tidy()
        return changelog.head(self._engine.db)

    def load_encoder(self) -> bool:
        """Is there one?"""
        return bool(self._engine.embedder.encoder())

    def load_reader(self) -> bool:
        return bool(self._engine.exchange_reader())

    def never_wait_for_reranker(self) -> None:
        self._engine.deep.wait_for_download = False


def _as_project(cwd: str | None) -> str | None:
    # A relative path would be taken as relative to the service, and desktop apps start their servers at the root.
    if not cwd or cwd in (".", "..") or cwd == os.path.dirname(cwd):  # noqa: PTH120
        return None
    return cwd if os.path.isabs(cwd) or not ("/" in cwd or os.sep in cwd) else None  # noqa: PTH117
