"""How long `remember` takes with all its checks, against `search` on the same store in the same run."""

import random
import statistics
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harkback.benchmarks.scratch import scratch_copy
from harkback.core.errors import InputError, RefusedError
from harkback.core.records import Author, Record
from harkback.store import Store, open

_AUTHORS: tuple[Author, ...] = ("user", "agent")
_WARM_UP = 10
_SAMPLED = 10_000


@dataclass(frozen=True, slots=True)
class Timing:
    operation: str
    median_ms: float
    p95_ms: float
    ratio: float
    """Its median over that of a search."""


@dataclass(frozen=True, slots=True)
class WriteReport:
    records: int
    timings: list[Timing]


def remember_against_search(home: Path, *, rounds: int = 200, seed: int = 0) -> WriteReport:
    """Time searches and synced writes by turns, on a copy beside the store, with new texts of one length for both."""
    with scratch_copy(home) as copy, open(copy, background=False, approval_queue_size=10 * rounds + 100) as store:
        store.wait_indexed()
        status = store.status()
        return WriteReport(status.memories + status.turns, _measure(store, rounds, random.Random(seed)))


def _measure(store: Store, rounds: int, chance: random.Random) -> list[Timing]:
    stored = store.records(all_projects=True, limit=_SAMPLED)
    if not stored:
        raise InputError("The store has no memories to make texts from.")
    ((project, _),) = Counter(record.project for record in stored).most_common(1)
    operations: dict[str, Callable[[str], object]] = {"search": partial(store.search, project=project)}
    operations |= {f"remember as the {by}": partial(store.remember, project=project, author=by) for by in _AUTHORS}
    spent: dict[str, list[float]] = {name: [] for name in operations}
    for _ in range(_WARM_UP + rounds):
        # Each round starts with a search that is not timed, so that no timed one pays for a write's changes.
        store.search(_new_text(stored, chance), project=project)
        for name, operation in operations.items():
            text, start = _new_text(stored, chance), time.perf_counter()
            try:
                operation(text)
            except RefusedError:
                continue
            spent[name].append((time.perf_counter() - start) * 1000)
    base = statistics.median(spent["search"][_WARM_UP:])
    return [_timing(name, sorted(times[_WARM_UP:]), base) for name, times in spent.items()]


def _new_text(stored: list[Record], chance: random.Random) -> str:
    """The start of one memory and the end of another: it has neighbours in the store, and is not in it."""
    first, second = (record.text[:160] for record in chance.choices(stored, k=2))
    return f"{first[: len(first) // 2 + 1].rsplit(' ', 1)[0]} {second[len(second) // 2 :].split(' ', 1)[-1]}"


def _timing(name: str, times: list[float], base: float) -> Timing:
    median = statistics.median(times)
    return Timing(name, median, times[len(times) * 95 // 100], median / base)
