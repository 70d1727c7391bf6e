"""Groups of statements, with how they bear on each other. A group is read once, and teaches many pairs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, groupby, permutations
from pathlib import Path
from random import Random

import numpy as np

from harkback.benchmarks.reader import sets
from harkback.benchmarks.reader.sets import Family, Labelled, Topic
from harkback.core.text import rivals
from harkback.core.text.relations import share_most_words
from harkback.core.text.sentences import sentence_spans, sentences
from harkback.core.vectors import Floats, Ints
from harkback.models.encoders import reader_pairs
from harkback.models.encoders.reader_input import Layout, Row
from harkback.models.encoders.reader_pairs import Bearing

_Pair = tuple[str, str, str, float]
"""The older, the newer, the bearing, and how much it counts."""
_Lines = dict[str, list[str]]
"""Statements on one matter, by the letters of families.txt."""

_BEARINGS = {
    "same": {"=s": 0.4, "s=": 0.2, "rp": 0.2, "pr": 0.2},
    "replaces": {"=r": 0.6, "sr": 0.5, "=w": 0.4, "sw": 0.2},
    "contradicts": {"=p": 0.5, "=c": 0.4} | dict.fromkeys(("sp", "sc", "p=", "ps", "c=", "cs", "r=", "rs"), 0.2),
    "unrelated": {"=n": 0.6, "sn": 0.5, "n=": 0.2, "ns": 0.15, "=t": 0.25},
}
"""By the letters of the older and the newer line, with how much such a pair counts."""
_STRANGER_WEIGHT, _SIBLING_WEIGHT = 0.03, 0.1
_ASIDE_SHARE = 0.05
_FAMILIES_A_GROUP, _PAIRS_A_GROUP, _RULES_A_GROUP = 4, 18, 16
_BANS_A_GROUP, _BAN_GROUPS = 8, 200
_RULE_GROUPS, _REAL_GROUPS, _DIALOGUES = 50, 50, 130
_WORDY_GROUPS, _WORDY_DIALOGUES, _WORDY_CHARS, _NEARBY = 330, 170, 260, 150


@dataclass(frozen=True)
class Group:
    rows: list[Row]
    older: Ints
    newer: Ints
    clues: Floats
    bearings: Ints
    weights: Floats


class Pairs:
    def __init__(self, data: Path, layout: Layout, errands: Sequence[str], real: Sequence[Labelled]) -> None:
        """`errands` are short prompts with nothing lasting, in which a statement may come as an aside."""
        self._layout, self._errands = layout, errands
        self._families, self._topics = sets.all_families(), list(sets.topics())
        tools = (topic for siblings in self._topics for topic in siblings if topic.values)
        self._of_tools = [topic for topic in tools if rivals.compared(*topic.values[:2]).another]
        self._bans = [ban for (ban,) in sets.fields("bans")]
        self._written = [(older, newer, bearing, 1.0) for bearing, older, newer in sets.fields("pairs")]
        self._rule_files = [rules for rules in sets.rule_files(data, unseen=False) if len(rules) > _RULES_A_GROUP]
        self._projects = [said for said in _said_by_project(real) if len(said) > _RULES_A_GROUP]
        self._prompts = [
            prompts
            for _, chats in groupby(real, lambda chat: chat.project)
            if len(prompts := [chat for chat in chats if len(chat.exchange.prompt) > 20 and chat.graded])
            > _RULES_A_GROUP
        ]
        self._changing = [told for told in sets.changing_rules(data, unseen=False) if len(told) > 5]

    def draw(self, chance: Random) -> Iterator[Group]:
        """Two sets of pairs to a group, which is then large enough to keep the processor busy."""
        drawn = list(self._sets(chance))
        for first, second in zip(drawn[::2], drawn[1::2], strict=False):
            yield self._group(first + second)

    def draw_wordy(self, chance: Random) -> Iterator[Group]:
        """Of several sentences, as memories from chats are. Without these it takes many real ones for changes."""
        for prompts in chance.choices(self._prompts, [len(one) ** 0.5 for one in self._prompts], k=_WORDY_GROUPS):
            start = chance.randrange(max(1, len(prompts) - _NEARBY))
            near = prompts[start : start + _NEARBY]
            likely = [0.1 + chat.lasting(0, len(chat.exchange.prompt)) for chat in near]
            said = dict.fromkeys(_likeliest(chat, chance) for chat in chance.choices(near, likely, k=_RULES_A_GROUP))
            if pairs := [(*pair, "unrelated", 0.2) for pair in combinations(said, 2) if not share_most_words(*pair)]:
                yield self._group(pairs)
        for told in chance.choices(self._changing, k=_WORDY_DIALOGUES):
            yield self._group(list(_of_dialogue(told[:12], partial(_stated_at_length, chance=chance))))

    def _sets(self, chance: Random) -> Iterator[list[_Pair]]:
        # Families of one project stay together, as theirs are the statements that meet in a store.
        projects = {family.project: chance.random() for family in self._families}
        families = sorted(self._families, key=lambda family: (projects[family.project], chance.random()))
        for start in range(0, len(families), _FAMILIES_A_GROUP):
            lines = [_of_family(family, chance) for family in families[start : start + _FAMILIES_A_GROUP]]
            yield list(_paired(lines, _STRANGER_WEIGHT))
        for topics in (chance.sample(self._of_tools, _BANS_A_GROUP) for _ in range(_BAN_GROUPS)):
            yield [pair for topic in topics for pair in self._with_bans(topic, chance)]
        for siblings in self._topics:
            lines = [self._of_topic(topic, chance) for topic in siblings]
            yield list(_paired(lines, _SIBLING_WEIGHT))
        written = chance.sample(self._written, len(self._written))
        for start in range(0, len(written), _PAIRS_A_GROUP):
            yield written[start : start + _PAIRS_A_GROUP]
        for rules in chance.sample(self._rule_files, _RULE_GROUPS):
            start = chance.randrange(len(rules) - _RULES_A_GROUP)
            together = permutations(rules[start : start + _RULES_A_GROUP], 2)
            yield [(older, newer, "unrelated", 0.1) for older, newer in together][::2]
        # Few of the things that are said in a real project bear on each other.
        for said in chance.choices(self._projects, k=_REAL_GROUPS):
            some = chance.sample(said, _RULES_A_GROUP)
            yield [(older, newer, "unrelated", 0.05) for older, newer in combinations(some, 2)]
        for told in chance.choices(self._changing, k=_DIALOGUES):
            yield list(_of_dialogue(told[:16], _stated))

    def _of_topic(self, topic: Topic, chance: Random) -> _Lines:
        def dressed(text: str) -> str:
            if chance.random() < _ASIDE_SHARE:
                return ", ".join(chance.sample([text, chance.choice(self._errands)], 2))
            return text[:1].upper() + text[1:] + "." * text[-1].isalnum() if chance.random() < 0.15 else text

        return {letter: list(map(dressed, texts)) for letter, texts in topic.drawn(chance).items()}

    def _with_bans(self, topic: Topic, chance: Random) -> Iterator[_Pair]:
        chosen, other = chance.sample(topic.values, 2)
        choice = chance.choice(topic.lines["="]).replace("{}", chosen)
        for value, bearing in ((chosen, "contradicts"), (other, "unrelated")):
            ban = chance.choice(self._bans).replace("{}", value)
            yield choice, ban, bearing, 0.7
            yield ban, choice, bearing, 0.4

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


def _of_family(family: Family, chance: Random) -> _Lines:
    return {"=": [family.text], **family.lines, "t": [chance.choice(family.lines["t"])]}


def _said_by_project(real: Sequence[Labelled]) -> Iterator[list[str]]:
    """The sentences that some grader thought might last."""
    for _, chats in groupby(real, lambda chat: chat.project):
        graded = ((chat.exchange.prompt, span) for chat in chats for span, odds in (chat.graded or {}).items() if odds)
        yield list(dict.fromkeys(prompt[start:stop] for prompt, (start, stop) in graded))


def _paired(matters: Sequence[_Lines], others_weight: float) -> Iterator[_Pair]:
    for own in matters:
        for bearing, weights in _BEARINGS.items():
            for letters, weight in weights.items():
                olders, newers = own[letters[0]], own.get(letters[1], ())
                yield from ((old, new, bearing, weight) for old in olders for new in newers if old != new)
    for own, other in permutations(matters, 2):
        for letters in ("=r", "=p", "=w", "=c", "sr", "ss", "pr"):
            for old, new in zip(own[letters[0]], other[letters[1]], strict=False):
                yield old, new, "unrelated", others_weight


def _of_dialogue(told: Sequence[tuple[int, str, Labelled]], text_of: Callable[[Labelled], str]) -> Iterator[_Pair]:
    texts = [(rule, affix, text_of(labelled)) for rule, affix, labelled in told]
    for (rule, affix, older), (other, other_affix, newer) in combinations(texts, 2):
        if rule != other:
            yield older, newer, "unrelated", 0.3
        else:
            yield older, newer, "same" if affix == other_affix else "contradicts", 0.8


def _likeliest(chat: Labelled, chance: Random) -> str:
    """The sentence that is likeliest to last, often with its neighbours."""
    spans = list(graded := chat.graded or {})
    at = max(range(len(spans)), key=lambda place: graded[spans[place]] + chance.random() / 10)
    first, last = spans[max(0, at - (chance.random() < 0.3))], spans[min(len(spans) - 1, at + (chance.random() < 0.4))]
    return chat.exchange.prompt[first[0] : last[1]][:_WORDY_CHARS]


def _stated_at_length(labelled: Labelled, chance: Random) -> str:
    """With some of the sentences around it, unless they name another affix."""
    said = sentences(labelled.exchange.prompt)
    at = said.index(own := _stated(labelled))
    around = said[max(0, at - chance.randrange(3)) : at + 1 + chance.randrange(2)]
    return " ".join(text for text in around if text == own or "_" not in text)


def _stated(labelled: Labelled) -> str:
    prompt, at = labelled.exchange.prompt, labelled.statements[0].spans[0].start
    return next(prompt[start:stop] for start, stop in sentence_spans(prompt) if stop > at)
