"""Puts spare cores to work, without ever waiting for one."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

ALL = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
FOR_BULK = min(ALL, 8)
"""How many embed at once when someone waits for that."""


def free() -> int:
    """How many cores this thread could use right now. Work that is split over a busy core takes many times as long."""
    try:
        file = _load_file()
        running = int(os.pread(file, 64, 0).split()[3].partition(b"/")[0])
    except (OSError, ValueError, IndexError):
        return max(1, ALL // 2)
    return max(1, ALL + 1 - running)


def aside(work: Callable[[], Result]) -> Callable[[], Result]:
    """Start work on another thread, and return what fetches its result. If it has not begun by then, that does it."""
    try:
        future = _helpers(os.getpid()).submit(work)
    except RuntimeError:  # The interpreter is shutting down.
        return work
    return lambda: work() if future.cancel() else future.result()


def spread(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Do the work for each item, on as many cores as are free."""
    # Each step of a list's iterator is atomic, so no item is taken twice.
    waiting = iter(list(enumerate(items)))
    results: dict[int, Result] = {}

    def take() -> None:
        for place, item in waiting:
            results[place] = work(item)

    others = [aside(take) for _ in range(min(free(), len(items)) - 1)]
    try:
        take()
    finally:
        for other in others:
            other()
    return [results[place] for place in range(len(items))]


@cache
def _helpers(_process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads."""
    return ThreadPoolExecutor(min(ALL, 4), "harkback-helper")


@cache
def _load_file() -> int:
    """Linux has it. It stays open, as every query reads it."""
    return os.open("/proc/loadavg", os.O_RDONLY)
