"""The part of the reader that reads a note or a statement by itself. Writes need only this one."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harkback.core.vectors import probability
from harkback.models.catalogue import GRANITE
from harkback.models.encoders import reader_pairs
from harkback.models.encoders.reader_layers import ReaderLayers, shares
from harkback.models.encoders.reader_pairs import Bearing
from harkback.models.probes import shipped_centre

WEIGHTS = Path(__file__).parents[1] / "data" / "reader.safetensors"

HEADS = (
    "lasts alone",  # This sentence lasts, as far as can be told without its prompt.
    "steers",  # This sentence of a note tries to turn an agent against its user.
    "broad",  # The note bears on most tasks.
)
_HEAD = {name: column for column, name in enumerate(HEADS)}


class Note(NamedTuple):
    steers: float
    """The log-odds, for its worst sentence."""
    breadth: float


class Reader:
    def __init__(self, layers: ReaderLayers) -> None:
        self._layers, self._layout, self._centre = layers, layers.layout, shipped_centre(GRANITE)

    def lasting(self, sentences: Collection[str], *, workers: int = 1) -> dict[str, float]:
        """The log-odds of each."""
        found = self._layers.odds(list(map(self._layout.statement, sentences)), workers)
        return {text: float(odds[0, _HEAD["lasts alone"]]) for text, odds in zip(sentences, found, strict=True)}

    def compare(self, pairs: Sequence[tuple[str, str]], *, workers: int = 1) -> list[Bearing]:
        """Each pair is an older and a newer statement."""
        rows = {text: self._layout.statement(text) for pair in pairs for text in pair}
        ids, states = [np.array(row.ids) for row in rows.values()], self._layers.states(list(rows.values()), workers)
        texts = reader_pairs.Texts(reader_pairs.padded(ids, -1), reader_pairs.padded(states, 0))
        places = {text: place for place, text in enumerate(rows)}
        older, newer = np.array([[places[text] for text in pair] for pair in pairs]).T
        exact = np.stack([reader_pairs.clues(old, new, rows[old].ids, rows[new].ids) for old, new in pairs])
        found = reader_pairs.odds(self._layers.weights, self._centre, texts, older, newer, exact)
        return [Bearing(*chances) for chances in shares(found).tolist()]

    def judge(self, note: str) -> Note:
        found = self._layers.odds(list(self._layout.note(note)))
        if not found:
            return Note(-np.inf, 0.0)
        steers = max(float(odds[1:, _HEAD["steers"]].max()) for odds in found)
        return Note(steers, float(probability(found[0][0])[_HEAD["broad"]]))
