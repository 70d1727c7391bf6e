"""The events that the plugin for OpenCode sends."""

from typing import Any

from harkback.memory.formats.json_values import mapping
from harkback.memory.formats.logs.opencode import arguments, result
from harkback.service.hosts.hooks import Hooks


class Adapter(Hooks):
    def translated(self, given: dict[str, Any]) -> dict[str, Any]:
        response = mapping(given.get("tool_response"))
        return {"tool_input": arguments(given.get("tool_input")), "tool_response": result(response)}
