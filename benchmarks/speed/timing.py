"""Times several systems on the same inputs, taking turns, so that the machine's moods touch all alike."""

import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from harkback.benchmarks.figures import Figure

Input = TypeVar("Input")


def race(
    systems: Mapping[str, Callable[[Input], object]], inputs: Sequence[Input], *, turn: int = 25
) -> dict[str, list[float]]:
    """Each system's milliseconds for each input, which it is given once. It takes `turn` inputs at a time."""
    times: dict[str, list[float]] = {name: [] for name in systems}
    for start in range(0, len(inputs), turn):
        for name, system in systems.items():
            # Idle worker threads spin for a while, and would slow whoever comes next.
            time.sleep(0.05 if len(systems) > 1 else 0)
            times[name] += [seconds(system, item) * 1000 for item in inputs[start : start + turn]]
    return times


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def process_seconds(code: str) -> float:
    """The best of three fresh interpreters."""
    command = [sys.executable, "-c", code]
    return min(seconds(lambda: subprocess.run(command, check=True, capture_output=True)) for _ in range(3))


def standings(subject: str, times: Mapping[str, Sequence[float]]) -> list[Figure]:
    """Each system's percentiles, and how many times faster the first one is."""
    figures = []
    ours = next(iter(times))
    for name, taken in times.items():
        figures += percentiles(subject, name, taken)
        for rank in (50, 95) if name != ours else ():
            ratio = float(np.percentile(taken, rank) / np.percentile(times[ours], rank))
            figures.append(Figure(subject, name, f"{ours} faster at p{rank}", ratio, "speedup"))
    return figures


def percentiles(subject: str, name: str, taken: Sequence[float]) -> list[Figure]:
    return [Figure(subject, name, f"p{rank} ms", float(np.percentile(taken, rank)), "plain") for rank in (50, 95)]


def costs(subject: str, times: Mapping[str, Sequence[float]]) -> list[Figure]:
    """Each one's percentiles, and its median over that of the first."""
    first = next(iter(times))
    figures = []
    for name, taken in times.items():
        ratio = float(np.median(taken) / np.median(times[first]))
        figures += [*percentiles(subject, name, taken), Figure(subject, name, f"to {first}", ratio, "cost")]
    return figures
