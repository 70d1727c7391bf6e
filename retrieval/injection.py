"""Decides which of the ranked hits are worth an agent's attention."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from harkback.core.kinds import RULES
from harkback.core.records import Record
from harkback.core.text.relations import is_equal
from harkback.retrieval import networks
from harkback.retrieval.ranker import Found

_NEAR_DUPLICATE = 0.93
_LEAST_ALONE, _LEAST_TOGETHER = 0.02, 0.08
_COMPANION = 0.1
"""A hit comes along with the best one if it has this share of its relevance."""
_MOST_EXPERIENCES = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Chooser:
    """Each hit that is not chosen gets `stopped` in its `why`, naming the filter."""

    min_relevance: float
    max_items: int
    known: Collection[str]
    """The ids of what the session has said or been given. Such a hit still counts as the answer, so that a poorer
    one does not take its place."""
    objection: Callable[[Found], str | None]

    def answering(self, found: Sequence[Found], *, beside: Sequence[Found] = ()) -> list[Found]:
        """The best hits, if they are likely to hold an answer between them. `beside` have been chosen already."""
        hopeless = not found or _answerable(found) < self.min_relevance
        live = self._sifted(found, [not hopeless and item.relevance >= _LEAST_ALONE for item in found], beside)
        answers = [item for item in found if item.why.get("stopped") in (None, "relevance", "repeat", "duplicate")]
        together = sum(item.relevance for item in live[:3])
        worthwhile = together >= _LEAST_TOGETHER and _answerable(answers) >= self.min_relevance
        for item in live:
            if not worthwhile or item.relevance < live[0].relevance * _COMPANION:
                item.why["stopped"] = "relevance"
        return self._within_budget(live, beside)

    def applying(self, found: Sequence[Found], *, beside: Sequence[Found], is_asked: bool) -> list[Found]:
        """The hits that are each likely to apply, by their `why`. For a question, a reply that answers it does."""
        for item in found:
            if is_asked and item.record.role == "assistant":
                item.why["applies"] = max(item.why["applies"], item.relevance)
        ordered = sorted(found, key=lambda item: -item.why["applies"])
        likely = [item.why["applies"] >= self.min_relevance for item in ordered]
        return self._within_budget(self._sifted(ordered, likely, beside), beside)

    def _sifted(self, found: Sequence[Found], likely: Sequence[bool], beside: Sequence[Found]) -> list[Found]:
        live: list[Found] = []
        least = max((other.relevance for other in beside), default=0) * _COMPANION
        for item, is_likely in zip(found, likely, strict=True):
            if reason := self.objection(item) if is_likely and item.relevance >= least else "relevance":
                item.why["stopped"] = reason
            elif any(_repeats(item, other) for other in beside):
                item.why["stopped"] = "duplicate"
            elif twin := next((other for other in live if _repeats(item, other)), None):
                # Two texts may be near and yet differ by a "not", so it is the newer that stays.
                kept, dropped = (item, twin) if _succeeds(item, twin) else (twin, item)
                live[live.index(twin)], dropped.why["stopped"] = kept, "duplicate"
                if dropped.record.id in self.known and is_equal(item.text, twin.text):
                    kept.why["stopped"] = "repeat"
            else:
                live.append(item)
        return live

    def _within_budget(self, live: Sequence[Found], beside: Sequence[Found]) -> list[Found]:
        chosen: list[Found] = []
        for place, item in enumerate(live, start=len(beside)):
            experiences = sum(other.record.kind == "experience" for other in (*chosen, item))
            if "stopped" in item.why:
                continue
            if is_known(item.record, self.known):
                item.why["stopped"] = "repeat"
            elif place >= self.max_items or experiences > _MOST_EXPERIENCES:
                item.why["stopped"] = "budget"
            else:
                chosen.append(item)
        return chosen


def _answerable(answers: Sequence[Found]) -> float:
    """A successor that was put first stands on the evidence of the fact that it replaces."""
    best = sorted(answers, key=lambda item: -item.raw_logit)
    return 1 / (1 + math.exp(-networks.answerable(best[0].evidence, [item.raw_logit for item in best])))


def is_known(record: Record, known: Collection[str]) -> bool:
    """A memory is no news where the turn behind it was said or given. A skill is more than any one of its lessons."""
    behind = record.cites[-1:] if record.vouched == "agreed" else record.cites
    return record.id in known or (record.kind != "skill" and any(cited in known for cited in behind))


def _repeats(item: Found, other: Found) -> bool:
    own, others = _stands_for(item), _stands_for(other)
    if own & others or own.intersection(other.record.cites) or others.intersection(item.record.cites):
        # An excerpt of a scene does not stand in for one of its members.
        return not RULES[other.record.kind].summary
    if other.record.id in item.record.conflicts or item.record.id in other.record.conflicts:
        return False
    return is_equal(item.text, other.text) or (
        float(item.vector @ other.vector) >= _NEAR_DUPLICATE and _same_figures(item, other)
    )


def _succeeds(item: Found, twin: Found) -> bool:
    """A scene is always newer than the members that it quotes, and takes the place of none."""
    is_newer = item.record.known_since > twin.record.known_since
    return is_newer and not RULES[item.record.kind].summary and not _stands_for(item) & _stands_for(twin)


def _stands_for(item: Found) -> set[str]:
    """A turn's id and that of its other side, or a memory's with those that it says again."""
    return {item.record.id, *item.record.repeats, *item.why.get("stands_for", ())}


def _same_figures(item: Found, other: Found) -> bool:
    return [*filter(str.isdigit, item.text)] == [*filter(str.isdigit, other.text)]
