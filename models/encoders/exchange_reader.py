"""The part of the reader that reads a prompt with its replies. Only learning needs it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from harkback.core.vectors import Floats, probability
from harkback.models.encoders import reader_words
from harkback.models.encoders.reader import Reader
from harkback.models.encoders.reader_input import Exchange, Row, Sentence
from harkback.models.encoders.reader_layers import ReaderLayers, shares

WEIGHTS = Path(__file__).parents[1] / "data" / "exchange_reader.safetensors"

StatementKind = Literal["instruction", "preference", "fact", "decision", "lesson"]
STATEMENT_KINDS: tuple[StatementKind, ...] = get_args(StatementKind)

HEADS = (
    "lasting",  # This sentence of the prompt is part of something that lasts.
    "belongs",  # If something lasts, this sentence of the prompt or a reply is part of it.
    "opens",  # If it is part of a statement, it is the first sentence of one.
    "undoes",  # The prompt rejects or reverts what the reply before did.
    "momentary",  # The prompt holds a remark that is only for now.
    "useful",  # The exchange is worth recalling when its matter comes up again.
    *STATEMENT_KINDS,
)
_HEAD = {name: column for column, name in enumerate(HEADS)}
_VOTES = np.array([0.15, 0.25, 0.4, 0.2], np.float32)
"""On whether a sentence lasts, as read with the replies, in its prompt, by itself, and by its letters. Each errs in its
own way."""
_HOPELESS = -4.5
"""Most sentences are this unlikely in their prompt, and are not read by themselves."""
_FRAGMENT_WORDS, _FRAGMENT_BYTES = 2, 20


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


class ExchangeReader:
    def __init__(self, layers: ReaderLayers, reader: Reader) -> None:
        self._layers, self._reader = layers, reader

    def read(self, exchanges: Sequence[Exchange], *, workers: int = 1) -> list[Reading]:
        layers = self._layers
        rows = list(map(layers.layout.exchange, exchanges))
        whole = layers.odds(rows, workers)
        again = [place for place, exchange in enumerate(exchanges) if exchange.before or exchange.after]
        bare = [layers.layout.exchange(Exchange("", exchanges[place].prompt, "")) for place in again]
        without = dict(enumerate(whole)) | dict(zip(again, layers.odds(bare, workers), strict=True))
        typed = [
            list(zip(_typed(exchange.prompt, row), without[place][1:, _HEAD["lasting"]].tolist(), strict=True))
            for place, (exchange, row) in enumerate(zip(exchanges, rows, strict=True))
        ]
        hopeful = {text for sentences in typed for text, odds in sentences if odds > _HOPELESS}
        alone, readings = self._reader.lasting(hopeful, workers=workers), []
        for exchange, row, found, sentences in zip(exchanges, rows, whole, typed, strict=True):
            opinions = [
                (odds, alone[text] if odds > _HOPELESS else odds, reader_words.odds(layers.weights["words"], text)[0])
                for text, odds in sentences
            ]
            readings.append(self._reading(exchange.prompt, row, found, np.array(opinions, np.float32).reshape(-1, 3).T))
        return readings

    def clauses(self, text: str, starts: Sequence[int]) -> Floats:
        """The mean state of each clause's tokens."""
        return self._layers.pooled([self._layers.layout.clauses(text, starts)])[0][1:]

    def _reading(self, prompt: str, row: Row, odds: Floats, opinions: Floats) -> Reading:
        """`opinions` has the further log-odds that each typed sentence lasts."""
        typed = [place for place, sentence in enumerate(row.sentences) if sentence.part == "prompt"]
        each, lasting = probability(odds[1:]), np.zeros((2, len(row.sentences)), np.float32)
        voted = _VOTES @ np.vstack([odds[1:][typed, _HEAD["lasting"]], opinions])
        lasting[:, typed] = probability(voted), each[typed, _HEAD["lasting"]]
        of_prompt = reader_words.odds(self._layers.weights["words"], prompt)[1:]
        undoes, momentary = probability((odds[0, [_HEAD["undoes"], _HEAD["momentary"]]] + of_prompt) / 2).tolist()
        kinds, useful = shares(odds[1:, -len(STATEMENT_KINDS) :]), float(probability(odds[0])[_HEAD["useful"]])
        belongs, opens = each[:, _HEAD["belongs"]], each[:, _HEAD["opens"]]
        return Reading(row.sentences, lasting[0], lasting[1], belongs, opens, kinds, undoes, momentary, useful)


def _typed(prompt: str, row: Row) -> Iterator[str]:
    """Each typed sentence. A word or two say nothing by themselves, and come with the one before: "not npm. pnpm"."""
    before = ""
    for part, start, stop in row.sentences:
        if part == "prompt":
            text = prompt[start:stop]
            is_fragment = len(text.split()) <= _FRAGMENT_WORDS and len(text.encode()) <= _FRAGMENT_BYTES
            yield f"{before} {text}".lstrip() if is_fragment else text
            before = text
