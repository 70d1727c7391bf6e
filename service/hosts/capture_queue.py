"""Captures for the hosts, on one thread and in order, so that no recall waits for a write."""

import glob
import logging
import os
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ValidationError

from harkback.core.errors import InputError
from harkback.core.hosts import HOSTS
from harkback.core.requests.types import HostName, Name, ProjectName
from harkback.core.requests.write import TurnDraft
from harkback.memory.formats.items import Conversation
from harkback.memory.formats.logs import read
from harkback.memory.formats.logs.state import hold
from harkback.service.background import Background
from harkback.service.hook import UNREAD, leave_note
from harkback.service.hosts.sessions import Session

log = logging.getLogger(__name__)

_LAG_S = 1.0
"""Hosts write their logs a little after they send an event."""
_CATCH_UP_S = 20
CAPTURE_WAIT_S = 0.7
"""After this the host goes on, and so does the capture. The shortest time that a host allows a hook is 1 s."""


class _Note(BaseModel, defer_build=True):
    host: HostName
    session: Name
    cwd: str | None = None
    log: ProjectName | None = None
    compacted: bool = False
    ended: bool = False


@dataclass(slots=True)
class _Followed:
    session: Session
    prompt: list[TurnDraft]
    """The latest prompt, in case the log never shows it."""
    log_mark: int
    since: float = field(default_factory=time.monotonic)


class CaptureQueue:
    def __init__(self, background: Background) -> None:
        self._background, self._store = background, background.store
        self._thread = ThreadPoolExecutor(1, "harkback-intake")
        self._followed: dict[str, _Followed] = {}
        self._reading_notes: Future[None] | None = None
        self.callers: dict[str, str] = {}
        """The session of each recent call of Harkback's tools. An MCP server outlives the session that started it."""

    def close(self) -> None:
        self._thread.shutdown()

    def keep(self, session: Session, conversations: Sequence[Conversation]) -> Future[None]:
        """Capture turns that came live. Until they are on disk, a note says where else they are."""
        note = self.note(session, name=os.urandom(12).hex())

        def work() -> None:
            self._capture(session, conversations)
            if note:
                Path(note).unlink(missing_ok=True)

        return self._submit(work)

    def keep_turns(self, session: Session, turns: list[TurnDraft]) -> Future[None]:
        """Capture for a session that has no log, starting with the prompt that was held back."""
        return self._submit(lambda: self._say(session, [*self._held(session), *turns]))

    def adopt(self, session: Session) -> None:
        """A subagent sees its parent's session memories once the store knows whose it is."""
        if session.parent:
            wait([self.keep_turns(session, [])], CAPTURE_WAIT_S)

    def follow(self, session: Session, prompt: list[TurnDraft]) -> None:
        """Read what the log has gained, and hold the new prompt. Only the log can tell whether a person typed it."""
        followed = _Followed(session, prompt, _mark(session))

        def work() -> None:
            self._bring_up_to_date(self._followed.pop(session.name, _Followed(session, [], 0)))
            hold(self._followed, session.name, followed)

        self._submit(work)

    def read(self, session: Session) -> Future[None]:
        """Read what the log has gained, now and again in a moment."""
        self.note(session)
        return self._submit(lambda: self._read(session))

    def note(self, session: Session, *, name: str = "", ended: bool = False) -> str | None:
        values = {"host": session.host, "session": session.name, "cwd": session.project, "log": session.log}
        return leave_note(str(self._store.home), {**values, "ended": ended}, name=name) if session.log else None

    def then(self, job: Callable[..., None], *arguments: str) -> None:
        """Queue a background job for when all that has come so far is captured."""
        self._submit(lambda: self._background.tell(job, *arguments))

    def catch_up(self) -> None:
        """Return when the users' latest words are in the store. Which session is asking need not be known."""

        def work() -> None:
            for followed in list(self._followed.values()):
                if followed.prompt:
                    # A quick model can ask before its host has logged the prompt.
                    time.sleep(max(0, followed.since + _LAG_S - time.monotonic()))
                if followed.prompt or _mark(followed.session) != followed.log_mark:
                    self._bring_up_to_date(followed)
            self._read_notes(lag_s=0)

        wait([self._submit(work)], _CATCH_UP_S)

    def read_notes(self) -> None:
        if self._reading_notes is None or self._reading_notes.done():
            self._reading_notes = self._submit(self._read_notes)

    def _submit(self, work: Callable[[], None]) -> Future[None]:
        def logged() -> None:
            try:
                work()
            except Exception:
                log.exception("A capture failed.")

        return self._thread.submit(logged)

    def _held(self, session: Session) -> list[TurnDraft]:
        followed = self._followed.pop(session.name, None)
        return followed.prompt if followed else []

    def _bring_up_to_date(self, followed: _Followed) -> None:
        mark = _mark(followed.session)
        self._read(followed.session)
        if mark == followed.log_mark and followed.prompt:
            self._say(followed.session, followed.prompt)
        followed.prompt, followed.log_mark = [], mark

    def _say(self, session: Session, turns: list[TurnDraft]) -> None:
        self._capture(session, [Conversation(session.name, session.project, session.host, session.parent, turns)])

    def _capture(self, session: Session, conversations: Iterable[Conversation]) -> None:
        store = self._store
        for each in conversations:
            project = store.serving.project_of(each.session, session.project, each.parent)
            if new := store.serving.capture(each, project):
                self._background.wake()
                self._background.tell(self._background.schedule.captured, each.session, new)

    def _read(self, session: Session) -> None:
        serving = self._store.serving
        for path in _logs(session):
            more = True
            while more:
                self._background.give_way()
                cursor = serving.cursor(session.name, str(path))
                try:
                    shared = HOSTS[session.host].has_database
                    progress = read.read_session(path, session.name, cursor) if shared else read.read_log(path, cursor)
                except (InputError, OSError) as error:
                    log.warning("%s cannot be read: %s", path, error)
                    break
                self._capture(session, progress.conversations)
                if progress.compacted:
                    self._store.compacted(session.name)
                # The cursor moves on while capture is off, so that those lines are never taken later.
                if progress.cursor["state"] and not serving.is_captured(session.project):
                    progress.cursor["state"]["calls"] = {}
                if progress.cursor != cursor:
                    serving.save_cursor(session.name, str(path), progress.cursor)
                more = progress.more

    def _read_notes(self, lag_s: float = _LAG_S) -> None:
        for path in sorted((self._store.home / UNREAD).glob("*.json")):
            with suppress(FileNotFoundError):
                age = abs(time.time() - (written := path.stat().st_mtime))
                if age >= lag_s:
                    with suppress(ValidationError):
                        self._read_note(_Note.model_validate_json(path.read_bytes()), settled=age >= _LAG_S)
                    if age >= _LAG_S and path.stat().st_mtime == written:
                        path.unlink()

    def _read_note(self, note: _Note, *, settled: bool) -> None:
        project = self._store.serving.project_of(note.session, note.cwd)
        self._read(Session(note.host, note.session, project, log=note.log))
        if note.ended and settled:
            self._background.tell(self._background.schedule.session_ended, note.session)
        if note.compacted and settled:
            self._store.compacted(note.session)


def _mark(session: Session) -> int:
    """A number that changes when the log is written to."""
    try:
        if HOSTS[session.host].has_database:
            return Path(f"{session.log}-wal").stat().st_mtime_ns
        return Path(session.log).stat().st_size if session.log else -1
    except OSError:
        return -1


def _logs(session: Session) -> list[Path]:
    if session.log is None:
        return []
    place = Path(session.log)
    if not (pattern := HOSTS[session.host].session_log):
        return [place] if place.is_file() else []
    if Path(session.name).name != session.name:
        return []
    # A session that an upgrade of the host has migrated has a log for each format.
    found = place.glob(pattern.format(session=glob.escape(session.name)))
    return sorted(found, key=lambda path: path.stat().st_mtime)[-1:]
