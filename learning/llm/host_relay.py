"""Lends learning the host's own model: a question waits here until the host's plugin fetches and answers it."""

import threading
import time
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from harkback.core.records import new_id
from harkback.memory.engine import Engine

_ATTENDED_S = 5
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
    reply: str | None = None
    taken: threading.Event = field(default_factory=threading.Event)
    answered: threading.Event = field(default_factory=threading.Event)


class Relay:
    """A project's text goes only to a host that is working in that project."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[str, _Waiting] = {}
        self._seen: dict[str, float] = {}

    def is_attended(self, project: str | None) -> bool:
        with self._lock:
            recent = time.monotonic() - _ATTENDED_S
            return any(at > recent and project in (None, seen) for seen, at in self._seen.items())

    def ask(self, project: str | None, instructions: str, material: str, *, timeout_s: float) -> str | None:
        waiting = _Waiting(Question(new_id(), instructions, material), project)
        with self._lock:
            self._waiting[waiting.question.id] = waiting
        if waiting.taken.wait(min(timeout_s, _ATTENDED_S)):
            waiting.answered.wait(timeout_s)
        with self._lock:
            del self._waiting[waiting.question.id]
        return waiting.reply

    def exchange(self, project: str, answered: str | None = None, reply: str | None = None) -> Question | None:
        """Hand in the reply to a question, which is None if the model failed, and take the next question if any."""
        with self._lock:
            self._seen[project] = time.monotonic()
            for waiting in (each for each in self._waiting.values() if each.project in (None, project)):
                if waiting.question.id == answered:
                    waiting.reply = reply
                    waiting.answered.set()
                elif not waiting.taken.is_set():
                    waiting.taken.set()
                    return waiting.question
        return None


_relays: WeakKeyDictionary[Engine, Relay] = WeakKeyDictionary()


def of(engine: Engine) -> Relay:
    return _relays.setdefault(engine, Relay())
