"""The measures, for one query's hits. Each gives values that are averaged over queries."""

import math
from collections.abc import Sequence

import numpy as np

from harkback import Hit
from harkback.benchmarks.datasets import Case


def is_right(case: Case, hit: Hit) -> bool:
    return hit.ref in case.relevant or hit.id in case.relevant


def turns(case: Case, hits: Sequence[Hit]) -> dict[str, float]:
    found = {"session hit@1": float(bool(hits) and hits[0].session in case.sessions)}
    if case.answerable:
        found["recall@10"] = sum(is_right(case, hit) for hit in hits[:10]) / len(case.relevant)
    return found


def sessions(case: Case, hits: Sequence[Hit]) -> dict[str, float]:
    ranked = list(dict.fromkeys(hit.session for hit in hits))
    return {"hit@1": float(not case.sessions.isdisjoint(ranked[:1])), "all@5": float(case.sessions <= set(ranked[:5]))}


def documents(case: Case, hits: Sequence[Hit]) -> dict[str, float]:
    gains = [case.relevant.get(hit.ref or "") or case.relevant.get(hit.id, 0) for hit in hits]
    return {"nDCG@10": _discounted(gains) / _discounted(sorted(case.relevant.values(), reverse=True))}


def silence(case: Case, injected: Sequence[Hit]) -> dict[str, float]:
    if case.relevant:
        return {"kept": float(any(is_right(case, hit) for hit in injected))}
    return {"false": float(bool(injected))}


def calibration_error(predictions: Sequence[tuple[float, bool]]) -> float:
    """The expected gap between a stated probability and the share that is right, over ten equal bins."""
    stated, right = np.array(predictions).T
    bins = np.minimum((stated * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, stated - right)).sum() / len(stated))


def _discounted(gains: Sequence[int]) -> float:
    return sum(gain / math.log2(place + 2) for place, gain in enumerate(gains[:10]))
