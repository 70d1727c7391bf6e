"""The hook events of Claude Code."""

from harkback.memory.formats.logs.claude_code import subagent_session
from harkback.service.hosts.hooks import Hooks


class Adapter(Hooks):
    def subagent(self, session: str, agent: str) -> str:
        return subagent_session(session, agent)
