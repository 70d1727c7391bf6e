"""The measures, for one query's hits. Each gives values that are averaged over queries."""

import math
import re
from collections.abc import Sequence

import numpy as np

from harkback import Block, Hit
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


def top(case: Case, hits: Sequence[Hit]) -> dict[str, float]:
    """The turns of one session take one place."""
    ranked = list(dict.fromkeys(hit.session or hit.id for hit in hits))
    right = {hit.session or hit.id for hit in hits if is_right(case, hit)}
    return {f"hit@{depth}": float(not right.isdisjoint(ranked[:depth])) for depth in (1, 3, 5)}


def silence(case: Case, injected: Block) -> dict[str, float]:
    if not case.relevant:
        return {"false": float(bool(injected))}
    outdated = any(hit.ref in case.outdated for hit in injected.hits)
    kept = any(is_right(case, hit) for hit in injected.hits) and not outdated
    found = {"kept": float(kept)}
    if case.decision:
        found["decision"] = kept * len(case.decision & words(injected.text)) / len(case.decision)
    if case.outdated:
        found["outdated"] = float(outdated)
    return found


def words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text.lower()))


def calibration_error(predictions: Sequence[tuple[float, bool]]) -> float:
    """The expected gap between a stated probability and the share that is right, over ten equal bins."""
    stated, right = np.array(predictions).T
    bins = np.minimum((stated * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, stated - right)).sum() / len(stated))


def _discounted(gains: Sequence[int]) -> float:
    return sum(gain / math.log2(place + 2) for place, gain in enumerate(gains[:10]))
