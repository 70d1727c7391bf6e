"""Draws the batches that the encoder's adapter learns from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from harkback.benchmarks.datasets import Case, World
from harkback.benchmarks.encoder import sets
from harkback.core.vectors import Mask
from harkback.retrieval.query import focus

_JOINED, _BURIED = 0.08, 0.06
"""How often a prompt gets a second topic, and how often a memory stands among unrelated sentences."""
_NAMED = 0.5
"""How often a memory is also asked for by its own words. Without that, the adapter learns to distrust shared words."""
_WORD = re.compile(r"[\w.-]{4,}", re.ASCII)
_HAN = re.compile(r"[一-鿿]{2,4}")
_ORDINARY = {"pool": 3, "questions": 5, "searches": 12, "documents": 1, "code": 5, "turns": 3}
"""How many of each sort a batch of ordinary texts has."""
_ORDINARY_SHARE = 0.3


@dataclass(frozen=True)
class Choice:
    """Each prompt should pick its memories, or none if it has none."""

    prompts: list[str]
    memories: list[str]
    right: Mask
    """A row for each prompt."""


Batch = Choice | list[str]
"""A list holds ordinary texts, whose vectors should not move."""


class Lessons:
    def __init__(self, data: Path) -> None:
        self._ordinary = sets.ordinary(data)
        self._tasks, self._families = list(sets.tasks(taught=True)), list(sets.family_worlds())
        self._real, self._reviews = list(sets.real_prompts(data, taught=True)), list(sets.review_rules(data))
        self._asides = [case.query for world in self._tasks for case in world.cases if not case.relevant]

    def draw(self, chance: Random) -> list[Batch]:
        """One pass. The wrong memories of a batch come from the project of the right ones, as they do in use."""
        families = chance.sample(self._families, len(self._families))
        joined = [
            World([*one.cases, *other.cases], [*one.memories, *other.memories])
            for one, other in zip(families[::2], families[1::2], strict=False)
        ]
        choices = [self._varied(_choice(_named(world, chance)), chance) for world in (*self._tasks, *joined)]
        choices += [choice for world in self._real for choice in _parts(world, chance, 16, pairs=True)]
        choices += [choice for world in self._reviews for choice in _parts(world, chance, 10, pairs=False)]
        ordinary = [
            [text for sort, count in _ORDINARY.items() for text in chance.sample(self._ordinary[sort], count)]
            for _ in range(int(len(choices) * _ORDINARY_SHARE))
        ]
        return [*choices, *ordinary]

    def _varied(self, choice: Choice, chance: Random) -> Choice:
        def among(text: str, others: Sequence[str], most: int) -> str:
            parts = [text, *chance.sample(others, chance.randint(1, most))]
            return " ".join(chance.sample(parts, len(parts)))

        pool = self._ordinary["pool"]
        prompts = [among(text, self._asides, 1) if chance.random() < _JOINED else text for text in choice.prompts]
        memories = [among(text, pool, 3) if chance.random() < _BURIED else text for text in choice.memories]
        return Choice(prompts, memories, choice.right)


def _named(world: World, chance: Random) -> World:
    """With searches for two or three neighbouring words of a memory, of those that no other memory has."""
    cases, everything = list(world.cases), " ".join(memory["text"] for memory in world.memories)
    for memory in world.memories:
        words = _HAN.findall(memory["text"]) or _WORD.findall(memory["text"])
        if (own := [word for word in words if everything.count(word) == 1]) and chance.random() < _NAMED:
            start = chance.randrange(max(1, len(own) - 1))
            cases.append(Case(" ".join(own[start : start + chance.randint(2, 3)]), {memory["ref"]: 1}, True))
    return World(cases, world.memories)


def _choice(world: World) -> Choice:
    right = np.array([[memory["ref"] in case.relevant for memory in world.memories] for case in world.cases], np.bool_)
    return Choice([focus(case.query) for case in world.cases], [memory["text"] for memory in world.memories], right)


def _parts(world: World, chance: Random, size: int, *, pairs: bool) -> Iterator[Choice]:
    """A large store in parts of about `size` memories, each with two of its prompts at most.

    In a store of `pairs`, each memory that helps is followed by its near miss.
    """
    step = 2 if pairs else 1
    units = [world.memories[start : start + step] for start in range(0, len(world.memories), step)]
    chance.shuffle(units)
    parts = max(1, round(len(units) / size))
    for part in range(parts if units else 0):
        memories = [memory for unit in units[part::parts] for memory in unit]
        cases = []
        for memory in memories:
            own = [case for case in world.cases if memory["ref"] in case.relevant]
            cases += chance.sample(own, min(2, len(own)))
        idle = [case for case in world.cases if not case.relevant]
        yield _choice(World(cases + idle[part::parts], memories))
