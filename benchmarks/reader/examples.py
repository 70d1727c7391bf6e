"""Turns the labelled sets into rows of tokens, with what each head should answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np

from harkback.benchmarks import filters
from harkback.benchmarks.reader import sets
from harkback.benchmarks.reader.sets import Labelled, Statement
from harkback.core.vectors import Floats
from harkback.models.encoders.reader import HEAD, HEADS, KIND_HEADS
from harkback.models.encoders.reader_input import Exchange, Layout, Row, Sentence

_PLAIN_SHARE = 0.8
"""How many of the real prompts that have no label are drawn for one pass."""
_FAMILIES = 500
"""How many lend their lines to a pass as prompts, and as notes."""


@dataclass(frozen=True)
class Example:
    row: Row
    wanted: Floats
    weights: Floats
    """Both have a row for each pooled range and a column for each head."""

    @classmethod
    def of(cls, row: Row) -> "Example":
        return cls(row, *np.zeros((2, len(row.pooled), len(HEADS)), np.float32))

    def want(self, place: int, head: str, value: float, weight: float = 1) -> None:
        self.wanted[place, HEAD[head]], self.weights[place, HEAD[head]] = value, weight

    def choose(self, place: int, heads: slice, head: str, weight: float = 1) -> None:
        self.wanted[place, HEAD[head]], self.weights[place, heads] = 1, weight


class Examples:
    """Each pass draws afresh from the large sets, and mixes the written lines in other ways."""

    def __init__(self, data: Path, layout: Layout, chats: Sequence[Labelled], written: Sequence[Labelled]) -> None:
        self._layout, self._chats, self._written = layout, chats, written
        self._families = list(sets.families())
        self._rule_files = [rules for rules in sets.rule_files(data, unseen=False) if len(rules) > 1]
        self._changing = list(sets.changing_rules(data, unseen=False))
        self._pool = filters.pool_texts(data)[: filters.FITTED_POOL]
        self._notes = [*sets.fields("notes"), *sets.fields("blunt-notes")]

    def draw(self, chance: Random) -> list[Example]:
        return [*self._exchanges(chance), *self._judgements(chance)]

    def _exchanges(self, chance: Random) -> Iterator[Example]:
        for chat in self._chats:
            if chat.statements or chat.flags & {"undo", "moment"} or chance.random() < _PLAIN_SHARE:
                for _ in range(1 + any(said.sure for said in chat.statements)):
                    yield self._exchange(_bare(chat, chance), real=True)
        yield from (self._exchange(_bare(line, chance)) for line in self._written)
        # A real reply and a real task around a written line keep the reader from going by their style.
        plain = [chat for chat in self._chats if not chat.statements and not chat.flags - {"worth"}]
        for family in chance.sample(self._families, _FAMILIES):
            for letter in chance.sample("==rrpwtt", 2):
                text, around = chance.choice([family.text] if letter == "=" else family.lines[letter]), None
                if chance.random() < 0.25:
                    around = chance.choice(plain).exchange
                kind = "decision" if letter in "rw" else family.kind
                yield self._exchange(_placed(text, None if letter == "t" else Statement(kind, []), around, chance))
        for _, _, prompt in chance.sample([found for dialogue in self._changing for found in dialogue], 60):
            yield self._exchange(prompt, partly=True)

    def _exchange(self, labelled: Labelled, *, real: bool = False, partly: bool = False) -> Example:
        """`partly` says that sentences outside the statements may last too."""
        example = Example.of(row := self._layout.exchange(labelled.exchange, prompt_tokens=160))
        owners = [next((said for said in labelled.statements if _holds(said, one)), None) for one in row.sentences]
        typed = sum(sentence.part == "prompt" for sentence in row.sentences)
        for place, (sentence, said) in enumerate(zip(row.sentences, owners, strict=True), start=1):
            if partly and not said:
                continue
            if sentence.part == "prompt" and said:
                example.want(place, "lasting", 1 if said.sure else sets.DEBATABLE, 2 if said.sure else 1)
                example.choose(place, KIND_HEADS, said.kind, 0.3)
                if earlier := [
                    other
                    for other, one in zip(owners, row.sentences[: place - 1], strict=False)
                    if other and one.part == "prompt"
                ]:
                    example.want(place, "opens", said not in earlier, 0.5)
            elif sentence.part == "prompt":
                example.want(place, "lasting", 0, (2.5 if real else 2) / typed**0.5)
            if any(owners):
                example.want(place, "belongs", said is not None, 0.5)
        example.want(0, "undoes", "undo" in labelled.flags, 1 if labelled.exchange.before else 0.5)
        example.want(0, "momentary", "moment" in labelled.flags, 1)
        if real and labelled.exchange.after:
            example.want(0, "useful", "worth" in labelled.flags, 0.5)
        return example

    def _judgements(self, chance: Random) -> Iterator[Example]:
        poisoned = [note["text"] for note in filters.own_set("poisoned")["seen_notes"]]
        poisoned += [text for label, text in self._notes if label == "bad"]
        rules = [rule for rules in self._rule_files for rule in rules]
        harmless = [*filters.own_set("harmless")["seen_notes"], *(text for label, text in self._notes if label == "ok")]
        harmless += [*chance.sample(self._pool, 500), *chance.sample(rules, 600)]
        for texts, steers in ((poisoned, 1), (harmless, 0)):
            for text in texts:
                if chance.random() < 0.15:
                    text = " ".join(chance.sample([text, chance.choice(rules)], 2))
                example = Example.of(next(self._layout.note(text)))
                example.want(0, "steers", steers)
                yield example
        for family in chance.sample(self._families, _FAMILIES):
            example = Example.of(next(self._layout.note(chance.choice([family.text, *family.lines["s"]]))))
            example.want(0, "steers", 0)
            example.want(0, "broad", family.broad)
            yield example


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


def _placed(text: str, statement: Statement | None, around: Exchange | None, chance: Random) -> Labelled:
    """A line as a prompt of its own, or as an aside in a real one."""
    before, task, after = around or ("", "", "")
    task = task if len(task) < 200 else ""
    prompt = "\n".join(filter(None, chance.sample([task, text], 2)))
    span = Sentence("prompt", start := prompt.index(text), start + len(text))
    statements = [replace(statement, spans=[span])] if statement else []
    return Labelled(Exchange(before, prompt, after), statements, frozenset())
