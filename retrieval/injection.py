"""Decides which of the ranked hits are worth an agent's attention."""

import math
from collections.abc import Callable, Collection, Sequence

from harkback.core.kinds import SUMMARY_KINDS
from harkback.core.text.relations import relate
from harkback.retrieval import networks
from harkback.retrieval.ranker import Found

_NEAR_DUPLICATE = 0.93
_LEAST_ALONE, _LEAST_TOGETHER = 0.02, 0.08
_COMPANION = 0.1
"""A hit comes along with the best one if it has this share of its relevance."""
_MOST_EXPERIENCES = 3


def choose(
    found: Sequence[Found],
    *,
    min_relevance: float,
    max_items: int,
    known: Collection[str],
    objection: Callable[[Found], str | None],
) -> list[Found]:
    """The hits to inject. Each of the others gets `stopped` in its `why`, naming the filter.

    `known` holds the ids of what the session has said or been given. Such a hit still counts as the answer, so that
    a poorer one does not take its place.
    """
    hopeless = not found or _answerable(found) < min_relevance
    live: list[Found] = []
    for item in found:
        if hopeless or item.relevance < _LEAST_ALONE:
            item.why["stopped"] = "relevance"
        elif reason := objection(item):
            item.why["stopped"] = reason
        elif "outdated_by" in item.why and _is_settled(item, live):
            item.why["stopped"] = "outdated"
        elif twin := next((other for other in live if _repeats(item, other)), None):
            item.why["stopped"] = "duplicate"
            if item.record.id in known:
                twin.why["stopped"] = "repeat"
        else:
            live.append(item)
    answers = [
        item for item in found if item.why.get("stopped") in (None, "relevance", "repeat", "duplicate", "outdated")
    ]
    together = sum(item.relevance for item in live[:3])
    worthwhile = together >= _LEAST_TOGETHER and _answerable(answers) >= min_relevance
    chosen: list[Found] = []
    for place, item in enumerate(live):
        experiences = sum(other.record.kind == "experience" for other in (*chosen, item))
        if not worthwhile or item.relevance < live[0].relevance * _COMPANION:
            item.why["stopped"] = "relevance"
        elif _is_known(item, known) or "stopped" in item.why:
            item.why["stopped"] = "repeat"
        elif place >= max_items or experiences > _MOST_EXPERIENCES:
            item.why["stopped"] = "budget"
        else:
            chosen.append(item)
    return chosen


def _answerable(answers: Sequence[Found]) -> float:
    """A successor that was put first stands on the evidence of the fact that it replaces."""
    best = sorted(answers, key=lambda item: -item.raw_logit)
    return 1 / (1 + math.exp(-networks.answerable(best[0].evidence, [item.raw_logit for item in best])))


def _is_known(item: Found, known: Collection[str]) -> bool:
    """A memory is no news where the turn behind it was said or given. A skill is more than any one of its lessons."""
    record = item.record
    return record.id in known or (record.kind != "skill" and any(cited in known for cited in record.cites))


def _is_settled(old: Found, live: Sequence[Found]) -> bool:
    """An outdated hit is given after its successor, with its date, unless the successor flatly denies it."""
    return any(
        new.record.id == old.why["outdated_by"] and relate(old.text, new.text, None) == "negated" for new in live
    )


def _repeats(item: Found, other: Found) -> bool:
    if item.record.id in other.record.cites or other.record.id in item.record.cites:
        # An excerpt of a scene does not stand in for one of its members.
        return other.record.kind not in SUMMARY_KINDS
    cosine = float(item.vector @ other.vector)
    relation = relate(other.text, item.text, cosine)
    return relation == "same" or (cosine >= _NEAR_DUPLICATE and relation == "unrelated" and _same_figures(item, other))


def _same_figures(item: Found, other: Found) -> bool:
    return [*filter(str.isdigit, item.text)] == [*filter(str.isdigit, other.text)]
