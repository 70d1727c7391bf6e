"""The hook events of Cursor, as they are documented. They have not been tried with Cursor itself."""

import re
from contextlib import suppress
from typing import Any

from harkback.memory.formats.files import loads
from harkback.memory.formats.json_values import mapping, sequence, string
from harkback.service.hosts.hooks import HookEvent, Hooks


class Adapter(Hooks):
    def translated(self, given: dict[str, Any]) -> dict[str, Any]:
        root = string(next(iter(sequence(given.get("workspace_roots"))), None))
        result = given.get("tool_output", given.get("error_message"))
        with suppress(ValueError):
            result = mapping(loads(string(result))) or result
        return {
            # On Windows a root is spelled /c:/src/shop.
            "cwd": re.sub(r"^/(?=\w:)", "", root) or given.get("cwd"),
            # Its transcripts hold no results of tools, so a session is captured from the events.
            "transcript_path": None,
            "tool_response": result,
            "last_assistant_message": given.get("text"),
        }

    def answer(self, event: HookEvent, deadline: float | None) -> dict[str, Any]:
        if self._host.events.get(event.hook_event_name) == "compaction":
            # No event follows a compaction.
            self._store.compacted(event.session_id)
        return super().answer(event, deadline)

    def reply(self, event: HookEvent, text: str) -> dict[str, Any]:
        at_prompt = self._host.events.get(event.hook_event_name) == "prompt"
        return {"additional_context": text} | ({"continue": True} if at_prompt else {})
