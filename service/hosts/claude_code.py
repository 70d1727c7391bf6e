"""The hook events of Claude Code. Cursor and VS Code run the hooks in its settings too."""

from typing import Any

from harkback.memory.formats.logs.claude_code import subagent_session
from harkback.service.hosts.hooks import HookEvent, Hooks


class Adapter(Hooks):
    shows_messages = True

    def subagent(self, session: str, agent: str) -> str:
        return subagent_session(session, agent)

    def answer(self, event: HookEvent, deadline: float | None) -> dict[str, Any]:
        given = event.model_extra or {}
        if "cursor_version" in given:
            # It has hooks of its own, so each event would count twice.
            return {}
        if "timestamp" in given:
            # Only VS Code sends this. Its log has another format, so its sessions are captured from the events.
            given.pop("transcript_path", None)
        return super().answer(event, deadline)
