"""The events that the plugin for OpenCode sends."""

from typing import Any

from harkback.memory.formats.json_values import mapping
from harkback.memory.formats.logs.opencode import arguments, result, typed
from harkback.service.hosts.hooks import Hooks


class Adapter(Hooks):
    def translated(self, given: dict[str, Any]) -> dict[str, Any]:
        return {
            "prompt": typed(given.get("prompt")),
            "tool_input": arguments(given.get("tool_input")),
            "tool_response": result(mapping(given.get("tool_response"))),
        }
