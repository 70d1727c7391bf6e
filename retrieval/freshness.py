"""Puts the newer of two rival statements first."""

from datetime import timedelta

from harkback.indexing.analysis import analyse
from harkback.retrieval.query import Query
from harkback.retrieval.ranker import Found
from harkback.retrieval.rivals import announces_change, relate

_LEADERS, _COMPARED = 3, 8
_APART = timedelta(hours=1)


def newer_first(found: list[Found], query: Query) -> list[Found]:
    """The older one keeps its place in the list behind its successor, marked `outdated_by`."""
    if query.windows:
        return found
    for old in found[:_LEADERS]:
        rivals = [new for new in found[:_COMPARED] if _replaces(new, old, query)]
        if not rivals:
            continue
        new = max(rivals, key=lambda rival: rival.record.at)
        old.why["outdated_by"] = new.record.id
        if new.odds <= old.odds:
            new.why["boosts"]["newer"] = old.odds + 0.01 - new.odds
            new.odds = old.odds + 0.01
            found = sorted(found, key=lambda item: -item.odds)
    return found


def _replaces(new: Found, old: Found, query: Query) -> bool:
    gap = new.record.at - old.record.at
    if gap <= timedelta() or new.record.role not in (None, "user") or new.record.speaker != old.record.speaker:
        return False
    if new.record.confidence < old.record.confidence - 0.15:
        return False
    # Notes written together are a list, not a change of mind, unless one says so.
    announced = announces_change(new.text)
    if gap < _APART and not announced:
        return False
    if relate(old.text, new.text, float(old.vector @ new.vector)) not in ("changed", "negated"):
        return False
    # A query for 3.12.4 wants the note on 3.12.4, whatever was written later about 3.13.
    only_old = set(analyse(old.text).words) - set(analyse(new.text).words)
    return announced or only_old.isdisjoint(query.words)
