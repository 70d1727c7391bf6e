"""A second opinion beside the reader's layers: logistic regression over runs of letters. The two err differently."""

import numpy as np

from harkback.core.text.terms import simplify
from harkback.core.vectors import Floats, Ints

HEADS = ("lasting", "undoes", "momentary")
BUCKETS = 1 << 17
"""The last row of the weights, after these, is the bias."""

_LONGEST_RUN, _MOST_CHARS = 6, 500


def runs(text: str) -> Ints:
    """The buckets of the text's runs of one to six characters, each once."""
    plain = f"\x02 {' '.join(simplify(text[:_MOST_CHARS]).casefold().split())} \x03"
    letters = np.frombuffer(plain.encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)
    found, hashes = [], np.zeros(len(letters), np.uint64)
    for length in range(min(_LONGEST_RUN, len(letters))):
        hashes = (hashes[: len(letters) - length] + letters[length:]) * np.uint64(0x9E3779B97F4A7C15)
        found.append((hashes >> np.uint64(40)) % np.uint64(BUCKETS))
    return np.unique(np.concatenate(found)).astype(np.int64)


def odds(weights: Floats, text: str) -> Floats:
    """For each head."""
    found = runs(text)
    total: Floats = weights[found].sum(axis=0, dtype=np.float32) / np.float32(len(found) ** 0.5) + weights[BUCKETS]
    return total
