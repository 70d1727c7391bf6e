"""The hook events of Gemini CLI."""

from typing import Any

from harkback.memory.formats.json_values import mapping, string
from harkback.memory.formats.logs import gemini_parts
from harkback.service.hosts.hooks import Hooks


class Adapter(Hooks):
    shows_messages = True

    def translated(self, given: dict[str, Any]) -> dict[str, Any]:
        response = mapping(given.get("tool_response"))
        error = mapping(response.get("error")).get("message")
        result = gemini_parts.result(string(given.get("tool_name")), error or response.get("llmContent"))
        return {
            "tool_response": result | {"is_error": bool(error)},
            "last_assistant_message": given.get("prompt_response"),
        }
