"""Runs a transformer's layers on LiteRT."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from harkback.core import cores
from harkback.core.vectors import Floats

_PLACES, _PATIENCE_S = min(cores.ALL, 8) + 1, 2
"""The most interpreters at work: as many as bulk embedding takes, and one more, so that no query waits for that."""
_KEPT = 2
"""One for queries, and one for embedding in the background."""
_LONG_TOKENS = 512
"""An interpreter keeps the memory that its longest text needed, so it is not kept after one this long."""

_greeting = Lock()


class _Runner:
    """An interpreter serves one thread at a time, and has its own copy of the weights."""

    def __init__(self, graph: bytes) -> None:
        self.interpreter = Interpreter(model_content=graph, num_threads=1)
        self.inputs = [details["index"] for details in self.interpreter.get_input_details()]
        self.output = self.interpreter.get_output_details()[0]["index"]
        self.length = 0
        with _without_greeting():
            self.interpreter.allocate_tensors()

    def fit(self, embedded: Floats, *others: Floats) -> None:
        """Make it ready for texts as long as this one. The other inputs depend on the length alone."""
        if len(embedded) != self.length:
            self.length = 0
            for index, values in zip(self.inputs, (embedded, *others), strict=True):
                self.interpreter.resize_tensor_input(index, values.shape)
            self.interpreter.allocate_tensors()
            for index, values in zip(self.inputs[1:], others, strict=True):
                self.interpreter.set_tensor(index, values)
            self.length = len(embedded)

    def run(self, embedded: Floats) -> Floats:
        self.interpreter.set_tensor(self.inputs[0], embedded)
        self.interpreter.invoke()
        state: Floats = self.interpreter.get_tensor(self.output)
        return state


class LiteNetwork:
    def __init__(self, graph: Path, waves: Iterable[Floats]) -> None:
        self._graph, self._waves = graph.read_bytes(), [np.tile(wave, 2)[:, None] for wave in waves]
        self._idle = [_Runner(self._graph)]
        # threading's Semaphore is written in Python, and Ctrl-C can leave it locked for good.
        self._places: SimpleQueue[None] = SimpleQueue()
        for _ in range(_PLACES):
            self._places.put(None)

    @contextmanager
    def fed(self, embedded: Floats, window: Floats | None = None) -> Iterator[Callable[[], Floats]]:
        length = embedded.shape[1]
        others = [] if window is None else [window[None], *(wave[:length] for wave in self._waves)]
        with suppress(Empty):  # A place was lost to an interrupt, and this call makes up for it.
            self._places.get(timeout=_PATIENCE_S)
        try:
            runner = self._take()
            runner.fit(embedded[0], *others)
            yield lambda: np.concatenate(list(map(runner.run, embedded)))
            if length <= _LONG_TOKENS:
                self._idle.append(runner)
        finally:
            if self._places.qsize() < _PLACES:
                self._places.put(None)

    def rest(self) -> None:
        del self._idle[_KEPT:]

    def _take(self) -> _Runner:
        with suppress(IndexError):
            return self._idle.pop()
        return _Runner(self._graph)


@contextmanager
def _without_greeting() -> Iterator[None]:
    """LiteRT announces its first interpreter on standard error, and has no setting against that."""
    with ExitStack() as undoing:
        if _greeting.acquire(blocking=False):
            with suppress(OSError):
                undoing.callback(os.close, kept := os.dup(2))
                undoing.callback(os.dup2, kept, 2)
                with Path(os.devnull).open("wb") as nowhere:
                    os.dup2(nowhere.fileno(), 2)
        yield
