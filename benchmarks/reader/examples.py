"""Turns the labelled prompts into rows of tokens, with what each head should answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray

from harkback.benchmarks.reader import sets
from harkback.benchmarks.reader.sets import Labelled, Statement
from harkback.core.vectors import Floats
from harkback.models.encoders import exchange_reader, reader
from harkback.models.encoders.exchange_reader import STATEMENT_KINDS, StatementKind
from harkback.models.encoders.reader_input import Exchange, Layout, Row, Sentence, typed_sentences

HEADS = (*reader.HEADS, *exchange_reader.HEADS)
"""Of both adapters. Each is taught, and keeps, only its own."""
HEAD = {name: column for column, name in enumerate(HEADS)}
KIND_HEADS = slice(HEAD[STATEMENT_KINDS[0]], None)

_SHORT_CHARS, _LONG_CHARS = 120, 600
_PLAIN_SHARE = 0.5
"""How many of the longer real prompts that have no label are drawn for one pass."""
_ACT_WEIGHT = 0.5
_PASTES = 400
"""How many pieces from the middle of long texts, in which nothing lasts, are drawn for one pass."""
_MATTERS = 800
"""How many families and topics lend their lines to a pass as prompts."""

Share = tuple[Sequence[Labelled], float]
"""A set, and how much of it one pass takes."""


@dataclass(frozen=True)
class Example:
    row: Row
    wanted: Floats
    weights: Floats
    """Both have a row for each pooled range and a column for each head."""
    acts: Floats
    """How much each range counts as each of the acts."""

    @classmethod
    def of(cls, row: Row) -> "Example":
        wanted, weights = np.zeros((2, len(row.pooled), len(HEADS)), np.float32)
        return cls(row, wanted, weights, np.zeros((len(row.pooled), len(sets.ACTS)), np.float32))

    @property
    def own(self) -> NDArray[np.bool_]:
        """Which ranges are sentences of the prompt or the note."""
        typed = [one.part == "prompt" for one in self.row.sentences]
        return np.array([False, *(typed or [True] * (len(self.row.pooled) - 1))])

    def want(self, place: int, head: str, value: float, weight: float = 1) -> None:
        self.wanted[place, HEAD[head]], self.weights[place, HEAD[head]] = value, weight

    def choose(self, place: int, heads: slice, head: str, weight: float = 1) -> None:
        self.wanted[place, HEAD[head]], self.weights[place, heads] = 1, weight


class Prompts:
    """Each pass draws afresh from the large sets, and mixes the written lines in other ways."""

    def __init__(self, data: Path, layout: Layout, real: Sequence[Labelled], written: Sequence[Share]) -> None:
        self._layout, self._real, self._written = layout, real, written
        self._families, self._topics = list(sets.families()), [topic for group in sets.topics() for topic in group]
        self._changing = [found for dialogue in sets.changing_rules(data, unseen=False) for found in dialogue]
        self._plain = [
            one.exchange for one in real if not one.lasting(0, len(one.exchange.prompt)) and one.flags <= {"worth"}
        ]
        self._pastes = [one.prompt for one in self._plain if len(one.prompt) > _LONG_CHARS] * 2
        self._pastes += [one.after for one in self._plain[::4] if len(one.after) > _LONG_CHARS]

    def draw(self, chance: Random) -> Iterator[Example]:
        for chat in self._real:
            size = len(chat.exchange.prompt)
            is_rare = chat.statements or chat.lasting(0, size) or chat.flags & {"undo", "moment"}
            if is_rare or size < _SHORT_CHARS or chance.random() < _PLAIN_SHARE:
                yield self._exchange(_bare(chat, chance), real=True)
        for paste in chance.sample(self._pastes, _PASTES):
            spans = typed_sentences(paste)
            start = chance.choice(spans)[0] if spans else 0
            yield self._exchange(_whole(paste[start : start + 300], None), real=True)
        for line in (line for lines, share in self._written for line in lines if chance.random() < share):
            if line.exchange.before or line.exchange.after or line.graded is not None:
                yield self._exchange(_bare(line, chance))
            else:
                yield self._exchange(self._among_real(line, chance))
        for family in chance.sample(self._families, _MATTERS):
            letter = chance.choice("==rpwtt")
            text = chance.choice([family.text] if letter == "=" else family.lines[letter])
            kind = None if letter == "t" else "decision" if letter in "rw" else family.kind
            yield self._exchange(self._among_real(_whole(text, kind), chance))
        for topic in chance.sample(self._topics, _MATTERS):
            lines = topic.drawn(chance)
            changed = chance.random() < 0.5
            text = chance.choice(lines["r"] + lines["w"] if changed else lines["="])
            yield self._exchange(self._among_real(_whole(text, "decision"), chance), kind_known=changed)
        for _, _, prompt in chance.sample(self._changing, 80):
            yield self._exchange(prompt, partly=True)

    def _among_real(self, line: Labelled, chance: Random) -> Labelled:
        """At times with real replies or a real request around it, which keeps the reader from going by their style."""
        (before, task, after), roll = chance.choice(self._plain), chance.random()
        if roll < 0.07 and "undo" not in line.flags:
            return replace(line, exchange=Exchange(before, line.exchange.prompt, after))
        if roll > 0.2 or len(task) > 160:
            return line
        shift = len(task) + 1 if chance.random() < 0.6 else 0
        prompt = f"{task}\n{line.exchange.prompt}" if shift else f"{line.exchange.prompt}\n{task}"
        statements = [
            replace(said, spans=[Sentence(part, start + shift, stop + shift) for part, start, stop in said.spans])
            for said in line.statements
        ]
        return replace(line, exchange=Exchange("", prompt, ""), statements=statements)

    def _exchange(
        self, labelled: Labelled, *, real: bool = False, partly: bool = False, kind_known: bool = True
    ) -> Example:
        """`partly` says that sentences outside the statements may last too."""
        example = Example.of(row := self._layout.exchange(labelled.exchange, prompt_tokens=160))
        owners = [next((said for said in labelled.statements if _holds(said, one)), None) for one in row.sentences]
        typed = sum(sentence.part == "prompt" for sentence in row.sentences)
        for place, (sentence, said) in enumerate(zip(row.sentences, owners, strict=True), start=1):
            if partly and not said:
                continue
            if sentence.part == "prompt":
                lasting = labelled.lasting(sentence.start, sentence.stop)
                weight = 2 if real and lasting > 0.5 else 1.2 if lasting else 1.5 / typed**0.5
                example.want(place, "lasting", lasting, weight)
                if act := labelled.acts.get(sentence.start):
                    example.acts[place, sets.ACTS.index(act)] = _ACT_WEIGHT / typed**0.5
            if sentence.part == "prompt" and said:
                example.choose(place, KIND_HEADS, said.kind, 0.3 * kind_known)
                if earlier := [
                    other
                    for other, one in zip(owners, row.sentences[: place - 1], strict=False)
                    if other and one.part == "prompt"
                ]:
                    example.want(place, "opens", said not in earlier, 0.5)
            if any(owners):
                example.want(place, "belongs", said is not None, 0.5)
        if typed and not partly:
            example.want(0, "lasting", example.wanted[1:, HEAD["lasting"]].max(), 1.5 if real else 0.3)
        if real or labelled.graded is None:
            example.want(0, "undoes", "undo" in labelled.flags, 1 if labelled.exchange.before else 0.5)
            example.want(0, "momentary", "moment" in labelled.flags, 1)
        if real and labelled.exchange.after:
            example.want(0, "useful", "worth" in labelled.flags, 0.5)
        return example


def _holds(statement: Statement, sentence: Sentence) -> bool:
    return any(
        span.part == sentence.part and span.start < sentence.stop and sentence.start < span.stop
        for span in statement.spans
    )


def _bare(labelled: Labelled, chance: Random) -> Labelled:
    """Mostly without the replies that no label needs, which would take most of the time."""
    needed = {span.part for said in labelled.statements for span in said.spans}
    before, prompt, after = labelled.exchange
    keeps_before = "before" in needed or chance.random() < (
        0.6 if len(prompt) < 40 or "undo" in labelled.flags else 0.25
    )
    keeps_after = "after" in needed or chance.random() < (0.6 if keeps_before else 0.2)
    return replace(labelled, exchange=Exchange(before * keeps_before, prompt, after * keeps_after))


def _whole(text: str, kind: StatementKind | None) -> Labelled:
    """A prompt that is all one statement, or holds none."""
    statements = [Statement(kind, [Sentence("prompt", 0, len(text))])] if kind else []
    return Labelled(Exchange("", text, ""), statements, frozenset())
