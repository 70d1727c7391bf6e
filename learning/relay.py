"""Lends learning the host's own model: a question waits here until the host's plugin fetches and answers it."""

import threading
import time
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from harkback.core.records import new_id
from harkback.memory.engine import Engine

_ATTENDED_S = 10
"""How long after it last asked for work a plugin counts as present."""


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    instructions: str
    material: str


@dataclass(slots=True)
class _Waiting:
    question: Question
    project: str | None
    taken: bool = False
    reply: str | None = None
    answered: threading.Event = field(default_factory=threading.Event)


class Relay:
    """A project's text goes only to a host that is working in that project."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: dict[str, _Waiting] = {}
        self._seen: dict[str | None, float] = {}

    def is_attended(self, project: str | None) -> bool:
        with self._changed:
            return any(until > time.monotonic() and project in (None, seen) for seen, until in self._seen.items())

    def ask(self, project: str | None, instructions: str, material: str, *, timeout_s: float) -> str | None:
        waiting = _Waiting(Question(new_id(), instructions, material), project)
        with self._changed:
            self._waiting[waiting.question.id] = waiting
            self._changed.notify_all()
        waiting.answered.wait(timeout_s)
        with self._changed:
            del self._waiting[waiting.question.id]
        return waiting.reply

    def fetch(self, project: str | None, *, wait_s: float) -> Question | None:
        def unclaimed() -> _Waiting | None:
            return next((it for it in self._waiting.values() if not it.taken and it.project in (None, project)), None)

        with self._changed:
            self._seen[project] = time.monotonic() + wait_s + _ATTENDED_S
            if waiting := self._changed.wait_for(unclaimed, wait_s):
                waiting.taken = True
            return waiting.question if waiting else None

    def answer(self, uid: str, reply: str | None) -> None:
        """None says that the host's model failed. A late answer is dropped."""
        with self._changed:
            if waiting := self._waiting.get(uid):
                self._seen[waiting.project] = time.monotonic() + _ATTENDED_S
                waiting.reply = reply
                waiting.answered.set()


_relays: WeakKeyDictionary[Engine, Relay] = WeakKeyDictionary()


def of(engine: Engine) -> Relay:
    return _relays.setdefault(engine, Relay())
