"""Fits the ranking networks on the even-numbered half of each set: `python -m harkback.benchmarks.fit DATA`.

It also learns from the written projects that the encoder's adapter was not fitted on, in stores of 1 to 100,000 records
and with real prompts among theirs. Unlike the benchmarks, it reaches behind the public API, as it needs each
candidate's raw evidence.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import get_args

import click
import numpy as np

from harkback import Store
from harkback.benchmarks.datasets import Case
from harkback.benchmarks.encoder import stores
from harkback.benchmarks.suites import Suite, discover
from harkback.benchmarks.training import Lesson, train
from harkback.benchmarks.workbench import PROJECT, Workbench
from harkback.core import clock
from harkback.core.requests.read import SearchRequest
from harkback.indexing.storage import reads
from harkback.memory.read.search import search_filter
from harkback.retrieval import networks
from harkback.retrieval.features import COLUMN, GROUPS
from harkback.retrieval.networks import Name, Network, Pair
from harkback.retrieval.ranker import Stopwatch
from harkback.retrieval.rerank import RERANKED
from harkback.retrieval.shortlist import DEPTH

# How much a suite counts, whatever its size. Developers' prompts and code are what Harkback is for.
_WEIGHTS = {"turns": 3.0, "sessions": 2.0, "documents": 0.6, "top": 0.6, "silence": 0.4}
_EMPHASIS = {"workday": 1.5, "cosqa": 3.0, "review-rules": 0.5, "agent-notes": 0.5, "tasks": 0.1, "real prompts": 0.1}
"""The last two were written to share few words with their answers, and would teach that words count for little."""
_FOR_SILENCE = {"real prompts": 0.1, "long prompts": 1.3, "tasks": 0.3, "review-rules": 0.5, "agent-notes": 0.5}
"""Other sets count 2. Written near misses share more words than real ones do, and would silence plain matches."""
_MOST_CASES = {"relevance": 400, "answerable": 1000, "calibration": 300, "deep": 250}
"""Of each store."""
_WITHOUT_VECTORS = 6
"""One query in this many is also learned without its vector, for stores that have no encoder."""


def fit(name: Name, kind: str, suites: Sequence[Suite], workbench: Workbench) -> None:
    lessons: list[Lesson] = []
    for suite in suites:
        if (name, suite.protocol == "silence") not in (("calibration", False), ("deep", True)):
            lessons += _weighed(name, suite, list(_lessons(name, kind, suite, workbench)))
    path = networks.WEIGHTS / f"{name}.json"
    saved = json.loads(path.read_bytes()) | {kind: _train(name, kind, lessons).saved()}
    path.write_text(json.dumps(saved, separators=(",", ":")) + "\n", "utf-8")
    networks.shipped.cache_clear()


def _train(name: Name, kind: str, lessons: list[Lesson]) -> Network:
    if name == "relevance":
        additive = [COLUMN[feature] for feature in (*GROUPS["time"], *GROUPS["speaker"])]
        hidden, decay = (16, 3e-2) if kind == "turns" else (12, 1.2e-2)
        return train(lessons, hidden=hidden, decay=decay, steps=200, additive=additive)
    if name == "calibration":
        return train(lessons, hidden=1, decay=1e-4, steps=100, additive=range(lessons[0].evidence.shape[1]))
    return train(lessons, hidden=8, decay=2e-2 if name == "deep" else 2e-3 if kind == "memories" else 3e-3, steps=200)


def _weighed(name: Name, suite: Suite, lessons: list[Lesson]) -> list[Lesson]:
    weight = _WEIGHTS[suite.protocol] * _looked_up(suite, _EMPHASIS, 1)
    groups = [lessons]
    if name == "answerable":
        # A prompt is taken to be as likely to have an answer as not, in every kind of store.
        groups = [[lesson for lesson in lessons if lesson.right[0] == side] for side in (False, True)]
        # Near misses teach the most, and sets of articles on like subjects have the most of them.
        weight = 0.15 if suite.protocol != "silence" else max(1.0, len(lessons) / 400 * bool(suite.fitted))
        weight *= _looked_up(suite, _FOR_SILENCE, 2)
    elif name == "calibration":
        # The sets that were made to be hard would leave every chance too low.
        weight = len(lessons) * (0.05 if any(words in suite.name for words in _FOR_SILENCE) else 1)
    return [replace(lesson, weight=weight / len(group)) for group in groups for lesson in group]


def _looked_up(suite: Suite, weights: dict[str, float], otherwise: float) -> float:
    return next((weight for words, weight in weights.items() if words in suite.name), otherwise)


def _lessons(name: Name, kind: str, suite: Suite, workbench: Workbench) -> Iterator[Lesson]:
    for world in (suite.fitted or suite.worlds)():
        if bool(world.sessions) != (kind == "turns"):
            return
        if not (cases := [case for case in world.cases if case.fitted and not case.taught]):
            continue
        with workbench.opener(world)() as store:
            for place, case in enumerate(cases[:: 1 + len(cases) // _MOST_CASES[name]]):
                for with_vector in (True, False) if place % _WITHOUT_VECTORS == 1 and name != "deep" else (True,):
                    yield from _ask(name, store, case, with_vector=with_vector)


def _ask(name: Name, store: Store, case: Case, *, with_vector: bool) -> Iterator[Lesson]:
    engine, settings, now = store.engine, store.settings, case.now or clock.now()
    wanted = search_filter(engine, SearchRequest(query=case.query, project=PROJECT, until=case.until), now)
    query, vector = engine.ranker.encoder.read(case.query, now, wanted, settings)
    asked = (query, vector if with_vector else None, wanted, settings)
    if name == "relevance":
        if candidates := engine.ranker.candidates(*asked, depth=DEPTH, watch=Stopwatch()):
            fetched = reads.by_passages(engine.db, passages := candidates.passages.tolist())
            yield Lesson(candidates.evidence, np.array([fetched[one][0].ref in case.relevant for one in passages]))
    elif found := engine.ranker.rank(*asked, limit=RERANKED if name == "deep" else 3, watch=Stopwatch()):
        best, raw_logits = found[0].evidence, [item.raw_logit for item in found]
        if name == "answerable":
            yield Lesson(networks.summary(best, raw_logits), np.array([bool(case.relevant)]))
        elif name == "calibration":
            for row, item in zip(networks.outlook(best, np.array(raw_logits, np.float32)), found, strict=True):
                yield Lesson(row[None], np.array([item.record.ref in case.relevant]))
        else:
            read, table = engine.deep.evidence(query, found, settings)
            if read:
                yield Lesson(table, np.array([item.record.ref in case.relevant for item in read]))


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(get_args(Name)))
@click.option("--kind", "kinds", multiple=True, type=click.Choice(Pair._fields), help="Only the networks for these.")
def main(data: Path, names: tuple[Name, ...], kinds: tuple[str, ...]) -> None:
    """Fit the named networks, or all. Each builds on those before it."""
    suites, workbench = [*discover(data), *stores.suites(data)], Workbench(cache_queries=True)
    for name, kind in product(names or get_args(Name), kinds or Pair._fields):
        fit(name, kind, suites, workbench)
        click.echo(f"Fitted {name} for {kind}.")


if __name__ == "__main__":
    main()
