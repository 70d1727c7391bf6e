"""Finds the sentences of a long memory that its vector says little of. Each becomes a further passage."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from harkback.core.kinds import SCENE_KINDS
from harkback.core.text.sentences import Span, sentence_spans
from harkback.core.text.terms import analyse, topical
from harkback.core.vectors import Floats
from harkback.indexing.storage import vectors, writes
from harkback.indexing.storage.database import Database

_LEAST_BYTES, _LEAST_WORDS = 300, 4
_MOST_SHARED = 0.2
"""A sentence that shares more of its words with the rest is not worth embedding."""
_MOST_COSINE = 0.5
_DAMPING = 0.75
"""Out of its context a sentence resembles many questions that it does not answer, so its vector is shortened."""
_STOPS = ".!?。！？"


class Aside(NamedTuple):
    passage: int
    """The one that holds it."""
    span: Span
    """In that passage's text, less the space before it."""
    vector: Floats


def find(db: Database, texts: Mapping[int, str], own: Floats, embed: Callable[[list[str]], Floats]) -> list[Aside]:
    """`texts` are passages by their ids, and `own` has their vectors."""
    long = [passage for passage, text in texts.items() if len(text.encode()) >= _LEAST_BYTES]
    memories = vectors.of_kinds(db, long, SCENE_KINDS) if long else []
    likely = [(passage, span) for passage in memories for span in _apart(texts[passage])]
    if not likely:
        return []
    rows, found = dict(zip(texts, own, strict=True)), embed([texts[passage][slice(*span)] for passage, span in likely])
    asides = (Aside(passage, span, vector) for (passage, span), vector in zip(likely, found, strict=True))
    return [aside for aside in asides if aside.vector @ rows[aside.passage] < _MOST_COSINE]


def keep(db: Database, identity: str, asides: Sequence[Aside]) -> None:
    for aside in asides:
        if added := writes.add_part(db, aside.passage, aside.span):
            vectors.put(db, identity, [added], aside.vector[None] * _DAMPING)


def _apart(text: str) -> list[Span]:
    """The later sentences that share few words with the rest. Lines of code and of logs are no sentences."""
    if len(spans := sentence_spans(text)) < 3:
        return []
    words = [set(topical(analyse(text[start:stop]).words)) for start, stop in spans]
    counts = Counter(word for own in words for word in own)
    return [
        span
        for (_, before), span, own in zip(spans, spans[1:], words[1:], strict=False)
        if (text[before - 1] in _STOPS or text[span[1] - 1] in _STOPS)
        and len(own) >= _LEAST_WORDS
        and sum(counts[word] > 1 for word in own) <= _MOST_SHARED * len(own)
    ]
