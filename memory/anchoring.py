"""Checks whether the captured transcript shows that the user said something. A model's claim counts for nothing."""

import re
from collections.abc import Iterable, Iterator

from harkback.core.records import Record
from harkback.indexing.analysis import analyse
from harkback.retrieval.rivals import content_words, is_negated, relate

_NARRATION = frozenset(
    analyse("user users prefers wants likes said says asked team project uses 用户 喜欢 希望 要求 偏好").words
)
_QUOTED = re.compile(r"```.*?(?:```|\Z)|^\s*>[^\n]*", re.DOTALL | re.MULTILINE)
_SENTENCE = re.compile(r"(?:[^\n.!?;。！？；]|[.!?](?=\S))+[.!?;。！？；]?")
_CLAUSE = re.compile(r"[,，]\s*|\s+but\s+")
_READ_CHARS = 20_000


def said_in(text: str, turns: Iterable[Record]) -> Record | None:
    """The latest of the turns in which the user stated this."""
    words = set(content_words(text)) - _NARRATION
    for turn in sorted(turns, key=lambda turn: turn.at, reverse=True):
        if not words or (turn.role, turn.author, turn.status) != ("user", "user", "active"):
            continue
        if words <= set(analyse(turn.text[:_READ_CHARS]).words) and any(
            _states(part, text, words) for part in _statements(turn.text[:_READ_CHARS])
        ):
            return turn
    return None


def repeats(turn: str, text: str) -> bool:
    words = set(content_words(text))
    return bool(words) and any(words <= set(content_words(part)) for part in _statements(turn[:_READ_CHARS]))


def _statements(turn: str) -> Iterator[str]:
    """Clauses, sentences and short runs of sentences. What is pasted, quoted or asked is not stated."""
    sentences = [part.strip() for part in _SENTENCE.findall(_QUOTED.sub("\n", turn))]
    sentences = [part for part in sentences if part and not part.endswith(("?", "？"))]
    for place, sentence in enumerate(sentences):
        yield from (" ".join(sentences[place : place + length]) for length in (1, 2, 3))
        yield from _CLAUSE.split(sentence)


def _states(said: str, text: str, words: set[str]) -> bool:
    # Every word must be the user's: one added word can be the host that data is sent to.
    if not words <= set(content_words(said)) or is_negated(said) != is_negated(text):
        return False
    # The same words in another order can say the opposite: "pnpm, not npm".
    order = [[word for word in dict.fromkeys(content_words(part)) if word in words] for part in (said, text)]
    if order[0] != order[1] and (is_negated(text) or re.search(r"\b(?:over|than|instead|before|after)\b|比", text)):
        return False
    return relate(said, text, None) != "changed" or len(set(content_words(said))) > len(words)
