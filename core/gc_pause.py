"""Holds Python's cycle collector back while many lasting objects are made. It would take a quarter of an import."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = 100_000


@contextmanager
def collecting_rarely() -> Iterator[None]:
    before = gc.get_threshold()
    if not 0 < before[0] < _RARELY:
        yield
        return
    gc.set_threshold(_RARELY, *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)
