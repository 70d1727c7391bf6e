"""The service without its port and its timers, so that a replay is quick and does the same each time."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from harkback import Store
from harkback.core.hosts import HOSTS
from harkback.service.background import Background
from harkback.service.hosts.capture_queue import CaptureQueue
from harkback.service.hosts.claude_code import Adapter
from harkback.service.hosts.hooks import HookEvent

_DUE_AT_ONCE = 3
"""A full run, a review and upkeep. The schedule does one at a time."""


class Service(Background):
    """Background jobs wait until `settle` is called."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._waiting: deque[Callable[[], object]] = deque()
        self._captures = CaptureQueue(self)
        self._adapter = Adapter(HOSTS["claude-code"], self, self._captures)

    def hook(self, event: dict[str, Any]) -> str:
        """What Claude Code would hand its model."""
        answer = self._adapter.answer(HookEvent(**event), None)
        return str(answer.get("hookSpecificOutput", {}).get("additionalContext", ""))

    def settle(self) -> None:
        """Capture, embed and learn what is waiting."""
        self._captures.catch_up()
        self.store.wait_indexed()
        while self._waiting:
            self._waiting.popleft()()

    def rest(self) -> None:
        """Do what the schedule has for a long pause."""
        for _ in range(_DUE_AT_ONCE):
            self.settle()
            self.schedule.idle(self.store.settings.idle_after_s)
        self.settle()

    def tell(self, job: Callable[..., object], *arguments: Any) -> None:
        self._waiting.append(partial(job, *arguments))

    def give_way(self) -> None:
        """Nobody waits for a recall here."""

    def close(self) -> None:
        self._captures.close()
        super().close()
