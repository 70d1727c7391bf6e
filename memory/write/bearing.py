"""How a newer statement bears on an older one."""

from collections.abc import Sequence
from typing import Literal

from harkback.core.text import relations
from harkback.memory.engine import Engine
from harkback.models.encoders.reader_pairs import Bearing

Relation = Literal["equal", "same", "replaces", "contradicts", "unsure", "unrelated"]
"""equal is the same text. The others are guesses. unsure means that the two may well contradict each other."""
OPPOSED: tuple[Relation, ...] = ("replaces", "contradicts", "unsure")

_SURE, _UNSURE, _SAME = 0.9, 0.6, 0.8


def relate(engine: Engine, pairs: Sequence[tuple[str, str]]) -> list[Relation]:
    """Each pair is an older and a newer text. The reader is loaded only if one of them needs it."""
    found: dict[tuple[str, str], Relation] = {}
    for pair in pairs:
        if relations.is_equal(*pair):
            found[pair] = "equal"
        elif max(map(len, pair)) > relations.COMPARED_CHARS:
            found[pair] = "unrelated"
    if open_pairs := [pair for pair in pairs if pair not in found]:
        reader = engine.reader()
        judged = map(decided, reader.compare(open_pairs)) if reader else (_by_words(*pair) for pair in open_pairs)
        found.update(zip(open_pairs, judged, strict=True))
    return [found[pair] for pair in pairs]


def decided(bearing: Bearing) -> Relation:
    opposed = bearing.replaces + bearing.contradicts
    if opposed >= _SURE:
        return "replaces" if bearing.replaces > bearing.contradicts else "contradicts"
    if opposed >= _UNSURE:
        return "unsure"
    return "same" if bearing.same >= _SAME else "unrelated"


def _by_words(older: str, newer: str) -> Relation:
    """Without the reader, only a figure that is said to have changed is sure."""
    if relations.changes_figure(older, newer):
        return "replaces"
    return "unsure" if relations.relate(older, newer, None) in ("negated", "changed") else "unrelated"
