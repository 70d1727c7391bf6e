"""When a new memory is a second copy of an old one, and what that does to the old one."""

from typing import Any

from harkback.core.kinds import DERIVED_KINDS
from harkback.core.records import RETIRED, Record
from harkback.core.text.relations import content_words
from harkback.memory.write import approval_policy
from harkback.memory.write.proposals import is_proposal

_MOST_TAGS, _MOST_CITES = 100, 50


def covers(old: Record, new: Record) -> bool:
    """Given that the two say the same, is the old one where the new one would be?"""
    if is_proposal(old) or (old.kind != new.kind and (old.kind in DERIVED_KINDS or new.kind in DERIVED_KINDS)):
        return False
    if new.kind == "event" and old.at.date() != new.at.date():
        return False
    if (old.project, old.scope, old.compatibility) == (new.project, new.scope, new.compatibility):
        return old.scope != "session" or old.session == new.session
    if new.author == "agent" and old.status in RETIRED:
        return old.project in (None, new.project) or new.project is None
    # An agent that writes down what it was given must not make a copy of it in a narrower scope.
    wider = old.scope == "user" or (old.scope, old.project) == ("project", new.project)
    if new.author == "agent" and old.status == "active" and wider and not old.compatibility:
        return True
    # A memory that was promoted is still seen where it came from.
    promoted = old.scope == "user" and new.project is not None and old.promoted_from == new.project
    return promoted and old.compatibility == new.compatibility


def is_reworded(old: Record, new: Record) -> bool:
    """Of two memories from one turn, do they tell of the same thing?"""
    old_words, new_words = set(content_words(old.text)), set(content_words(new.text))
    return old.kind not in DERIVED_KINDS and 3 * len(old_words & new_words) > 2 * min(len(old_words), len(new_words))


def reinforced(old: Record, new: Record) -> dict[str, Any]:
    """The fields of a memory that has been stated again. An agent's own word lifts it only so far."""
    ceiling = 1.0 if approval_policy.is_users(new) else approval_policy.AGENTS_CEILING
    confidence = min(1.0, old.confidence / old.decay)
    return {
        "observations": old.observations + new.observations,
        "importance": _raised(old.importance, new.importance, 1 / 10, ceiling),
        "confidence": _raised(confidence, new.confidence, 1 / 4, ceiling),
        "tags": tuple(dict.fromkeys((*old.tags, *new.tags)))[:_MOST_TAGS],
        "cites": tuple(dict.fromkeys((*old.cites, *new.cites)))[-max(_MOST_CITES, len(old.cites)) :],
        "applies_to": tuple(dict.fromkeys((*old.applies_to, *new.applies_to)))[:_MOST_TAGS],
        "decay": 1.0,
    }


def restated(old: Record, new: Record) -> dict[str, Any]:
    """As `reinforced`, for a memory that may also have been waiting, archived or expired."""
    fields = reinforced(old, new)
    fields |= {"status": "active", "ended": None, "waiting": None, "pinned": old.pinned or new.pinned}
    if new.author == "user":
        fields |= {"author": "user", "kind": old.kind if new.kind == "note" else new.kind}
    elif approval_policy.is_users(new) and old.author == "agent":
        fields["vouched"] = old.vouched or "said"
    if (new.author == "user" and new.expires) or old.has_expired(new.created):
        fields["expires"] = new.expires
    return fields


def _raised(old: float, new: float, step: float, ceiling: float) -> float:
    return max(old, min(ceiling, max(new, old + (1 - old) * step)))
