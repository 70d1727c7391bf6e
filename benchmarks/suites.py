"""Finds the sets in a folder, and derives from them the stores that test ranking and silence."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice, permutations
from pathlib import Path
from typing import Literal

from harkback import InputError
from harkback.benchmarks import coding, datasets, derived
from harkback.benchmarks.datasets import Case, World

Protocol = Literal["turns", "sessions", "documents", "top", "silence"]

REMARKS = (
    "thanks", "go on", "ok, do that", "that's not what I meant", "can you make it shorter?", "looks good to me",
    "hmm, let me think", "run the tests again", "commit and push", "good morning!", "谢谢", "继续吧", "再改一下",
)  # fmt: skip
CROWD = 100_000
_HISTORIES = 100
_STRANGERS = 100
"""How many of other sets' queries each conversation is asked."""
_CODING = {
    "review-rules": coding.review_rules,
    "swe-contextbench": coding.swe_contextbench,
    "agent-notes": coding.agent_notes,
    "sde-bench": coding.sde_bench,
}


@dataclass(frozen=True)
class Suite:
    name: str
    protocol: Protocol
    worlds: Callable[[], Iterable[World]]
    held_out: Callable[[], Iterable[World]] | None = None
    """Stores of their own for the half that was not fitted on, where it cannot be picked from the cases."""
    fitted: Callable[[], Iterable[World]] | None = None


def discover(data: Path | None) -> list[Suite]:
    """Harkback's own set, and every set in or directly below `data` or its `coding` folder."""
    suites = [
        Suite("workday", "documents", lambda: map(derived.answerable, datasets.workday())),
        Suite("silence: workday", "silence", datasets.workday),
        Suite("silence: workday, 5 stored", "silence", lambda: derived.handfuls(datasets.workday())),
        Suite("silence: workday, with repeats", "silence", lambda: map(derived.repetitive, datasets.workday())),
        Suite("silence: workday, two topics", "silence", lambda: map(derived.two_topics, datasets.workday())),
        Suite("silence: workday, as conversation", "silence", _conversational),
        Suite("silence: workday, beside other projects", "silence", _beside_others),
    ]
    if data is None:
        return suites
    folders = [data, *sorted(path for path in data.iterdir() if path.is_dir())]
    from_coding = {folder: _coding(folder) for folder in [*folders, *sorted(data.glob("coding/*/"))]}
    collections = [folder for folder in folders if datasets.find(folder, "corpus.jsonl*") and not from_coding[folder]]
    worlds = {folder: datasets.beir(folder) for folder in collections}
    found = list(_conversations(folders, [case for world in worlds.values() for case in world.cases]))
    for folder, world in worlds.items():
        found.append(Suite(folder.name, "documents", partial(list, [world])))
        if world.articles:
            found.append(_silence(f"silence: {folder.name}", world))
    for passages, questions in permutations(collections, 2):
        if passages.name.endswith("-en") and questions.name.startswith(passages.name.removesuffix("en")):
            crossed = datasets.beir(passages, questions)
            found.append(Suite(f"{questions.name} on {passages.name}", "documents", partial(list, [crossed])))
    found += _crowded(data, worlds)
    found += chain.from_iterable(from_coding.values())
    if not found:
        raise InputError(f"{data} holds no locomo*.json, longmemeval*.json or folder in BEIR's layout.")
    return found + suites


def _coding(folder: Path) -> list[Suite]:
    """The sets from software work are known by their folder's name."""
    name = folder.resolve().name
    if not (read := _CODING.get(name)):
        return []
    ranking = Suite(name, "top", lambda: map(derived.answerable, read(folder)))
    if name == "agent-notes":
        return [ranking]

    def worlds() -> Iterable[World]:
        return (
            chain.from_iterable(map(derived.without_answers, read(folder))) if name == "review-rules" else read(folder)
        )

    return [ranking, Suite(f"silence: {name}", "silence", worlds)]


def _conversations(folders: Sequence[Path], strangers: list[Case]) -> Iterator[Suite]:
    for folder in folders:
        if path := datasets.find(folder, "locomo*.json*"):
            yield Suite("locomo", "turns", partial(datasets.locomo, path))
            yield Suite("silence: locomo", "silence", partial(_with_strangers, path, strangers))
            yield Suite("known words: locomo", "documents", partial(_known, datasets.locomo, path))
        if path := datasets.find(folder, "longmemeval*.json*"):
            yield Suite("longmemeval", "sessions", partial(datasets.longmemeval, path))
            yield Suite("silence: longmemeval", "silence", partial(_histories, path))
            yield Suite("known words: longmemeval", "documents", partial(_known, datasets.longmemeval, path))


def _histories(path: Path) -> Iterator[World]:
    prompts = [case for world in datasets.workday() for case in world.cases]
    return derived.asked_by_neighbours(list(islice(datasets.longmemeval(path), _HISTORIES)), prompts)


def _known(read: Callable[[Path], Iterator[World]], path: Path) -> Iterator[World]:
    return (derived.known_items(world, 40) for world in islice(read(path), 20))


def _conversational() -> Iterator[World]:
    """Whole projects, and a first few remarks. The other requests are those of another project in the same half."""
    worlds = list(datasets.workday())
    for number, world in enumerate(worlds):
        asides = [case.query for case in worlds[number - 4].cases if case.relevant]
        few = list(derived.handfuls([world]))
        for part in (world, few[0], derived.two_topics(few[1])):
            yield derived.spoken(part, asides)


def _beside_others() -> Iterator[World]:
    worlds = list(datasets.workday())
    for world in worlds:
        others = [other for other in worlds if other is not world]
        yield derived.beside(world, (memory["text"] for other in others for memory in other.memories))


def _with_strangers(path: Path, strangers: list[Case]) -> Iterator[World]:
    # The others are mostly English, as a question in another language is too easily refused.
    strangers = [case for place, case in enumerate(strangers) if case.query.isascii() or place % 10 == 0]
    for number, world in enumerate(datasets.locomo(path)):
        fitted = number % 2 == 0
        pool = [case.query for case in strangers if case.fitted == fitted]
        queries = [*random.Random(number).sample(pool, min(_STRANGERS, len(pool))), *REMARKS]
        own = [case for case in world.cases if case.answerable]
        yield replace(world, cases=own + [Case(query, {}, fitted) for query in queries])


def _silence(name: str, world: World, others: Callable[[], list[dict[str, str]]] = list) -> Suite:
    def alternate(first: int, step: int) -> list[World]:
        """Of every `step`th article from `first` on, store every other one and ask about all."""
        stored = {ref for ref, article in world.articles.items() if article % (2 * step) == first}
        cases = [
            replace(case, relevant={ref: grade for ref, grade in case.relevant.items() if ref in stored})
            for case in world.cases
            if world.articles.get(min(case.relevant), 0) % step == first
        ]
        return [World(cases, [*others(), *(memory for memory in world.memories if memory["ref"] in stored)])]

    return Suite(name, "silence", partial(alternate, 0, 1), partial(alternate, 1, 2), partial(alternate, 0, 2))


def crowd(pool: Path, size: int = CROWD) -> list[dict[str, str]]:
    rows = islice(datasets.read_objects(pool), size)
    return [{"ref": f"pool/{number}", "text": row["text"]} for number, row in enumerate(rows)]


def _crowded(data: Path, worlds: dict[Path, World]) -> list[Suite]:
    """The smallest English set of articles, and Harkback's own, among unrelated sentences from `pool/`."""
    pool = datasets.find(data, "pool/*.jsonl*")
    titled = [folder for folder, world in worlds.items() if world.articles and world.cases[0].query.isascii()]
    if not pool or not titled:
        return []

    folder = min(titled, key=lambda folder: len(worlds[folder].memories))

    def own() -> Iterator[World]:
        """Two English projects and a Chinese one, from each half."""
        projects = list(datasets.workday())
        for numbers in ((0, 6, 8), (1, 3, 9)):
            chosen = [derived.renamed(projects[number], f"{number}/") for number in numbers]
            memories = [memory for world in chosen for memory in world.memories]
            yield World([case for world in chosen for case in world.cases], [*crowd(pool), *memories])

    return [
        _silence(f"silence: {folder.name}, {CROWD:,} more stored", worlds[folder], partial(crowd, pool)),
        Suite(f"silence: workday, {CROWD:,} more stored", "silence", own),
    ]
