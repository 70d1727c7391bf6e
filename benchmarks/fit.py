"""Fits the ranking networks on the even-numbered half of each set: `python -m harkback.benchmarks.fit DATA`.

It is the one benchmark module that reaches behind the public API, as it needs each candidate's raw evidence.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import get_args

import click
import numpy as np

from harkback import Store
from harkback.benchmarks.datasets import Case
from harkback.benchmarks.suites import Suite, discover
from harkback.benchmarks.training import Lesson, train
from harkback.benchmarks.workbench import PROJECT, Workbench
from harkback.core import clock
from harkback.core.queries import SearchRequest
from harkback.indexing import reads
from harkback.memory.finding import search_filter
from harkback.retrieval import relevance
from harkback.retrieval.deep import RERANKED
from harkback.retrieval.evidence import COLUMN, GROUPS
from harkback.retrieval.ranker import DEPTH, Stopwatch
from harkback.retrieval.relevance import Name, Network

# How much a suite counts, whatever its size. Conversations and developers' prompts are what Harkback is for.
_WEIGHTS = {"turns": 3.0, "sessions": 2.0, "documents": 0.8, "silence": 0.4}
_OWN_WEIGHT = 0.7
_MOST_CASES = {"relevance": 500, "answerable": 1000, "calibration": 300, "deep": 120}
_WITHOUT_VECTORS = 6
"""One query in this many is also learned without its vector, for stores that have no encoder."""


def fit(name: Name, suites: Sequence[Suite], workbench: Workbench) -> Network:
    lessons: list[Lesson] = []
    for suite in suites:
        if name == "calibration" and suite.protocol != "silence":
            continue
        weight = _OWN_WEIGHT if "workday" in suite.name else _WEIGHTS[suite.protocol]
        found = list(_lessons(name, suite, workbench))
        groups = [found]
        if name == "answerable":
            # A prompt is taken to be as likely to have an answer as not, in every kind of store.
            groups = [[lesson for lesson in found if lesson.right[0] == side] for side in (False, True)]
            weight = 0.15 if suite.protocol != "silence" else 0.7 if "workday" in suite.name else 1.0
        lessons += [replace(lesson, weight=weight / len(group)) for group in groups for lesson in group]
    if name == "relevance":
        additive = [COLUMN[feature] for feature in (*GROUPS["time"], *GROUPS["speaker"])]
        return train(lessons, hidden=16, decay=1.5e-2, steps=300, additive=additive)
    if name == "calibration":
        return train(lessons, hidden=1, decay=1e-4, steps=100, additive=range(lessons[0].evidence.shape[1]))
    return train(lessons, hidden=8, decay=3e-3, steps=300)


def save(name: Name, network: Network) -> None:
    weights = {part: np.round(values.astype(float), 4).tolist() for part, values in asdict(network).items()}
    (relevance.WEIGHTS / f"{name}.json").write_text(json.dumps({"weights": weights}) + "\n", "utf-8")
    relevance.shipped.cache_clear()


def _lessons(name: Name, suite: Suite, workbench: Workbench) -> Iterator[Lesson]:
    for world in (suite.fitted or suite.worlds)():
        cases = [case for case in world.cases if case.fitted]
        if not cases:
            continue
        with workbench.opener(world)() as store:
            for place, case in enumerate(cases[:: 1 + len(cases) // _MOST_CASES[name]]):
                yield from _lesson(name, store, case, with_vector=True)
                if place % _WITHOUT_VECTORS == 1 and name != "deep":
                    yield from _lesson(name, store, case, with_vector=False)


def _lesson(name: Name, store: Store, case: Case, *, with_vector: bool) -> Iterator[Lesson]:
    engine, settings, now = store.engine, store.settings, case.now or clock.now()
    wanted = search_filter(engine, SearchRequest(query=case.query, project=PROJECT), now)
    query, vector = engine.ranker.read(case.query, now, wanted, settings)
    asked = (query, vector if with_vector else None, wanted, settings)
    if name == "relevance":
        if candidates := engine.ranker.candidates(*asked, depth=DEPTH, watch=Stopwatch()):
            passages = candidates.passages.tolist()
            fetched = reads.by_passages(engine.db, passages)
            yield Lesson(
                candidates.evidence, np.array([fetched[passage][0].ref in case.relevant for passage in passages])
            )
    elif found := engine.ranker.rank(*asked, limit=RERANKED if name == "deep" else 3, watch=Stopwatch()):
        merits = [item.merit for item in found]
        if name == "answerable":
            yield Lesson(relevance.summary(found[0].evidence, merits)[None], np.array([bool(case.relevant)]))
            return
        if name == "calibration":
            table = relevance.outlook(found[0].evidence, np.array(merits))
            for row, item in zip(table, found, strict=True):
                yield Lesson(row[None], np.array([item.record.ref in case.relevant]))
            return
        read, table = engine.deep.evidence(query, found, settings)
        if read:
            yield Lesson(table, np.array([item.record.ref in case.relevant for item in read]))


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(get_args(Name)))
def main(data: Path, names: tuple[Name, ...]) -> None:
    """Fit the named networks, or all. Each builds on those before it."""
    suites = [suite for suite in discover(data) if suite.name != "workday"]
    for name in names or get_args(Name):
        save(name, fit(name, suites, Workbench()))
        click.echo(f"Fitted {name}.")


if __name__ == "__main__":
    main()
