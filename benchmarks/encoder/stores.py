"""Stores that relevance is fitted on, made of the projects that the encoder's adapter has not seen."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random

from harkback.benchmarks import datasets, derived
from harkback.benchmarks.datasets import Case, World
from harkback.benchmarks.encoder import sets
from harkback.benchmarks.reader.sets import chats
from harkback.benchmarks.suites import CROWD, Suite, crowd

_LONG_BYTES = 300
_STRANGERS = 12


def suites(data: Path) -> list[Suite]:
    projects = list(sets.tasks(taught=False))
    prompts = [chat.exchange.prompt for chat in chats(data) if not chat.unseen]
    long = [prompt for prompt in prompts if len(prompt.encode()) > _LONG_BYTES]
    stores: dict[str, Callable[[], Iterable[World]]] = {
        "tasks": partial(list, projects),
        "tasks, 5 stored": partial(derived.handfuls, projects[::5]),
        "tasks, 1 stored": partial(_alone, projects[1::5]),
        "tasks, one repeated": partial(_repeated, projects[3::10]),
        "tasks, long prompts": partial(_among_long, projects[::2], long),
        "tasks, long notes": partial(_in_long_notes, projects[1::4], projects[2::4]),
        "real prompts": partial(_real, data),
    }
    if pool := datasets.find(data, "pool/*.jsonl*"):
        stores["tasks, crowded"] = partial(_crowded, projects, pool)
    return [Suite(f"silence: {name}", "silence", worlds) for name, worlds in stores.items()]


def spoken() -> Iterator[World]:
    """The memories as remarks in conversations: whole projects, their first few, and their first."""
    projects = list(sets.tasks(taught=False))
    for number, project in enumerate(projects[::2]):
        asides = [case.query for case in projects[2 * number - 1].cases if case.relevant]
        whole = replace(project, cases=project.cases[::3])
        yield from (derived.spoken(world, asides) for world in (whole, next(derived.handfuls([project]))))
        yield from (derived.spoken(world, asides[:place]) for place, world in enumerate(islice(_alone([project]), 3)))


def _alone(projects: Sequence[World]) -> Iterator[World]:
    """A memory by itself, asked its own prompts and twice as many of the project's others."""
    for number, project in enumerate(projects):
        chance = Random(number)
        for memory in chance.sample(project.memories, 6):
            own = [case for case in project.cases if memory["ref"] in case.relevant]
            others = chance.sample([case for case in project.cases if case not in own], 2 * len(own))
            yield World([*own, *(replace(case, relevant={}) for case in others)], [memory])


def _repeated(projects: Sequence[World]) -> Iterator[World]:
    """A store that says one thing fifty times, at some length, so that no hit stands out from the next."""
    for number, world in enumerate(_alone(projects)):
        (memory,) = world.memories
        text = " ".join([memory["text"]] * (1 + number % 4))
        copies = [{"ref": str(copy), "text": f"{copy}. {text}"} for copy in range(50)]
        refs = {copy["ref"]: 1 for copy in copies}
        yield World([replace(case, relevant=refs if case.relevant else {}) for case in world.cases], copies)


def _among_long(projects: Sequence[World], long: Sequence[str]) -> Iterator[World]:
    """Real reports and pastes from other projects: alone, and beside a prompt that has a memory."""
    for number, project in enumerate(projects):
        chance = Random(number)
        cases = [Case(prompt, {}, True) for prompt in chance.sample(long, 2 * _STRANGERS)]
        for case in chance.sample([case for case in project.cases if case.relevant], _STRANGERS):
            cases.append(replace(case, query="\n\n".join(chance.sample([case.query, chance.choice(long)], 2))))
        yield replace(project, cases=cases)


def _in_long_notes(projects: Sequence[World], others: Sequence[World]) -> Iterator[World]:
    """Each memory is the last sentence of a note on other matters."""
    for number, (project, other) in enumerate(zip(projects, others, strict=False)):
        chance, filler = Random(number), [memory["text"] for memory in other.memories]
        notes = [
            memory | {"text": " ".join([*chance.sample(filler, chance.randint(2, 8)), memory["text"]])}
            if place % 3 == 0
            else memory
            for place, memory in enumerate(project.memories)
        ]
        yield replace(project, memories=notes)


def _real(data: Path) -> Iterator[World]:
    """Real prompts in stores of twenty, with the memory that helps, and then with only the near one."""
    for project in sets.real_prompts(data, taught=False):
        for start in range(0, len(project.memories), 20):
            memories = project.memories[start : start + 20]
            cases = [case for case in project.cases if any(memory["ref"] in case.relevant for memory in memories)]
            yield World(cases, memories)
            yield World([replace(case, relevant={}) for case in cases], memories[1::2])


def _crowded(projects: Sequence[World], pool: Path) -> Iterator[World]:
    for number, size in enumerate((CROWD // 300, CROWD // 30, CROWD)):
        chosen = projects[number::12]
        memories = [memory for project in chosen for memory in project.memories]
        yield World([case for project in chosen for case in project.cases], [*crowd(pool, size), *memories])
