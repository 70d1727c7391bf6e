"""Puts the newer of two rival statements first."""

from datetime import timedelta

from harkback.core.text import rivals
from harkback.core.text.relations import COMPARED_CHARS, announces_change, content_words, relate
from harkback.core.text.terms import analyse, listed
from harkback.retrieval.query import Query
from harkback.retrieval.ranker import Found

_LEADERS, _COMPARED = 3, 8
_USING = frozenset(listed("use team project 用 使用 项目"))
_APART = timedelta(hours=1)


def newer_first(found: list[Found], query: Query) -> list[Found]:
    """The older one keeps its place in the list behind its successor, marked `outdated_by`."""
    if query.windows:
        return found
    compared = [(new, announces_change(new.text)) for new in found[:_COMPARED]]
    for old in found[:_LEADERS]:
        newer = [new for new, announced in compared if _replaces(new, old, query, announced=announced)]
        if not newer:
            continue
        new = max(newer, key=lambda rival: rival.record.known_since)
        old.why["outdated_by"] = new.record.id
        if new.odds <= old.odds:
            new.why["boosts"]["newer"] = old.odds + 0.01 - new.odds
            new.odds = old.odds + 0.01
            found = sorted(found, key=lambda item: -item.odds)
    return found


def _replaces(new: Found, old: Found, query: Query, *, announced: bool) -> bool:
    gap = new.record.known_since - old.record.known_since
    if gap > timedelta() and (old.record.id in new.record.conflicts or new.record.id in old.record.conflicts):
        return announced or not any(any(map(str.isdigit, word)) for word in _asked_of_old(new, old, query))
    if gap <= timedelta() or new.record.role not in (None, "user") or new.record.speaker != old.record.speaker:
        return False
    if new.record.confidence < old.record.confidence - 0.15:
        return False
    # Notes written together are a list, not a change of mind, unless one says so.
    if gap < _APART and not announced:
        return False
    if announced and _trades_tools(old.text, new.text):
        return True
    # Reading two statements takes far longer than seeing that their vectors are apart. No vector gives 0.
    cosine = float(old.vector @ new.vector)
    if cosine and cosine < (0.3 if announced else 0.6):
        return False
    if relate(old.text, new.text, cosine) not in ("changed", "negated"):
        return False
    return announced or not _asked_of_old(new, old, query)


def _asked_of_old(new: Found, old: Found, query: Query) -> set[str]:
    """A query for 3.12.4 wants the note on 3.12.4, whatever was written later about 3.13."""
    return set(analyse(old.text).words).intersection(query.words) - set(analyse(new.text).words)


def _trades_tools(older: str, newer: str) -> bool:
    """Does the newer name another tool for a job that the older names one for, and no other subject?"""
    change = rivals.compared(older := older[:COMPARED_CHARS], newer)
    if not (change.another or change.further):
        return False
    old_rest, new_rest = (set(content_words(rivals.named(text).rest)) - _USING for text in (older, newer))
    return not old_rest or not new_rest or not old_rest.isdisjoint(new_rest)
