"""Runs a model on many texts, in batches and on several cores."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from harkback.core.vectors import Floats, Ints


def run_batches(run: Callable[[Ints], Floats], tokens: Sequence[Sequence[int]], *, size: int, workers: int) -> Floats:
    """Give `run` the texts in batches of one length and up to `size` tokens, and return its rows in their order."""
    if len(tokens) == 1:
        return run(np.array(tokens, np.int64))
    batches = list(_batches(tokens, size))
    inputs = (np.array([tokens[place] for place in batch], np.int64) for batch in batches)
    if workers == 1:
        rows = np.concatenate(list(map(run, inputs)))
    else:
        with ThreadPoolExecutor(workers) as pool:
            rows = np.concatenate(list(pool.map(run, inputs)))
    return rows[np.argsort(np.concatenate(batches))]


def _batches(tokens: Sequence[Sequence[int]], most_tokens: int) -> Iterator[list[int]]:
    by_length = defaultdict(list)
    for place, ids in enumerate(tokens):
        by_length[len(ids)].append(place)
    for length, places in sorted(by_length.items(), reverse=True):
        size = max(1, most_tokens // length)
        for start in range(0, len(places), size):
            yield places[start : start + size]
