"""Fits the two networks that judge what applies: `python -m harkback.benchmarks.fit_applies DATA`.

Like `fit`, it reaches behind the public API, as it needs each hit's raw evidence.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import get_args

import click
import numpy as np

from harkback import Store
from harkback.benchmarks import coding, replay
from harkback.benchmarks.agent import young
from harkback.benchmarks.datasets import Case, World, read_objects
from harkback.benchmarks.encoder.sets import families, searched
from harkback.benchmarks.reader import sets
from harkback.benchmarks.reader.sets import Family
from harkback.benchmarks.suites import discover
from harkback.benchmarks.training import Lesson, train
from harkback.benchmarks.workbench import PROJECT, Workbench
from harkback.core import clock
from harkback.core.records import MEMORY_KINDS, Kind
from harkback.core.vectors import Floats
from harkback.indexing.storage.queries import exchanges
from harkback.memory.read import search, visibility
from harkback.retrieval import applies
from harkback.retrieval.applies import Judge
from harkback.retrieval.ranker import Found, Stopwatch

_LEAN = 1.25
"""Log-odds that are added, so that the default of recall_min_relevance gives the wanted balance."""
_STORE_SIZES = (5, 20, 60, 200)
_RANKED = 9
_EMPHASIS: dict[Judge, tuple[int, ...]] = {"exchange": (8, 4, 2, 1), "call": (8,)}
"""How much each source counts. Those most like real use come first."""


def ranked(store: Store, asked: str, project: str, judge: Judge) -> tuple[list[Found], Floats]:
    """The hits that are judged, and a row for each."""
    engine, settings = store.engine, store.settings
    kinds: tuple[Kind, ...] = MEMORY_KINDS if judge == "call" else ("turn",)
    wanted = replace(visibility.injection_filter(engine, project, None), kinds=kinds)
    query, vector = engine.ranker.encoder.read(asked, clock.now(), wanted, settings)
    found = search.rank(engine, query, vector, wanted, settings, _RANKED, Stopwatch())
    if judge == "call" or not found:
        return found[: applies.JUDGED], applies.of_call(asked, found)
    return found[: applies.JUDGED], applies.of_exchanges(engine.ranker, asked, vector, found)


def of_chats(data: Path, workbench: Workbench) -> Iterator[Lesson]:
    """Real prompts, with earlier exchanges that a model has labelled as helping or not."""
    labels = {tuple(row["pair"]): row["helps"] for row in read_objects(sets.FOLDER / "recall-labels.jsonl")}
    asked = {pair[:2] for pair in labels}
    for repository in dict.fromkeys(repository for repository, _ in sorted(asked)):
        for store, turn in replay.prompts(data, repository, workbench.encoder):
            if (place := (repository, f"{turn['session']}/{turn['order']}")) not in asked:
                continue
            for item, row in zip(
                *ranked(store, turn["text"], replay.project_name(repository), "exchange"), strict=True
            ):
                request = exchanges.prompt_of(store.engine.db, item.record)
                if request and (helps := labels.get((*place, request.ref))) is not None:
                    yield Lesson(row[None], np.array([helps]))


def of_young_projects(workbench: Workbench) -> Iterator[Lesson]:
    for asked in young.prompts(unseen=False, encoder=workbench.encoder):
        found, rows = ranked(asked.store, asked.prompt, asked.project, "exchange")
        if found:
            yield Lesson(rows, np.array([item.record.ref in asked.helpful for item in found]))


def of_worlds(worlds: Sequence[World], judge: Judge, workbench: Workbench) -> Iterator[Lesson]:
    for world in worlds:
        with workbench.opener(world)() as store:
            for case in (case for case in world.cases if case.fitted):
                found, rows = ranked(store, case.query, PROJECT, judge)
                if found:
                    yield Lesson(rows, np.array([item.record.ref in case.relevant for item in found]))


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


def lessons(judge: Judge, data: Path, workbench: Workbench) -> list[list[Lesson]]:
    """By source."""
    if judge == "call":
        untaught = [family for project in families(taught=False) for family in project]
        return [list(of_worlds(list(call_worlds(untaught)), judge, workbench))]
    spoken = next(suite for suite in discover(None) if suite.name.endswith("as conversation"))
    reports = list(coding.swe_contextbench(data / "coding" / "swe-contextbench"))
    of_sets = [list(of_worlds(worlds, judge, workbench)) for worlds in (reports, list(spoken.worlds()))]
    return [list(of_chats(data, workbench)), list(of_young_projects(workbench)), *of_sets]


def fit(judge: Judge, sources: Sequence[Sequence[Lesson]]) -> dict[str, object]:
    weighed = [
        replace(lesson, weight=emphasis / len(source))
        for emphasis, source in zip(_EMPHASIS[judge], sources, strict=True)
        for lesson in source
    ]
    network = train(weighed, hidden=8, decay=1e-2, steps=200)
    network.bias[:] += _LEAN
    return network.saved()


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    """Fit both, on the parts of the sets that are not held out."""
    workbench = Workbench(cache_queries=True)
    saved = {judge: fit(judge, lessons(judge, data, workbench)) for judge in get_args(Judge)}
    applies.FILE.write_text(json.dumps(saved, separators=(",", ":")) + "\n", "utf-8")


if __name__ == "__main__":
    main()
