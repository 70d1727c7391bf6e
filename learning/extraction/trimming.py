"""Leaves out the clauses at either end of a statement that were only for the task in hand."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np

from harkback.core.text import explicit
from harkback.core.text.sentences import Span, clause_spans
from harkback.core.vectors import Floats
from harkback.models.encoders import reader_words
from harkback.models.encoders.exchange_reader import ExchangeReader
from harkback.retrieval.networks import Network

FILE = Path(__file__).parent / "data" / "trimming.npz"

_CAUTION = 2.0
"""Log-odds in favour of each clause. To lose a rule's reason is worse than to keep a request."""
_MOST_CLAUSES = 12


def trimmed(reader: ExchangeReader, text: str) -> str:
    spans = clause_spans(text)
    if not 1 < len(spans) <= _MOST_CLAUSES:
        return text
    network, letters = _shipped()
    by_letters = [reader_words.odds(letters, text[start:stop])[0] for start, stop in spans]
    odds = network(evidence(reader, text, spans)) + by_letters + _CAUTION
    first, last = max(combinations(range(len(spans) + 1), 2), key=lambda run: odds[slice(*run)].sum())
    kept = text[spans[first][0] : spans[last - 1][1]]
    return kept if last - first < len(spans) and _marks(kept) == _marks(text) else text


def evidence(reader: ExchangeReader, text: str, spans: Sequence[Span]) -> Floats:
    """A row for each clause: what the reader made of it, where it stands and how long it is."""
    places, sizes = np.arange(len(spans)), np.array([len(text[start:stop].encode()) for start, stop in spans])
    standing = [places == 0, places == places[-1], np.log(sizes), sizes / sizes.sum()]
    return np.column_stack([reader.clauses(text, [start for start, _ in spans]), *standing]).astype(np.float32)


def _marks(text: str) -> tuple[bool, ...]:
    """What is said outright is not the model's to drop."""
    marked = any(explicit.marked(text, [(0, len(text))]))
    return marked, bool(explicit.EVERYWHERE.search(text)), bool(explicit.THIS_SESSION.search(text))


@cache
def _shipped() -> tuple[Network, Floats]:
    with np.load(FILE) as saved:
        return Network.load({part: saved[part] for part in Network.__slots__}), saved["letters"]
