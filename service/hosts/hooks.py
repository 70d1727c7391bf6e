"""The hook events of every host that has hooks. A host's adapter overrides what it spells otherwise."""

from concurrent.futures import wait
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from harkback.core.hosts import Host
from harkback.core.records import Block
from harkback.core.requests.types import MAX_RECORD_CHARS, Name
from harkback.core.requests.write import TurnDraft
from harkback.memory.formats import json_values
from harkback.memory.formats.logs.boilerplate import is_synthetic, prompt_text
from harkback.memory.formats.logs.state import hold
from harkback.memory.formats.logs.tool_calls import is_own_tool, tool_ref, tool_turn
from harkback.service.background import Background
from harkback.service.endpoint import Endpoint
from harkback.service.hook import log_of
from harkback.service.hosts import sessions
from harkback.service.hosts.capture_queue import CAPTURE_WAIT_S, CaptureQueue
from harkback.service.hosts.sessions import Session

_MOST_CHARS = 9_500
"""Above 10,000 UTF-16 units, Claude Code gives its model only the start of a text and the path of the rest."""


class HookEvent(BaseModel, extra="allow", defer_build=True):
    """The host's own JSON. Fields that are missing or of another type count as empty."""

    hook_event_name: Name = Field(validation_alias=AliasChoices("hook_event_name", "hookEventName"))
    session_id: Name = Field(
        validation_alias=AliasChoices("session_id", "sessionId", "conversation_id"),
        description="Stays the same through a session.",
    )


class Hooks:
    shows_messages = False
    """The host shows the user an answer's `systemMessage`."""

    logs_late = False
    """The host may write a session's last lines only after the event that ends it."""

    def __init__(self, host: Host, background: Background, intake: CaptureQueue) -> None:
        self._host, self._background, self._intake, self._store = host, background, intake, background.store

    def endpoints(self) -> list[Endpoint]:
        name = self._host.name
        return [
            Endpoint(f"/adapter/hook/{name}", f"A hook event of {name}.", HookEvent, dict[str, Any], self.answer, True)
        ]

    def subagent(self, session: str, agent: str) -> str:
        """A subagent's session, as the host's log reader names it."""
        return agent

    def translated(self, given: dict[str, Any]) -> dict[str, Any]:
        """The fields that the host spells otherwise, as Claude Code spells them."""
        return {}

    def reply(self, event: HookEvent, text: str) -> dict[str, Any]:
        """What makes the host give a text to its model."""
        return {"hookSpecificOutput": {"hookEventName": event.hook_event_name, "additionalContext": text}}

    def has_failed(self, given: dict[str, Any]) -> bool:
        """Has a call failed, though neither the event's name nor the result says so?"""
        return False

    def answer(self, event: HookEvent, deadline: float | None) -> dict[str, Any]:
        if event.session_id == sessions.PROBE:
            return self.reply(event, sessions.probed(self._store))
        given = event.model_extra or {}
        log = {"transcript_path": log_of(self._host.name, event.session_id, given)}
        event = event.model_copy(update=log | self.translated(given))
        given = event.model_extra or {}
        session = self._session(event.session_id, given)
        blocks = self._handle(event.hook_event_name, session, given)
        text = sessions.delivered(self._store, session, blocks, deadline, _MOST_CHARS)
        answer = self.reply(event, text) if text else {}
        is_pause = self._host.events.get(event.hook_event_name) in ("start", "stop")
        if self.shows_messages and is_pause and (notice := sessions.notice(self._store, session)):
            answer["systemMessage"] = notice
        return answer

    def _session(self, name: str, given: dict[str, Any]) -> Session:
        parent, log = None, given.get("transcript_path")
        if agent := json_values.name(given.get("agent_id")):
            parent, log = name, given.get("agent_transcript_path")
            name = self.subagent(name, agent)
        project = self._store.serving.project_of(name, json_values.name(given.get("cwd")), parent)
        return Session(self._host.name, name, project, parent, json_values.name(log))

    def _handle(self, event: str, session: Session, given: dict[str, Any]) -> list[Block]:
        match step := self._host.events.get(event):
            case "start" | "subagent start":
                if given.get("source") in ("compact", "clear"):
                    self._store.compacted(session.name)
                self._intake.adopt(session)
                return sessions.opening(self._store, session)
            case "prompt":
                return self._prompt(session, given)
            case "call":
                return self._call(session, given)
            case "tool" | "failed tool":
                # Where a host takes no context before a call, that comes with the result.
                late = [] if "call" in self._host.events.values() else self._call(session, given)
                return [*late, *self._tool(session, given, failed=step == "failed tool" or self.has_failed(given))]
            case "stop" | "subagent end" | "compaction" | "end":
                # Text that is returned here would make the agent go on.
                self._stop(step, session, given)
        return []

    def _prompt(self, session: Session, given: dict[str, Any]) -> list[Block]:
        prompt = json_values.string(given.get("prompt"))
        self._intake.adopt(session)
        try:
            with self._background.recalling():
                return sessions.prompted(self._store, session, prompt, _MOST_CHARS)
        finally:
            self._keep_prompt(session, prompt, given)

    def _keep_prompt(self, session: Session, prompt: str, given: dict[str, Any]) -> None:
        typed = not session.parent
        said = []
        if text := prompt_text(prompt)[:MAX_RECORD_CHARS].strip():
            said = [TurnDraft(role="user", text=text, author="user" if typed and not is_synthetic(text) else "agent")]
        if not given.get("transcript_path"):
            self._intake.keep_turns(session, said)
        elif session.log:
            self._intake.follow(session, said)

    def _call(self, session: Session, given: dict[str, Any]) -> list[Block]:
        if (tool := json_values.name(given.get("tool_name"))) is None:
            return []
        if is_own_tool(tool) and (call := json_values.name(given.get("tool_use_id"))):
            hold(self._intake.callers, call, session.name)
        with self._background.recalling():
            return sessions.calling(self._store, session, tool, given.get("tool_input"))

    def _tool(self, session: Session, given: dict[str, Any], *, failed: bool) -> list[Block]:
        tool, args = json_values.name(given.get("tool_name")), given.get("tool_input")
        if tool is None or given.get("is_interrupt") is True:
            return []
        result = given.get("tool_response", given.get("error"))
        if not _is_logged(given):
            call = json_values.name(given.get("tool_use_id"))
            if turn := tool_turn(tool, args, result, failed=failed, ref=call and tool_ref(call)):
                self._intake.keep_turns(session, [turn])
        with self._background.recalling():
            place = session.project
            return [
                self._store.observe(session.name, tool=tool, args=args, result=result, failed=failed, project=place)
            ]

    def _stop(self, step: str, session: Session, given: dict[str, Any]) -> None:
        if _is_logged(given):
            done = self._intake.read(session)
        else:
            reply = json_values.string(given.get("last_assistant_message"))[:MAX_RECORD_CHARS].strip()
            done = self._intake.keep_turns(session, [TurnDraft(role="assistant", text=reply)] if reply else [])
            self._intake.note(session)
        if step == "compaction":
            self._intake.then(self._background.schedule.before_compaction)
        elif step == "end" and self.logs_late:
            self._intake.note(session, ended=True)
        elif step in ("end", "subagent end"):
            self._intake.then(self._background.schedule.session_ended, session.name)
        wait([done], CAPTURE_WAIT_S)


def _is_logged(given: dict[str, Any]) -> bool:
    path = json_values.name(given.get("transcript_path"))
    try:
        return path is not None and Path(path).is_file()
    except OSError:
        return False
