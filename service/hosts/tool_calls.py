"""A model's tool call, from any host, and the question that the user may be asked about it."""

import time
from collections import deque
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field

from harkback.core import language
from harkback.core.errors import HarkbackError
from harkback.core.records import Record
from harkback.core.requests.types import Name, ProjectName
from harkback.service.background import Background
from harkback.service.hosts.capture_queue import CaptureQueue
from harkback.service.tools import TOOLS, registry

_HOUR_S = 3600
_WORDS = {
    "en": {
        "save": "The agent wants to remember this",
        "replace": "The agent wants to replace a memory with this",
        "forget": "The agent wants to forget this",
        "user": ", in every project",
        "old": "It now says",
        "approve": "Approve",
        "reject": "Reject",
    },
    "zh": {
        "save": "代理想记住以下内容",
        "replace": "代理想用以下内容替换一条记忆",
        "forget": "代理想忘记以下内容",
        "user": "（适用于所有项目）",
        "old": "现有内容",
        "approve": "批准",
        "reject": "拒绝",
    },
}


class ToolCall(BaseModel, extra="forbid", defer_build=True):
    name: Name
    arguments: Any = Field(default={}, description="The only part that the model chooses.")
    source: Literal["dsh", "mcp"] = "mcp"
    session: Name | None = None
    call: Name | None = Field(default=None, description="The host's id of the call, which its hook has also had.")
    cwd: ProjectName | None = Field(default=None, description="The host's working directory.")
    can_ask: bool = Field(default=False, description="The host can put a question to the user.")


@dataclass(frozen=True, slots=True)
class Question:
    """The answer goes to the operation `answer`, which takes the owner's token."""

    id: str
    text: str
    approve: str
    reject: str


@dataclass(frozen=True, slots=True)
class ToolResult:
    text: str
    failed: bool = False
    question: Question | None = None


class Calls:
    def __init__(self, background: Background, intake: CaptureQueue) -> None:
        self._background, self._intake, self._store = background, intake, background.store
        self._asked: deque[tuple[float, str]] = deque()

    def answer(self, call: ToolCall) -> ToolResult:
        """A call that cannot be done is an answer too, from which the model can learn."""
        session = self._intake.callers.get(call.call or "", call.session)
        caller = registry.Caller(self._store.serving.project_of(session, call.cwd), call.source, session)
        if call.name in TOOLS and TOOLS[call.name].writes:
            self._intake.catch_up()
        try:
            reply = registry.run(self._store, caller, call.name, call.arguments)
        except HarkbackError as error:
            return ToolResult(str(error), failed=True)
        self._background.wake()
        asks = reply.pending is not None and call.can_ask and self._may_ask(reply.pending)
        return ToolResult(reply.text, question=self._question(reply.pending) if asks and reply.pending else None)

    def _may_ask(self, record: Record) -> bool:
        settings, now = self._store.settings, time.monotonic()
        while self._asked and self._asked[0][0] < now - _HOUR_S:
            self._asked.popleft()
        # A skill has files that one line cannot show, so it is reviewed with the CLI.
        if not settings.approval_ask_in_turn or record.kind == "skill":
            return False
        if len(self._asked) >= settings.approval_asks_per_hour or any(uid == record.id for _, uid in self._asked):
            return False
        self._asked.append((now, record.id))
        return True

    def _question(self, record: Record) -> Question:
        words = _WORDS[language.resolve(self._store.settings.language)]
        wish = "forget" if record.proposal == "forget" else "replace" if record.supersedes else "save"
        lines = [f"{words[wish]}{words['user'] if record.scope == 'user' else ''}:", record.text]
        if wish == "replace" and record.supersedes:
            lines += [f"{words['old']}:", self._store.get(record.supersedes).text]
        return Question(record.id, "\n".join(lines), words["approve"], words["reject"])
