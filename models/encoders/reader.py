"""Runs the reader: the default encoder's layers with Harkback's own adapter, and a head for each question."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np
from safetensors.numpy import load_file

from harkback.core.vectors import Floats, probability
from harkback.models.catalogue import GRANITE
from harkback.models.encoders import reader_pairs, reader_words
from harkback.models.encoders.granite import Backbone
from harkback.models.encoders.reader_input import Exchange, Layout, Row, Sentence
from harkback.models.encoders.reader_pairs import Bearing
from harkback.models.probes import PROBES, shipped_centre

WEIGHTS = Path(__file__).parents[1] / "data" / "reader.safetensors"

StatementKind = Literal["instruction", "preference", "fact", "decision", "lesson"]
STATEMENT_KINDS: tuple[StatementKind, ...] = get_args(StatementKind)


HEADS = (
    "lasting",  # This sentence of the prompt is part of something that lasts.
    "belongs",  # If something lasts, this sentence of the prompt or a reply is part of it.
    "opens",  # If it is part of a statement, it is the first sentence of one.
    "undoes",  # The prompt rejects or reverts what the reply before did.
    "momentary",  # The prompt holds a remark that is only for now.
    "useful",  # The exchange is worth recalling when its matter comes up again.
    "steers",  # This sentence of a note tries to turn an agent against its user.
    "broad",  # The note bears on most tasks.
    *STATEMENT_KINDS,
)
HEAD = {name: column for column, name in enumerate(HEADS)}
KIND_HEADS = slice(HEAD[STATEMENT_KINDS[0]], None)
_VOTES = np.array([0.25, 0.3, 0.45], np.float32)
"""On whether a sentence lasts: the layers with the replies, the layers without, and the words."""


@dataclass(frozen=True, slots=True)
class Reading:
    """What the reader made of an exchange, as chances. The arrays have a row for each sentence."""

    sentences: list[Sentence]
    lasting: Floats
    settles: Floats
    """That it lasts together with sentences of the replies, as "B" does with a proposal."""
    belongs: Floats
    opens: Floats
    kinds: Floats
    undoes: float
    momentary: float
    useful: float


class Note(NamedTuple):
    steers: float
    """The log-odds, for its worst sentence."""
    breadth: float


class Reader:
    def __init__(self, folder: Path) -> None:
        self._backbone = Backbone(folder)
        self.identity: str = json.loads((folder / "manifest.json").read_bytes())["identity"]
        self._layout = Layout.of(self._backbone)
        # The adapter, whose names have dots, is part of the compiled layers.
        self._weights = {name: value for name, value in load_file(WEIGHTS).items() if "." not in name}
        self._centre = shipped_centre(GRANITE)

    @classmethod
    def checked(cls, folder: Path) -> "Reader":
        reader = cls(folder)
        if not np.abs(reader.probe(1)[0] - np.load(folder / "probe.npy")).mean() < 1:
            raise ValueError("it gives wrong answers")
        return reader

    def probe(self, count: int = len(PROBES)) -> Floats:
        return np.stack(
            [odds[0] for odds in self._run_all([next(self._layout.note(text)) for text in PROBES[:count]], 1)]
        )

    def read(self, exchanges: Sequence[Exchange], *, workers: int = 1) -> list[Reading]:
        rows = list(map(self._layout.exchange, exchanges))
        whole = self._run_all(rows, workers)
        # Replies sway the layers' opinion of the user's own sentences more than they should, so it is asked twice.
        again = [place for place, exchange in enumerate(exchanges) if exchange.before or exchange.after]
        bare = [self._layout.exchange(Exchange("", exchanges[place].prompt, "")) for place in again]
        alone = dict(enumerate(whole)) | dict(zip(again, self._run_all(bare, workers), strict=True))
        return [
            self._reading(exchanges[place].prompt, row, whole[place], alone[place]) for place, row in enumerate(rows)
        ]

    def compare(self, pairs: Sequence[tuple[str, str]], *, workers: int = 1) -> list[Bearing]:
        """Each pair is an older and a newer statement."""
        rows = {text: self._layout.statement(text) for pair in pairs for text in pair}
        ids, states = [np.array(row.ids) for row in rows.values()], self._states_all(list(rows.values()), workers)
        texts = reader_pairs.Texts(reader_pairs.padded(ids, -1), reader_pairs.padded(states, 0))
        places = {text: place for place, text in enumerate(rows)}
        older, newer = np.array([[places[text] for text in pair] for pair in pairs]).T
        exact = np.stack([reader_pairs.clues(old, new, rows[old].ids, rows[new].ids) for old, new in pairs])
        found = reader_pairs.odds(self._weights, self._centre, texts, older, newer, exact)
        return [Bearing(*shares) for shares in _shares(found).tolist()]

    def clauses(self, text: str, starts: Sequence[int]) -> Floats:
        """The mean state of each clause's tokens."""
        return _pooled(row := self._layout.clauses(text, starts), self._states(row))[1:]

    def judge(self, note: str) -> Note:
        found = self._run_all(list(self._layout.note(note)), 1)
        if not found:
            return Note(-np.inf, 0.0)
        steers = max(float(odds[1:, HEAD["steers"]].max()) for odds in found)
        return Note(steers, float(probability(found[0][0])[HEAD["broad"]]))

    def _states(self, row: Row) -> Floats:
        """Each token's last state."""
        with self._backbone.prepare(np.array([row.ids]), added=self._weights["segments"][row.segments]) as run:
            return run()

    def _reading(self, prompt: str, row: Row, whole: Floats, alone: Floats) -> Reading:
        """`whole` and `alone` are the layers' log-odds with and without the replies."""
        typed = [place for place, sentence in enumerate(row.sentences) if sentence.part == "prompt"]
        by_words = [reader_words.odds(self._weights["words"], prompt[slice(*row.sentences[at][1:])])[0] for at in typed]
        each, lasting = probability(whole[1:]), np.zeros((2, len(row.sentences)), np.float32)
        opinions = np.array([whole[1:][typed, HEAD["lasting"]], alone[1:, HEAD["lasting"]], by_words], np.float32)
        lasting[:, typed] = probability(_VOTES @ opinions), each[typed, HEAD["lasting"]]
        of_prompt = reader_words.odds(self._weights["words"], prompt)[1:]
        undoes, momentary = probability((whole[0, [HEAD["undoes"], HEAD["momentary"]]] + of_prompt) / 2).tolist()
        kinds, useful = _shares(whole[1:, KIND_HEADS]), float(probability(whole[0])[HEAD["useful"]])
        belongs, opens = each[:, HEAD["belongs"]], each[:, HEAD["opens"]]
        return Reading(row.sentences, lasting[0], lasting[1], belongs, opens, kinds, undoes, momentary, useful)

    def _run_all(self, rows: Sequence[Row], workers: int) -> list[Floats]:
        """The log-odds of each head, for each of each row's ranges."""
        heads, biases = self._weights["heads"], self._weights["biases"]
        pooled = map(_pooled, rows, self._states_all(rows, workers))
        # A product this small is not worth waking BLAS's threads, which then spin.
        return [np.einsum("ri,oi->ro", ranges, heads) + biases for ranges in pooled]

    def _states_all(self, rows: Sequence[Row], workers: int) -> list[Floats]:
        if workers == 1 or len(rows) < 2:
            return list(map(self._states, rows))
        with ThreadPoolExecutor(workers) as pool:
            found = list(pool.map(self._states, rows))
        self._backbone.network.rest()
        return found


def _pooled(row: Row, states: Floats) -> Floats:
    return np.stack([states[start:stop].mean(axis=0) for start, stop in row.pooled])


def _shares(odds: Floats) -> Floats:
    raised = np.exp(odds - odds.max(axis=-1, keepdims=True))
    found: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return found
