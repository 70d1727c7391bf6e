"""Measures ranking and silence, through the public API alone.

LoCoMo has a store for each conversation. Recall is over the 1,535 questions of categories 1-4, and session hit over all
1,981. LongMemEval has a store for each of 499 questions, without the abstention questions, and sessions rank by their
best of 60 hits. "Known words" searches for one to three of a turn's rarer words. Single channels and RRF have no
boosts, and a variant "no ..." switches one boost off without fitting again. Vectors and stores are kept in your cache
folder, as embedding LongMemEval takes most of an hour.

For silence, half of a set's articles are stored, and `recall` gets every query in a new session, at the default
threshold. A conversation's unanswerable queries are other sets' queries and remarks such as "thanks". The calibration
error is that of `relevance` on the top three hits, in ten bins.
"""

import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from statistics import fmean, median
from typing import Any, get_args

from harkback import Store
from harkback.benchmarks.datasets import Case, World
from harkback.benchmarks.figures import Figure
from harkback.benchmarks.quality import metrics
from harkback.benchmarks.suites import Protocol, Suite
from harkback.benchmarks.workbench import PROJECT, Workbench
from harkback.core.settings import Boost, Channel

_QUICK_WORLDS, _QUICK_CASES = 12, 60
_SESSION_HITS = 60


@dataclass(frozen=True)
class Variant:
    name: str
    settings: dict[str, Any] = field(default_factory=dict)
    deep: bool = False
    conversational: bool = False
    """Does it differ from the default only where there are turns?"""


DEFAULT, DEEP = Variant("default"), Variant("deep", deep=True)
ABLATIONS = [
    *(Variant(f"{name} alone", {"channels": [name], "ranking": "rrf", "boosts": []}) for name in get_args(Channel)),
    Variant("plain RRF", {"ranking": "rrf", "boosts": []}),
    Variant("weighted RRF", {"ranking": "weighted-rrf", "boosts": []}),
    *(
        Variant(f"no {name}", {"boosts": [other for other in get_args(Boost) if other != name]}, conversational=True)
        for name in get_args(Boost)
    ),
]


class Tally:
    """One variant's results on one suite."""

    def __init__(self) -> None:
        self._values: defaultdict[str, list[tuple[float, bool]]] = defaultdict(list)
        self._predictions: list[tuple[tuple[float, bool], bool]] = []
        self.times_ms: list[float] = []

    def ask(self, store: Store, case: Case, protocol: Protocol, *, deep: bool, **where: Any) -> None:
        started = time.perf_counter()
        limit = _SESSION_HITS if protocol in ("sessions", "top") else 10
        hits = store.search(case.query, limit=limit, now=case.now, until=case.until, deep=deep, **where)
        self.times_ms.append((time.perf_counter() - started) * 1000)
        if protocol == "silence":
            self._predictions += [((hit.relevance, metrics.is_right(case, hit)), case.fitted) for hit in hits[:3]]
            block = store.recall(case.query, session=uuid.uuid4().hex, now=case.now, dry_run=True, **where)
            found = metrics.silence(case, block)
        else:
            found = getattr(metrics, protocol)(case, hits)
        for measure, value in found.items():
            for name in (measure, *(f"{measure}, {part}" for part in case.parts)):
                self._values[name].append((value, case.fitted))

    def means(self, *, held_out: bool = False) -> dict[str, float]:
        kept = {
            name: [value for value, fit in values if not (held_out and fit)] for name, values in self._values.items()
        }
        found = {name: fmean(values) for name, values in sorted(kept.items()) if values}
        if predictions := [prediction for prediction, fitted in self._predictions if not (held_out and fitted)]:
            found["calibration error"] = metrics.calibration_error(predictions)
        return found


def run(
    suites: Sequence[Suite],
    variants: Sequence[Variant],
    workbench: Workbench,
    *,
    quick: bool,
    note: Callable[[str], None],
) -> list[Figure]:
    figures: list[Figure] = []
    for suite in suites:
        note(suite.name)
        chosen = [
            variant
            for variant in ([DEFAULT] if suite.protocol == "silence" else variants)
            if suite.protocol in ("turns", "sessions") or not variant.conversational
        ]
        whole = _measure(suite.worlds(), suite.protocol, chosen, workbench, quick=quick)
        apart = _measure(suite.held_out(), suite.protocol, chosen, workbench, quick=quick) if suite.held_out else whole
        figures += summarise(suite.name + (" (quick)" if quick else ""), whole, apart)
    return figures


def summarise(subject: str, tallies: dict[str, Tally], held_out: dict[str, Tally] | None = None) -> Iterator[Figure]:
    for variant, tally in tallies.items():
        apart = held_out[variant].means(held_out=True) if held_out else {}
        for measure, value in tally.means().items():
            is_error = measure.startswith(("false", "outdated", "calibration error"))
            yield Figure(subject, variant, measure, value, "error" if is_error else "share", apart.get(measure))
        if tally.times_ms:
            yield Figure(subject, variant, "p50 ms", p50 := median(tally.times_ms), "plain")
            if "vector alone" in tallies and variant in ("default", "deep"):
                yield Figure(
                    subject, variant, "time to vector's", p50 / median(tallies["vector alone"].times_ms), "cost"
                )


def _measure(
    worlds: Iterable[World], protocol: Protocol, variants: Sequence[Variant], workbench: Workbench, *, quick: bool
) -> dict[str, Tally]:
    tallies = {variant.name: Tally() for variant in variants}
    for world in islice(worlds, _QUICK_WORLDS if quick else None):
        cases = world.cases[:: 1 + (len(world.cases) - 1) // _QUICK_CASES] if quick and world.cases else world.cases
        open_store = workbench.opener(world)
        for variant in variants:
            with open_store(**variant.settings) as store:
                store.search("loads the indexes", project=PROJECT, deep=variant.deep)
                for case in cases:
                    tallies[variant.name].ask(store, case, protocol, deep=variant.deep, project=PROJECT)
    return tallies
