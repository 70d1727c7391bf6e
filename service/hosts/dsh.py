"""What the DeepSeek Harness plugin sends: a session's new events and, before a step, its new prompts."""

from concurrent.futures import wait
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pydantic import BaseModel, Field

from harkback.core.errors import InputError
from harkback.core.hosts import Host
from harkback.core.records import Block
from harkback.core.requests.types import ProjectName
from harkback.learning.llm.host_relay import Question
from harkback.memory.formats import json_values
from harkback.memory.formats.items import Conversation
from harkback.memory.formats.logs import read as logs
from harkback.memory.formats.logs.state import hold
from harkback.service.background import Background
from harkback.service.endpoint import Endpoint
from harkback.service.hosts import dsh_llm, sessions
from harkback.service.hosts.capture_queue import CAPTURE_WAIT_S, CaptureQueue
from harkback.service.hosts.sessions import Session

_CALLS = ("tool/call", "tool/ptc-dispatch", "tool/code-dispatch")


class HarnessEvents(BaseModel, extra="forbid", defer_build=True):
    header: dict[str, Any] = Field(description="The session's header.")
    events: list[dict[str, Any]] = Field(default=[], description="Its records since the last request.")
    step: list[dict[str, Any]] | None = Field(default=None, description="The messages of a step that is to start.")
    ended: bool = Field(default=False, description="The host has closed the session.")
    logs: ProjectName | None = Field(default=None, description="The host's folder of session logs.")


@dataclass(frozen=True, slots=True)
class Injection:
    text: str
    lend: bool = False
    """Learning would like to borrow the host's model."""


@dataclass(slots=True)
class _Live:
    cursor: dict[str, Any] | None = None
    observed: list[Block] = field(default_factory=list)
    """What waits for the next step."""


class Adapter:
    def __init__(self, host: Host, background: Background, intake: CaptureQueue) -> None:
        self._host, self._background, self._intake, self._store = host, background, intake, background.store
        self._live: dict[str, _Live] = {}

    def endpoints(self) -> list[Endpoint]:
        lend = partial(dsh_llm.exchange, self._store)
        return [
            Endpoint("/adapter/dsh", "Events of DeepSeek Harness.", HarnessEvents, Injection, self.answer, True),
            Endpoint(dsh_llm.PATH, "Work for the host's model.", dsh_llm.Offer, Question | None, lend, True),
        ]

    def answer(self, request: HarnessEvents, deadline: float | None) -> Injection:
        if (name := json_values.name(request.header.get("id"))) is None:
            raise InputError("header.id: must name the session")
        if name == sessions.PROBE:
            return Injection(sessions.probed(self._store))
        live = self._live.pop(name, None) or _Live()
        hold(self._live, name, live)
        is_new = live.cursor is None
        progress = logs.read_events(request.header, request.events, live.cursor)
        live.cursor = progress.cursor
        parent = progress.cursor["state"]["parent"]
        project = self._store.serving.project_of(name, json_values.name(request.header.get("cwd")), parent)
        session = Session(self._host.name, name, project, parent, request.logs)
        if is_new:
            self._intake.adopt(session)
        try:
            with self._background.recalling():
                blocks = self._think(session, live, request, progress.conversations)
        finally:
            self._keep(session, request, progress.conversations)
        return Injection(
            sessions.delivered(self._store, session, blocks, deadline), self._store.settings.llm_provider == "host"
        )

    def _think(self, session: Session, live: _Live, request: HarnessEvents, said: list[Conversation]) -> list[Block]:
        store = self._store
        if any(
            e.get("type") == "compaction/end" and not json_values.mapping(e.get("data")).get("error")
            for e in request.events
        ):
            store.compacted(session.name)
        # The model can be told nothing between a call and its result, so both are answered at the next step.
        for event in request.events:
            data = json_values.mapping(event.get("data"))
            if event.get("type") in _CALLS and (tool := json_values.name(data.get("name"))):
                live.observed += filter(None, sessions.calling(store, session, tool, data.get("arguments")))
        for turn in (turn for conversation in said for turn in conversation.turns if turn.role == "tool"):
            call = {"args": turn.details["args"], "result": turn.text.partition("\n")[2]}
            failed, tool = bool(turn.details["failed"]), turn.speaker or "tool"
            if block := store.observe(session.name, tool=tool, failed=failed, project=session.project, **call):
                live.observed.append(block)
        if request.step is None:
            return []
        observed, live.observed = live.observed, []
        prompts = [
            json_values.block_text(message.get("content"))
            for message in request.step
            if json_values.mapping(message.get("source")).get("kind") == "user"
        ]
        return [*sessions.prompted(store, session, "\n".join(prompts)), *observed]

    def _keep(self, session: Session, request: HarnessEvents, said: list[Conversation]) -> None:
        kept = [self._intake.keep(session, said)] if said else []
        if any(event.get("type") == "compaction/start" for event in request.events):
            self._intake.then(self._background.schedule.before_compaction)
        if request.ended:
            self._intake.then(self._background.schedule.session_ended, session.name)
        if request.step is None:
            wait(kept, CAPTURE_WAIT_S)
