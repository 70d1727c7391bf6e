"""Groups of statements, with how they bear on each other. A group is read once, and teaches many pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from pathlib import Path
from random import Random

import numpy as np

from harkback.benchmarks.reader import sets
from harkback.benchmarks.reader.sets import Family, Labelled
from harkback.core.text.sentences import sentence_spans
from harkback.core.vectors import Floats, Ints
from harkback.models.encoders import reader_pairs
from harkback.models.encoders.reader_input import Layout, Row
from harkback.models.encoders.reader_pairs import Bearing

_Pair = tuple[str, str, str, float]
"""The older, the newer, the bearing, and how much it counts."""

_BEARINGS = {
    "same": ("=s", "s=", "rp", "pr"),
    "replaces": ("=r", "sr", "=w", "sw"),
    "contradicts": ("=p", "sp", "=c", "sc", "p=", "ps", "c=", "cs", "r=", "rs"),
    "unrelated": ("=n", "sn", "n=", "ns"),
}
"""By the letters of a family's older and newer line."""
_WEIGHTS = {
    "=n": 0.6,
    "sn": 0.5,
    "n=": 0.2,
    "ns": 0.15,
    "=r": 0.6,
    "sr": 0.5,
    "=w": 0.4,
    "=p": 0.5,
    "=c": 0.4,
    "=s": 0.4,
}
_OTHER_WEIGHT, _STRANGER_WEIGHT = 0.2, 0.02
_FAMILIES_A_GROUP, _PAIRS_A_GROUP, _RULES_A_GROUP = 4, 18, 16
_RULE_GROUPS, _DIALOGUES = 50, 40


@dataclass(frozen=True)
class Group:
    rows: list[Row]
    older: Ints
    newer: Ints
    clues: Floats
    bearings: Ints
    weights: Floats


class Pairs:
    def __init__(self, data: Path, layout: Layout, written: Sequence[str]) -> None:
        """`written` names sets of written pairs."""
        self._layout, self._families = layout, list(sets.families())
        self._written = [
            (older, newer, bearing, 1.0) for name in written for bearing, older, newer in sets.fields(name)
        ]
        self._rule_files = [rules for rules in sets.rule_files(data, unseen=False) if len(rules) > _RULES_A_GROUP]
        self._changing = [told for told in sets.changing_rules(data, unseen=False) if len(told) > 5]

    def draw(self, chance: Random) -> Iterator[Group]:
        # Families of one project stay together, as theirs are the statements that meet in a store.
        projects = {family.project: chance.random() for family in self._families}
        families = sorted(self._families, key=lambda family: (projects[family.project], chance.random()))
        for start in range(0, len(families), _FAMILIES_A_GROUP):
            yield self._group(list(_of_families(families[start : start + _FAMILIES_A_GROUP])))
        written = chance.sample(self._written, len(self._written))
        for start in range(0, len(written), _PAIRS_A_GROUP):
            yield self._group(written[start : start + _PAIRS_A_GROUP])
        for rules in chance.sample(self._rule_files, _RULE_GROUPS):
            start = chance.randrange(len(rules) - _RULES_A_GROUP)
            together = permutations(rules[start : start + _RULES_A_GROUP], 2)
            yield self._group([(older, newer, "unrelated", 0.1) for older, newer in together])
        for told in chance.sample(self._changing, _DIALOGUES):
            yield self._group(list(_of_dialogue(told[:16])))

    def _group(self, pairs: Sequence[_Pair]) -> Group:
        rows = {text: self._layout.statement(text) for pair in pairs for text in pair[:2]}
        places = {text: place for place, text in enumerate(rows)}
        return Group(
            list(rows.values()),
            np.array([places[older] for older, _, _, _ in pairs]),
            np.array([places[newer] for _, newer, _, _ in pairs]),
            np.stack([reader_pairs.clues(old, new, rows[old].ids, rows[new].ids) for old, new, _, _ in pairs]),
            np.array([Bearing._fields.index(bearing) for _, _, bearing, _ in pairs]),
            np.array([weight for _, _, _, weight in pairs], np.float32),
        )


def _of_families(families: Sequence[Family]) -> Iterator[_Pair]:
    lines = [{"=": [family.text], **family.lines} for family in families]
    for own in lines:
        for bearing, letters in _BEARINGS.items():
            for pair in letters:
                weight = _WEIGHTS.get(pair, _OTHER_WEIGHT)
                yield from ((old, new, bearing, weight) for old in own[pair[0]] for new in own[pair[1]])
    for own, other in permutations(lines, 2):
        for old in (own[letter][0] for letter in "=sp"):
            yield from ((old, other[letter][0], "unrelated", _STRANGER_WEIGHT) for letter in "=rpwc")


def _of_dialogue(told: Sequence[tuple[int, str, Labelled]]) -> Iterator[_Pair]:
    for (rule, affix, older), (other, other_affix, newer) in combinations(told, 2):
        if rule != other:
            yield _stated(older), _stated(newer), "unrelated", 0.3
        else:
            yield _stated(older), _stated(newer), "same" if affix == other_affix else "contradicts", 0.8


def _stated(labelled: Labelled) -> str:
    prompt, at = labelled.exchange.prompt, labelled.statements[0].spans[0].start
    return next(prompt[start:stop] for start, stop in sentence_spans(prompt) if stop > at)
