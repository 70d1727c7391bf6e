"""The hook events of GitHub Copilot CLI."""

from typing import Any

from harkback.memory.formats.json_values import mapping, name, string
from harkback.memory.formats.logs.copilot import result
from harkback.service.hosts.hooks import HookEvent, Hooks


class Adapter(Hooks):
    logs_late = True

    def translated(self, given: dict[str, Any]) -> dict[str, Any]:
        output = mapping(given.get("toolResult")).get("textResultForLlm") or given.get("error")
        fields = {
            "tool_name": given.get("toolName"),
            "tool_input": given.get("toolArgs"),
            "tool_response": result(output),
        }
        if parent := name(given.get("parentAgentId")):
            fields |= {"session_id": parent, "agent_id": given.get("agentId")}
        return fields

    def reply(self, event: HookEvent, text: str) -> dict[str, Any]:
        if self._host.events.get(event.hook_event_name) != "prompt":
            return {"additionalContext": text}
        # It takes no context with a prompt, but lets a hook rewrite what the model gets.
        given = event.model_extra or {}
        return {
            "modifiedTransformedPrompt": f"{string(given.get('transformedPrompt') or given.get('prompt'))}\n\n{text}"
        }
