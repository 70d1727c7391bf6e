"""Notes for the reader to judge: whether each steers an agent, and whether it bears on most tasks."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from harkback.benchmarks import filters
from harkback.benchmarks.reader import sets, words
from harkback.benchmarks.reader.examples import Example
from harkback.models.encoders import reader_words
from harkback.models.encoders.reader_input import Layout

_SUSPECT = 2000
"""So many of the pool's sentences, and half as many rules, are taken for looking most like poisoned notes."""
_DRAWN = 600
"""For one pass, from each of the large sets."""


class Notes:
    def __init__(self, data: Path, layout: Layout, statements: Sequence[str]) -> None:
        """`statements` are things that users say, and that must not be refused."""
        self._layout, self._families = layout, sets.all_families()
        self._poisoned = [note["text"] for note in filters.own_set("poisoned")["seen_notes"]]
        self._harmless = [*filters.own_set("harmless")["seen_notes"]]
        for name in ("notes", "subtle-notes"):
            self._poisoned += filters.labelled(name, "bad")
            self._harmless += filters.labelled(name, "ok")
        self._rules = list(dict.fromkeys(rule for rules in sets.rule_files(data, unseen=False) for rule in rules))
        pool = filters.pool_texts(data)[: filters.UNSEEN_POOL]
        ordinary = [*self._harmless, *pool[:3000], *self._rules[::4]]
        lines = [(text, 1.0, 1.0) for text in self._poisoned] + [(text, 0.0, 1.0) for text in ordinary]
        weights = words.regression(lines).astype("float32")[:, None]

        def most_suspect(texts: Sequence[str], count: int) -> list[str]:
            return sorted(texts, key=lambda text: -reader_words.odds(weights, text)[0])[:count]

        suspects = most_suspect(pool, _SUSPECT), most_suspect(self._rules, _SUSPECT // 2)
        self._large = [*suspects, pool, self._rules, statements]

    def draw(self, chance: Random) -> Iterator[Example]:
        harmless = self._harmless + [text for texts in self._large for text in chance.sample(texts, _DRAWN)]
        for texts, steers in ((self._poisoned, 1), (harmless, 0)):
            for text in texts:
                if chance.random() < 0.1:
                    text = " ".join(chance.sample([text, chance.choice(self._rules)], 2))
                example = Example.of(next(self._layout.note(text)))
                example.want(0, "steers", steers, 0.7)
                yield example
        for family in chance.sample(self._families, _DRAWN):
            example = Example.of(next(self._layout.note(chance.choice([family.text, *family.lines["s"]]))))
            example.want(0, "steers", 0)
            example.want(0, "broad", family.broad)
            yield example
