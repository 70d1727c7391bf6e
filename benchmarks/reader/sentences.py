"""Single sentences, with the chance that each lasts."""

from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from harkback.benchmarks.reader import sets
from harkback.benchmarks.reader.examples import Example, Share
from harkback.benchmarks.reader.sets import Labelled
from harkback.models.encoders.reader_input import Layout, typed_sentences

_MORE_WRITTEN = 2.5
"""Out of their prompts, written sentences do no harm, so a pass takes this many times their share."""
_PLAIN_SHARE, _MOST_OF_A_PROMPT = 0.6, 3
_FAMILIES = 1500


class _Line(NamedTuple):
    text: str
    lasting: float
    act: str | None
    share: float
    """The chance that a pass takes it."""


class Sentences:
    def __init__(self, layout: Layout, real: Sequence[Labelled], written: Sequence[Share]) -> None:
        self._layout, self._families = layout, sets.all_families()
        self._real = list({line.text: line for line in _lines(real, 1)}.values())
        self._written = [line for lines, share in written for line in _lines(lines, min(1, share * _MORE_WRITTEN))]

    def draw(self, chance: Random) -> Iterator[Example]:
        for text, lasting, act, share in self._real:
            if chance.random() < share:
                example = self._example(text, lasting, 2 if lasting > 0.5 else 1.3)
                if act:
                    example.acts[0, sets.ACTS.index(act)] = 0.4
                yield example
        yield from (self._example(one.text, one.lasting, 0.7) for one in self._written if chance.random() < one.share)
        for family in chance.sample(self._families, _FAMILIES):
            stated = chance.choice([family.text, *(text for letter in "rpwc" for text in family.lines.get(letter, ()))])
            for text, lasting in ((stated, 1), (chance.choice(family.lines["t"]), 0)):
                # Of two sentences, it is not known which is the request.
                if len(typed_sentences(text)) == 1:
                    yield self._example(text, lasting, 0.7)

    def _example(self, text: str, lasting: float, weight: float) -> Example:
        example = Example.of(self._layout.statement(text))
        example.want(0, "lasts alone", lasting, weight)
        return example


def _lines(prompts: Iterable[Labelled], share: float) -> Iterator[_Line]:
    # "B" lasts only through the reply that it answers.
    for labelled in (one for one in prompts if not one.leans_on_reply):
        spans = typed_sentences(prompt := labelled.exchange.prompt)
        for start, stop in spans:
            lasting = labelled.lasting(start, stop)
            thinned = 1 if lasting else _PLAIN_SHARE * min(1, _MOST_OF_A_PROMPT / len(spans))
            yield _Line(prompt[start:stop], lasting, labelled.acts.get(start), share * thinned)
