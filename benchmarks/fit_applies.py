"""Fits the networks that judge what applies: `python -m harkback.benchmarks.fit_applies DATA`.

Like `fit`, it reaches behind the public API, as it needs each hit's raw evidence.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from random import Random
from statistics import fmean
from zlib import crc32

import click
import numpy as np

from harkback import Store
from harkback.benchmarks import coding, replay
from harkback.benchmarks.agent import projects, young
from harkback.benchmarks.datasets import Case, World, read_objects
from harkback.benchmarks.encoder import stores
from harkback.benchmarks.encoder.sets import families, searched
from harkback.benchmarks.reader import sets
from harkback.benchmarks.reader.sets import Family
from harkback.benchmarks.suites import discover
from harkback.benchmarks.training import Lesson, train
from harkback.benchmarks.workbench import PROJECT, Workbench
from harkback.core import clock
from harkback.core.records import MEMORY_KINDS, Record
from harkback.core.vectors import Floats
from harkback.indexing.storage import reads
from harkback.memory.read import search, visibility
from harkback.retrieval import applies, exchange_evidence
from harkback.retrieval.applies import Judge
from harkback.retrieval.exchange_evidence import Work
from harkback.retrieval.networks import Network
from harkback.retrieval.ranker import Stopwatch
from harkback.retrieval.shortlist import DEPTH

_LEAN = {"same work": 0.95, "stands out": 0.35, "call": 1.25}
"""Log-odds that are added, so that the default of recall_min_relevance gives the wanted balance."""
_STORE_SIZES = (5, 20, 60, 200)
_RANKED = 9
_GRADES = {"0": 0, "1": 0.2, "2": 0.8, "3": 1, "m": 0}
"""How far an exchange helps that was graded as noise, of the same area, helpful, clearly so, or misleading."""
_EMPHASIS = {"chats": (2.5, 1), "young projects": (2, 1.5), "projects": (0.4, 4), "reports": (2, 1.8), "spoken": (1, 4)}
"""For "stands out": how much each source counts, and how much more a prompt that something helps."""


def of_chats(data: Path, workbench: Workbench) -> Iterator[Lesson]:
    """Real prompts, with passages of earlier sessions that a model has graded. A checksum stands for each passage."""
    graded = read_objects(sets.FOLDER / "recall-grades.jsonl")
    for repository, rows in groupby(graded, lambda row: row["prompt"][0]):
        waiting = {row["prompt"][1]: row["grades"] for row in rows}
        for store, turn in replay.prompts(data, repository, workbench.encoder):
            if grades := waiting.pop(f"{turn['session']}/{turn['order']}", None):
                passages, table = _judged(
                    store, turn["text"], replay.project_name(repository), replay.session_name(turn)
                )
                given = [grades.get(f"{crc32(text.encode()):08x}", "") for _, text in passages]
                if helps := [fmean(_GRADES[grade] for grade in its) for its in given if its]:
                    yield Lesson(table[[*map(bool, given)]], np.array(helps, np.float32))
            if not waiting:
                break


def of_young_projects(workbench: Workbench) -> Iterator[Lesson]:
    for asked in young.prompts(unseen=False, encoder=workbench.encoder, again=True):
        yield from _of_prompt(asked.store, asked.prompt, asked.project, asked.helpful)


def of_conversations(worlds: Iterable[World], workbench: Workbench) -> Iterator[Lesson]:
    for store, case in _fitted(worlds, workbench):
        yield from _of_prompt(store, case.query, PROJECT, case.relevant)


def of_calls(worlds: Iterable[World], workbench: Workbench) -> Iterator[Lesson]:
    for store, case in _fitted(worlds, workbench):
        wanted = replace(visibility.injection_filter(store.engine, PROJECT, None), kinds=MEMORY_KINDS)
        query, vector = store.engine.ranker.encoder.read(case.query, clock.now(), wanted, store.settings)
        if found := search.rank(store.engine, query, vector, wanted, store.settings, _RANKED, Stopwatch()):
            right = [item.record.ref in case.relevant for item in found[: applies.JUDGED]]
            yield Lesson(applies.of_call(case.query, found), np.array(right))


def call_worlds(rules: Sequence[Family]) -> Iterator[World]:
    """Stores of several sizes. Each is asked its rules' calls, and as many whose rules it lacks."""
    chance, start = Random(0), 0
    while start < len(rules):
        taken = rules[start : start + 2 * chance.choice(_STORE_SIZES)]
        start += len(taken)
        for stored in (taken[::2], taken[1::2]):
            memories = [{"ref": str(place), "text": one.text, "kind": one.kind} for place, one in enumerate(stored)]
            refs = {memory["text"]: {memory["ref"]: 1} for memory in memories}
            calls = [(searched(call), refs.get(one.text, {})) for one in taken for call in one.lines.get("k", ())]
            yield World([Case(text, relevant, True) for text, relevant in calls if text], memories)


def for_calls(workbench: Workbench) -> Network:
    untaught = [family for project in families(taught=False) for family in project]
    return train(list(of_calls(call_worlds(untaught), workbench)), hidden=8, decay=1e-2, steps=200)


def exchange_lessons(data: Path, workbench: Workbench) -> dict[str, list[Lesson]]:
    """By source."""
    spoken = next(suite for suite in discover(None) if suite.name.endswith("as conversation"))
    return {
        "chats": list(of_chats(data, workbench)),
        "young projects": list(of_young_projects(workbench)),
        "projects": list(of_conversations((one.as_world() for one in projects.load() if one.seen), workbench)),
        "reports": list(of_conversations(coding.swe_contextbench(data / "coding" / "swe-contextbench"), workbench)),
        "spoken": list(of_conversations([*spoken.worlds(), *stores.spoken()], workbench)),
    }


def for_exchanges(sources: dict[str, list[Lesson]]) -> dict[Judge, Network]:
    """What helps in real chats is left to "same work", so they only show "stands out" where to keep quiet."""
    vector = len(exchange_evidence.FEATURES) + np.arange(exchange_evidence.WIDTH)
    same_work = train(sources["chats"], hidden=8, decay=1e-2, steps=150, additive=vector.tolist())
    weighed = [
        Lesson(
            lesson.evidence[:, : len(exchange_evidence.OF_THE_PAIR)],
            lesson.right * (name != "chats"),
            emphasis / len(sources[name]) * (more if lesson.right.any() else 1),
        )
        for name, (emphasis, more) in _EMPHASIS.items()
        for lesson in sources[name]
    ]
    return {"same work": same_work, "stands out": train(weighed, hidden=12, decay=4e-3, steps=200)}


def _fitted(worlds: Iterable[World], workbench: Workbench) -> Iterator[tuple[Store, Case]]:
    for world in worlds:
        with workbench.opener(world)() as store:
            yield from ((store, case) for case in world.cases if case.fitted)


def _of_prompt(store: Store, prompt: str, project: str, helpful: Collection[str]) -> Iterator[Lesson]:
    """The likeliest few. The others are too easily refused to teach anything."""
    passages, table = _judged(store, prompt, project, None)
    if right := [record.ref in helpful for record, _ in passages[: applies.JUDGED]]:
        yield Lesson(table[: applies.JUDGED], np.array(right))


def _judged(store: Store, prompt: str, project: str, session: str | None) -> tuple[list[tuple[Record, str]], Floats]:
    """The passages that the judge is shown, and a row for each."""
    engine, work = store.engine, Work(prompt, under_way=False, is_sure=True)
    wanted = replace(visibility.injection_filter(engine, project, session), kinds=("turn",))
    query, vector = engine.ranker.encoder.read(prompt, clock.now(), wanted, store.settings)
    found = engine.ranker.candidates(query, vector, wanted, store.settings, depth=DEPTH, watch=Stopwatch(), work=work)
    if found is None or found.judged is None:
        return [], np.zeros(0, np.float32)
    ids = found.passages[found.judged.rows].tolist()
    return [*map(reads.by_passages(engine.db, ids).__getitem__, ids)], found.judged.table


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    """Fit them, on the parts of the sets that are not held out."""
    workbench = Workbench(cache_queries=True)
    fitted = for_exchanges(exchange_lessons(data, workbench))
    fitted["call"] = for_calls(workbench)
    saved = {judge: replace(network, bias=network.bias + _LEAN[judge]).saved() for judge, network in fitted.items()}
    applies.FILE.write_text(json.dumps(saved, separators=(",", ":")) + "\n", "utf-8")


if __name__ == "__main__":
    main()
