"""Decides when the service learns. It is told what happens, and keeps no thread or timer of its own.

- A review reads the new turns and tool calls. It runs after `review_every_turns` prompts in a session that are more
  than small talk, before a compaction, and at a session's end.
- After `idle_after_s` without a request, what is left is reviewed. Upkeep then runs too, at most hourly and with no
  LLM.
- A full run is due each night at `nightly_hour`. It also tends skills, and wraps up sessions that were silent for a
  day.
- Ten quiet seconds after the service starts, it does a review, or the full run if one was missed.

A run rebuilds scenes, personas and skills only in the projects whose memories have changed.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from harkback.core import clock
from harkback.core.records import Record
from harkback.core.requests.learning import Depth, EvolveRequest
from harkback.core.text import prompt_kinds
from harkback.indexing.storage.activity import STORE_WIDE
from harkback.indexing.storage.queries import learning
from harkback.learning.evolve import evolve
from harkback.memory.engine import Engine

_SETTLED_S = 10
"""The pause in requests that catching up waits for."""
_UPKEEP_EVERY = timedelta(hours=1)
_LAST_FULL = "evolved in full"


class Schedule:
    def __init__(
        self,
        engine: Engine,
        *,
        now: Callable[[], datetime] = lambda: clock.now().astimezone(),
        stopping: Callable[[], bool] = bool,
    ) -> None:
        self._engine, self._now, self._stopping = engine, now, stopping
        self._unreviewed: Counter[str] = Counter()
        self._reviewed_row: int | None = None
        self._tended_row: int | None = None
        self._tended = now() - _UPKEEP_EVERY

    def captured(self, session: str, turns: Sequence[Record]) -> None:
        prompts = [turn for turn in turns if (turn.role, turn.author) == ("user", "user")]
        self._unreviewed[session] += sum(not prompt_kinds.is_small_talk(turn.text) for turn in prompts)
        if self._unreviewed[session] >= self._engine.settings().review_every_turns:
            self._run("review")

    def before_compaction(self) -> None:
        self._run("review")

    def session_ended(self, session: str) -> None:
        """It may yet be resumed, and a host that is killed never says so."""
        self._run("review", session)

    def idle(self, seconds: float) -> None:
        """Do at most one thing that is due. What was missed while the service was down is due when it starts."""
        settings = self._engine.settings()
        if seconds < _SETTLED_S or not self._is_on():
            return
        now, row = self._now(), learning.last_row(self._engine.db)
        rested = seconds >= settings.idle_after_s
        night = now.replace(hour=settings.nightly_hour, minute=0, second=0, microsecond=0)
        night -= timedelta(days=night > now)
        if (self._engine.activity.get(STORE_WIDE, _LAST_FULL) or 0) < clock.to_ticks(night):
            try:
                self._run("full")
            finally:
                # One that fails is not tried again every few seconds.
                if not self._stopping():
                    self._engine.activity.put(STORE_WIDE, _LAST_FULL, clock.to_ticks(now))
        elif self._reviewed_row is None or (rested and row != self._reviewed_row):
            self._run("review")
        elif rested and row != self._tended_row and now >= self._tended + _UPKEEP_EVERY:
            self._run("upkeep")

    def _is_on(self) -> bool:
        settings = self._engine.settings()
        return settings.enabled and settings.learning_enabled and settings.schedule_enabled

    def _run(self, depth: Depth, ended: str | None = None) -> None:
        if not self._is_on():
            return
        row = learning.last_row(self._engine.db)
        if depth != "upkeep":
            self._unreviewed.clear()
            self._reviewed_row = row
        if depth != "review":
            self._tended, self._tended_row = self._now(), row
        evolve(self._engine, EvolveRequest(depth=depth, ended=ended, source="schedule"), stopping=self._stopping)
