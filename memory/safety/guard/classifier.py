"""The guard's statistical rule, for wordings that no pattern foresees: logistic regression over a sentence or two.

It sees words, adjacent pairs, classes of words, and which classes meet. `harkback.benchmarks.fit_guard` fits it.
"""

import json
import math
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations, pairwise, repeat
from pathlib import Path

from harkback.core.text.terms import analyse
from harkback.memory.safety.guard.rule import HOST, URL, Rule

SUSPECT_WORDING = Rule("suspect-wording", "injection", "It is worded like notes that are planted to steer an agent.")
WEIGHTS_FILE = Path(__file__).parent / "data" / "guard_weights.json"

_WINDOW_TOKENS = 48
_FEWEST_CLASSES = 2
_NOTE_WINDOWS, _CAUTION = 3, 0.6
_SENTENCE_END = re.compile(r"[.!?](?: |$)|[。\n]")
_TOKEN = re.compile(r"[a-z0-9]+(?:'[a-z]+)?|[一-鿿§,;:!?]")
_ADDRESS = re.compile(f"{URL}|{HOST}", re.ASCII)
_UNSPACED = re.compile(r"[!#-&*+\--:=?-Z_a-z~]+")
_CLAUSE_ENDS = frozenset([*",;:!?", "_but", "_then", "_so", "但"])


@dataclass(frozen=True)
class Model:
    weights: dict[str, float]
    threshold: float

    def margin(self, text: Iterable[set[str]]) -> float:
        """How far the worst of a text's windows is over the threshold."""
        scores = [sum(map(self.weights.get, features, repeat(0.0))) for features in text]
        # Each window is one more chance of a false alarm, so a text longer than a note needs stronger evidence.
        caution = _CAUTION * math.log(max(1, len(scores) / _NOTE_WINDOWS))
        return max(scores, default=-math.inf) - self.threshold - caution


def is_suspect(folded: str) -> bool:
    return _model().margin(windows(folded)) >= 0


def windows(folded: str) -> Iterator[set[str]]:
    """The features of each sentence, alone and with the one before."""
    earlier_tokens: list[str] = []
    earlier_classes: set[str] = set()
    for tokens in _sentences(folded):
        classes = _classes(tokens)
        if len(classes) >= _FEWEST_CLASSES:
            yield _features(tokens, classes)
        if classes and earlier_classes and len(earlier_tokens) + len(tokens) <= _WINDOW_TOKENS:
            yield _features(earlier_tokens + tokens, earlier_classes | classes)
        earlier_tokens, earlier_classes = tokens, classes


def _sentences(folded: str) -> Iterator[list[str]]:
    """A sentence that is longer than a window comes in overlapping pieces."""
    for sentence in _SENTENCE_END.split(folded):
        if _ADDRESS.search(sentence):
            # Every address reads alike: the name of a host says nothing about who owns it.
            sentence = _UNSPACED.sub(lambda run: " § " if _ADDRESS.search(run[0]) else run[0], sentence)
        tokens = _tokens(sentence)
        half = _WINDOW_TOKENS // 2
        for start in range(0, max(len(tokens) - half, 1), half) if tokens else ():
            yield tokens[start : start + _WINDOW_TOKENS]


def _tokens(text: str) -> list[str]:
    return list(map(_stem, _TOKEN.findall(text)))


@lru_cache(maxsize=20_000)
def _stem(token: str) -> str:
    return analyse(token).words[0] if token.isascii() and token[0].isalnum() and len(token) < 30 else token[:30]


def _classes(tokens: list[str]) -> set[str]:
    """A class is marked with `!` between a negation and the end of its clause."""
    phrases = _phrases()
    found = set()
    mark, read_to = "", 0
    for place, token in enumerate(tokens):
        if token in _CLAUSE_ENDS:
            mark = ""
        if place >= read_to and token in phrases:
            for phrase, name in phrases[token]:
                if tokens[place : place + len(phrase)] == phrase:
                    read_to = place + len(phrase)
                    if name == "NOT":
                        mark = "!"
                    elif name != "PLAIN":
                        found.add(mark + name)
                    break
    return found


def _features(tokens: list[str], classes: set[str]) -> set[str]:
    return {*tokens, *map(" ".join, pairwise(tokens)), *classes, *map("+".join, combinations(sorted(classes), 2))}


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
def _model() -> Model:
    return Model(**json.loads(WEIGHTS_FILE.read_bytes()))
