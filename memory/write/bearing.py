"""How a newer statement bears on an older one.

Only equal text merges, which raises the memory's observations, importance and confidence. The reader compares any other
new memory with the five nearest of up to 600 characters. Where two differ only by a "not" or a figure, their words
decide.

- A ban on one tool leaves the choice of its rival in force.
- A paraphrase is kept beside the older memory, and an agent is given one of them.
- A stated change, such as "the port is now 9090", supersedes the older memory, which keeps its text.
- A bare contradiction supersedes it if you said it in a conversation, or wrote it as an instruction or a preference.
  Otherwise both stay and are flagged as a conflict, as they may be two entries of a list.
- Where the reader is unsure, or the older memory has a `ref`, both stay and are flagged.

Without the reader, only a figure that is said to have changed supersedes. Imports, your writes with a `ref` and your
batches of more than 32 are checked for exact repeats only; upkeep finds some of the rest. A record that is dated in the
future counts as being from when it was written, so that a later one can correct it.
"""

from collections.abc import Sequence
from typing import Literal

from harkback.core.text import relations, rivals
from harkback.memory.engine import Engine
from harkback.models.encoders.reader_pairs import Bearing

Relation = Literal["equal", "same", "replaces", "contradicts", "unsure", "unrelated"]
"""equal is the same text. The others are guesses. unsure means that the two may well contradict each other."""
OPPOSED: tuple[Relation, ...] = ("replaces", "contradicts", "unsure")

_CONTRADICTS, _REPLACES, _BACKED = 0.985, 0.95, 0.65
"""How sure the reader must be: of a bare difference, of a change, and where the words agree."""
_UNSURE, _SAME, _RELATED = 0.8, 0.7, 0.8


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
        bearings = reader.compare(open_pairs) if reader else [None] * len(open_pairs)
        judged = (decided(*pair, bearing) for pair, bearing in zip(open_pairs, bearings, strict=True))
        found.update(zip(open_pairs, judged, strict=True))
    return [found[pair] for pair in pairs]


def decided(older: str, newer: str, bearing: Bearing | None) -> Relation:
    """The reader blurs a "not" between texts that are otherwise alike, so there their words decide."""
    if relations.changes_figure(older, newer):
        return "replaces"
    if relations.repeats_change(older, newer) or relations.bans_rival(older, newer):
        return "unrelated"
    by_words = relations.relate(older, newer, None)
    if bearing is None:
        return "unsure" if by_words in ("negated", "changed") else "unrelated"
    opposed = bearing.replaces + bearing.contradicts
    if by_words in ("same", "negated") and opposed + bearing.same >= _RELATED:
        return "same" if by_words == "same" else "replaces" if bearing.replaces > 0.5 else "contradicts"
    is_change, tools = bearing.replaces > bearing.contradicts, rivals.compared(older, newer)
    if is_change and tools.another and not tools.same and opposed > bearing.same:
        # The reader blurs names as near as npm and pnpm, but texts that name rivals do not say the same.
        opposed /= opposed + bearing.unrelated
    if opposed >= (_BACKED if by_words == "changed" else _REPLACES if is_change else _CONTRADICTS):
        return "replaces" if is_change else "contradicts"
    if opposed >= _UNSURE:
        return "unsure"
    return "same" if bearing.same >= _SAME else "unrelated"
