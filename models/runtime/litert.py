"""Runs a transformer's layers on LiteRT."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from harkback.core import threads
from harkback.core.vectors import Floats

_PLACES, _PATIENCE_S = threads.FOR_BULK + 1, 2
"""The most interpreters at work: as many as bulk embedding takes, and one more, so that no query waits for that."""
_LONG_TOKENS = 512
"""An interpreter keeps the memory that its longest text needed, so it is not kept after one this long."""

_greeting = Lock()


class _Runner:
    """An interpreter serves one thread at a time, and has its own copy of the weights."""

    def __init__(self, graph: bytes, rope_tables: Sequence[Floats]) -> None:
        self._interpreter, self._rope_tables = Interpreter(model_content=graph, num_threads=1), rope_tables
        self._inputs = [details["index"] for details in self._interpreter.get_input_details()]
        self._output = self._interpreter.get_output_details()[0]["index"]
        self._shape: tuple[int, ...] = ()
        with _without_greeting():
            self._interpreter.allocate_tensors()

    def feed(self, embedded: Floats, window: Floats | None) -> None:
        tokens = embedded.reshape(-1, embedded.shape[-1])
        if embedded.shape != self._shape:
            self._shape, layout = (), self._layout(len(embedded), embedded.shape[1], window)
            for index, values in zip(self._inputs, (tokens, *layout), strict=True):
                self._interpreter.resize_tensor_input(index, values.shape)
            self._interpreter.allocate_tensors()
            for index, values in zip(self._inputs[1:], layout, strict=True):
                self._interpreter.set_tensor(index, values)
            self._shape = embedded.shape
        self._interpreter.set_tensor(self._inputs[0], tokens)

    def run(self) -> Floats:
        self._interpreter.invoke()
        states: Floats = self._interpreter.get_tensor(self._output)
        return states

    def _layout(self, texts: int, length: int, window: Floats | None) -> list[Floats]:
        """The texts stand end to end. These inputs pick their first tokens, keep them apart, and give positions."""
        firsts = np.zeros((texts, texts * length), np.float32)
        firsts.reshape(-1)[:: (texts + 1) * length] = 1
        masks = [np.zeros((1, length, length), np.float32), *([] if window is None else [window[None]])]
        rope_tables = [wave[:length] for wave in self._rope_tables]
        if texts > 1:
            owners = np.arange(texts).repeat(length)
            walls = (owners[:, None] != owners) * np.float32(-1e4)
            masks = [np.tile(mask, (texts, texts)) + walls for mask in masks]
            rope_tables = [np.tile(wave, (texts, 1, 1)) for wave in rope_tables]
        return [firsts, *masks, *rope_tables]


class LiteNetwork:
    batch_tokens = 80
    """Attention spans a whole batch, and its cost grows with the square of that."""

    def __init__(self, graph: Path, rope_tables: Iterable[Floats]) -> None:
        self._graph, self._rope_tables = graph.read_bytes(), [np.tile(wave, 2)[:, None] for wave in rope_tables]
        self._idle = [_Runner(self._graph, self._rope_tables)]
        # threading's Semaphore is written in Python, and Ctrl-C can leave it locked for good.
        self._places: SimpleQueue[None] = SimpleQueue()
        for _ in range(_PLACES):
            self._places.put(None)

    @contextmanager
    def prepare(self, embedded: Floats, window: Floats | None = None) -> Iterator[Callable[[], Floats]]:
        with suppress(Empty):  # A place was lost to an interrupt, and this call makes up for it.
            self._places.get(timeout=_PATIENCE_S)
        try:
            runner = self._take()
            runner.feed(embedded, window)
            yield runner.run
            if embedded.shape[1] <= _LONG_TOKENS:
                self._idle.append(runner)
        finally:
            if self._places.qsize() < _PLACES:
                self._places.put(None)

    def rest(self) -> None:
        del self._idle[1:]

    def _take(self) -> _Runner:
        with suppress(IndexError):
            return self._idle.pop()
        return _Runner(self._graph, self._rope_tables)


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
