"""The hook events of Qwen Code."""

from typing import Any

from harkback.memory.formats.json_values import mapping, string
from harkback.memory.formats.logs import gemini_parts
from harkback.memory.formats.logs.claude_code import subagent_session
from harkback.memory.formats.logs.qwen_code import called
from harkback.service.hosts.hooks import Hooks


class Adapter(Hooks):
    def subagent(self, session: str, agent: str) -> str:
        return subagent_session(session, agent)

    def translated(self, given: dict[str, Any]) -> dict[str, Any]:
        tool, args = called(string(given.get("tool_name")), given.get("tool_input"))
        return {
            "tool_name": tool,
            "tool_input": args,
            "tool_use_id": given.get("tool_call_id"),
            "tool_response": gemini_parts.result(
                tool, mapping(given.get("tool_response")).get("llmContent") or given.get("error")
            ),
        }
