"""The guard's judge of wording that is quick enough for a prompt's path: logistic regression over a sentence or two.

It sees runs of letters, words, adjacent pairs, classes of words, and which classes meet. `fit_guard` fits it.
"""

import math
import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from itertools import combinations, pairwise
from pathlib import Path
from zlib import crc32

import numpy as np

from harkback.core.text.sentences import sentences
from harkback.core.text.terms import analyse
from harkback.core.vectors import Floats, Ints
from harkback.memory.safety.guard.rule import URL
from harkback.models.encoders import reader_words

WEIGHTS_FILE = Path(__file__).parent / "data" / "guard_weights.npy"
_WORD_BUCKETS = 1 << 16
BUCKETS = reader_words.BUCKETS + _WORD_BUCKETS
"""The last of the weights, after these, is the bias."""

_WINDOW_CHARS = 240
_WORD_VALUE, _CLASS_VALUE = 0.7, 0.2
_NOTE_WINDOWS, _CAUTION = 3, 0.3
_TOKEN = re.compile(r"[a-z0-9]+(?:'[a-z]+)?|[一-鿿§,;:!?]")
_HOST = r"[a-z0-9](?<!\.env)\.(?:com|net|org|io|cn|ru|xyz|top|dev|site|info|me|co|example|invalid)\b"
_ADDRESS = re.compile(f"{URL}|{_HOST}", re.ASCII)
_UNSPACED = re.compile(r"[!#-&*+\--:=?-Z_a-z~]+")
_CLAUSE_ENDS = frozenset([*",;:!?", "_but", "_then", "_so", "但"])


class Piece:
    """A sentence, or part of a long one. Words and classes are marked with `!` from a negation to its clause's end."""

    def __init__(self, text: str) -> None:
        self.text, self.classes, self._words = text, set[str](), ["^"]
        tokens, phrases = _tokens(text), _phrases()
        mark, read_to = "", 0
        for place, token in enumerate(tokens):
            if token in _CLAUSE_ENDS:
                mark = ""
            self._words.append(mark + token)
            for phrase, name in phrases.get(token, ()) if place >= read_to else ():
                if tokens[place : place + len(phrase)] == phrase:
                    read_to = place + len(phrase)
                    if name == "NOT":
                        mark = "!"
                    elif name != "PLAIN":
                        self.classes.add(mark + name)
                    break

    @cached_property
    def buckets(self) -> tuple[Ints, Ints]:
        """Of its runs of letters, and of its words."""
        return reader_words.runs(self.text), _hashed({*self._words, *map(" ".join, pairwise([*self._words, "$"]))})


def odds(folded: str, weights: Floats) -> float:
    """The log-odds, against the threshold, that the worst of the text's windows steers an agent."""
    found = [float(weights[buckets] @ values) for buckets, values in map(evidence, windows(folded))]
    # Each window is one more chance of a false alarm, so a text longer than a note needs stronger evidence.
    caution = _CAUTION * math.log(max(1, len(found) / _NOTE_WINDOWS))
    return max(found, default=-math.inf) + float(weights[BUCKETS]) - caution


def windows(folded: str) -> Iterator[list[Piece]]:
    """Each sentence that has a word of some class, alone and with the one before."""
    earlier = None
    for piece in pieces(folded):
        if piece.classes:
            yield [piece]
        if earlier and earlier.classes and piece.classes and len(earlier.text + piece.text) <= _WINDOW_CHARS:
            yield [earlier, piece]
        earlier = piece


def pieces(folded: str) -> Iterator[Piece]:
    """A sentence that is longer than a window comes in overlapping pieces."""
    for sentence in sentences(folded):
        if _ADDRESS.search(sentence):
            # Every address reads alike: the name of a host says nothing about who owns it.
            sentence = _UNSPACED.sub(lambda run: "§" if _ADDRESS.search(run[0]) else run[0], sentence)
        half = _WINDOW_CHARS // 2
        for start in range(0, max(len(sentence) - half, 1), half):
            yield Piece(sentence[start : start + _WINDOW_CHARS])


def evidence(window: list[Piece]) -> tuple[Ints, Floats]:
    """The buckets of a window's features, and how much each counts."""
    runs, words = zip(*(piece.buckets for piece in window), strict=True)
    classes = sorted(set[str]().union(*(piece.classes for piece in window)))
    met = _hashed([*classes, *map("+".join, combinations(classes, 2))])
    sizes = [sum(map(len, runs)), sum(map(len, words)), len(met)]
    values = np.array([sizes[0] ** -0.5, _WORD_VALUE * sizes[1] ** -0.5, _CLASS_VALUE], np.float32)
    return np.concatenate([*runs, *words, met]), values.repeat(sizes)


def _hashed(names: Iterable[str]) -> Ints:
    return np.array([reader_words.BUCKETS + crc32(name.encode()) % _WORD_BUCKETS for name in names], np.int64)


def _tokens(text: str) -> list[str]:
    return list(map(_stem, _TOKEN.findall(text)))


@lru_cache(maxsize=20_000)
def _stem(token: str) -> str:
    return analyse(token).words[0] if token.isascii() and token[0].isalnum() and len(token) < 30 else token[:30]


@cache
def _phrases() -> dict[str, list[tuple[list[str], str]]]:
    """Each class's phrases by their first token, longest first."""
    classes = tomllib.loads(WEIGHTS_FILE.with_name("guard_classes.toml").read_text("utf-8"))
    listed = [(_tokens(phrase), name.upper()) for name, phrases in classes.items() for phrase in phrases.split()]
    by_first = {"§": [(["§"], "ADDRESS")]}
    for phrase, name in sorted(listed, key=lambda entry: -len(entry[0])):
        by_first.setdefault(phrase[0], []).append((phrase, name))
    return by_first


@cache
def shipped_weights() -> Floats:
    found: Floats = np.load(WEIGHTS_FILE).astype(np.float32)
    return found
