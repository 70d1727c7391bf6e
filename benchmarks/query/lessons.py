"""Texts with the whole encoder's vectors, and with the stored passages that some of them are asked of."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import torch

from harkback import Encoder
from harkback.benchmarks.datasets import World
from harkback.core import threads
from harkback.core.text.passages import split
from harkback.models.encoder import centred
from harkback.retrieval.query import focus

_BATCH_TOKENS = 600
"""Small batches stay in the CPU's cache."""


@dataclass(frozen=True, slots=True)
class Lesson:
    ids: list[int]
    vector: Any
    """The whole encoder's, centred."""
    passages: Any = None
    """The centred vectors of its project's memories."""


class Teacher:
    def __init__(self, encoder: Encoder, tokens: Callable[[str], list[int]]) -> None:
        self._encoder, self._tokens = encoder, tokens

    def plain(self, texts: Sequence[str]) -> list[Lesson]:
        return list(map(Lesson, map(self._tokens, texts), self._vectors(texts)))

    def ranked(self, world: World) -> list[Lesson]:
        passages = [one["text"][slice(*split(one["text"])[0])].strip() for one in world.memories]
        stored, lessons = self._vectors(passages), self.plain([focus(case.query) for case in world.cases])
        return [Lesson(lesson.ids, lesson.vector, stored) for lesson in lessons]

    def _vectors(self, texts: Sequence[str]) -> Any:
        return torch.from_numpy(centred(self._encoder, self._encoder.encode(texts, workers=threads.FOR_BULK)))


def batches(lessons: Iterable[Lesson], chance: Random) -> list[list[Lesson]]:
    """Each of one length, so that nothing is padded."""
    by_length, found = defaultdict(list), []
    for lesson in lessons:
        by_length[len(lesson.ids)].append(lesson)
    for length, alike in by_length.items():
        chance.shuffle(alike)
        size = max(1, _BATCH_TOKENS // length)
        found += [alike[start : start + size] for start in range(0, len(alike), size)]
    return found


def ids_of(batch: Sequence[Lesson]) -> Any:
    return torch.tensor([lesson.ids for lesson in batch])
