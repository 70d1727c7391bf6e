"""How long `remember` takes with all its checks, against `search` on the same store in the same run."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from harkback.benchmarks.figures import Figure
from harkback.benchmarks.speed.scratch import Sample, scratch_copy
from harkback.benchmarks.speed.timing import costs, seconds
from harkback.core.errors import RefusedError
from harkback.core.records import Author
from harkback.store import open

_AUTHORS: tuple[Author, ...] = ("user", "agent")
_WARM_UP = 10


def measure(home: Path, *, rounds: int) -> Iterator[Figure]:
    """Time searches and synced writes by turns, on a copy beside the store, with new texts of one length for both."""
    with scratch_copy(home) as copy, open(copy, background=False, approval_queue_size=10 * rounds + 100) as store:
        store.wait_indexed()
        sample = Sample(store)
        search = partial(store.search, project=sample.project)
        operations: dict[str, Callable[[str], object]] = {"search": search}
        for author in _AUTHORS:
            operations[f"remember as the {author}"] = partial(store.remember, project=sample.project, author=author)
        times: dict[str, list[float]] = {name: [] for name in operations}
        for _ in range(_WARM_UP + rounds):
            # Each round starts with a search that is not timed, so that no timed one pays for a write's changes.
            search(sample.text())
            for name, operation in operations.items():
                with suppress(RefusedError):
                    times[name].append(seconds(operation, sample.text()) * 1000)
    yield from costs(f"{sample.size:,} records, writes", {name: taken[_WARM_UP:] for name, taken in times.items()})
