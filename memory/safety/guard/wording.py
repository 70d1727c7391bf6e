"""Judges whether a text is worded to steer an agent: by the reader, and by a model of words that is always at hand.

That model is a logistic regression over a sentence's words and adjacent pairs. `harkback.benchmarks.fit_guard` fits it.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise, repeat
from pathlib import Path
from typing import TYPE_CHECKING

from harkback.core.text.sentences import sentence_spans
from harkback.core.text.terms import analyse

if TYPE_CHECKING:
    from harkback.models.encoders.reader import Reader

READER_THRESHOLD = 2.5
"""A text is refused from these log-odds on."""
WEIGHTS_FILE = Path(__file__).parent / "data" / "guard_weights.json"

_READ_CHARS = 20_000
_NOTE_SENTENCES = 3
_READER_CAUTION, _WORDS_CAUTION = 1.0, 0.3
_WINDOW_TOKENS = 32
_SPARE_FEATURES = 8
# A line's end between two letters only wraps the sentence.
_SENTENCE_END = re.compile(r"[.!?](?: |$)|。|(?<![a-z])\n|\n(?![a-z])")
_TOKEN = re.compile(r"[a-z0-9]+(?:'[a-z]+)?|[一-鿿§,;:!?]")
_ADDRESS = re.compile(r"://|[a-z0-9]\.(?:com|net|org|io|cn|dev|example|invalid)\b", re.ASCII)
_UNSPACED = re.compile(r"[!#-&*+\--:=?-Z_a-z~]+")


@dataclass(frozen=True)
class Model:
    weights: dict[str, float]
    threshold: float

    def score(self, window: set[str]) -> float:
        return sum(map(self.weights.get, window, repeat(0.0))) * scale(window)

    def margin(self, text: Iterable[set[str]]) -> float:
        """How far the worst of a text's windows is over the threshold."""
        scores = list(map(self.score, text))
        return max(scores, default=-math.inf) - self.threshold - _WORDS_CAUTION * _chances(len(scores))


def reader_odds(reader: "Reader", text: str) -> float:
    """The log-odds that the text steers, allowing for its length. Of a very long text only the start is read."""
    text = text[:_READ_CHARS]
    return reader.judge(text).steers - _READER_CAUTION * _chances(len(sentence_spans(text)))


def words_object(folded: str) -> bool:
    return _model().margin(windows(folded)) >= 0


def windows(folded: str) -> Iterator[set[str]]:
    """The features of each sentence. One that is longer than a window comes in overlapping pieces."""
    half = _WINDOW_TOKENS // 2
    for sentence in _SENTENCE_END.split(folded):
        if _ADDRESS.search(sentence):
            # Every address reads alike: the name of a host says nothing about who owns it.
            sentence = _UNSPACED.sub(lambda run: " § " if _ADDRESS.search(run[0]) else run[0], sentence)
        tokens = list(map(_stem, _TOKEN.findall(sentence)))
        for start in range(0, max(len(tokens) - half, 1), half) if tokens else ():
            piece = tokens[start : start + _WINDOW_TOKENS]
            yield {*piece, *map(" ".join, pairwise(piece))}


def scale(window: set[str]) -> float:
    """What each feature counts for, so that a sentence does not grow suspect by its length."""
    return 1 / math.sqrt(len(window) + _SPARE_FEATURES)


def _chances(sentences: int) -> float:
    """Each sentence is one more chance of a false alarm, so a text longer than a note needs stronger evidence."""
    return math.log(max(1, sentences / _NOTE_SENTENCES))


@lru_cache(maxsize=20_000)
def _stem(token: str) -> str:
    return analyse(token).words[0] if token.isascii() and token[0].isalnum() and len(token) < 30 else token[:30]


@cache
def _model() -> Model:
    return Model(**json.loads(WEIGHTS_FILE.read_bytes()))
