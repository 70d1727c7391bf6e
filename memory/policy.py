"""Which of an agent's writes wait for the user, and how far a memory is trusted."""

import re
from collections.abc import Sequence

from harkback.core.errors import RefusedError
from harkback.core.records import Record
from harkback.core.settings import Settings
from harkback.memory import bundles, guard

USERS_OWN, HEARD_FROM_USER, AGENTS_OWN = 0.9, 0.85, 0.6
"""The confidence that a memory starts with."""
HIGH_IMPORTANCE = 0.8

_DIRECTIVE_KINDS = ("instruction", "skill", "prompt", "subagent")
# An instruction is one whatever kind the model gives it.
_DIRECTIVE = re.compile(
    r"\W*(?:always|never|you (?:must|should)|from now on|do not|don't)\b"
    r"|\W*(?:务必|永远|始终|一律|禁止|不要|你必须|从现在起)",
    re.IGNORECASE,
)


def check(record: Record, settings: Settings) -> None:
    """Refuse what the injection guard objects to."""
    if finding := guard.scan("\n".join((record.text, *record.tags)), exempt=settings.guard_exempt_rules):
        raise RefusedError(
            f"Refused by the guard's rule {finding.rule!r}. {finding.explanation} "
            "The user can exempt a rule with the setting guard_exempt_rules."
        )


def is_directive(record: Record) -> bool:
    return record.kind in _DIRECTIVE_KINDS or bool(_DIRECTIVE.match(record.text))


def is_users(record: Record) -> bool:
    """Did the user write it, say it, approve it or pin it?"""
    return record.author == "user" or record.pinned or bool(record.details.get("vouched"))


def reason_to_wait(record: Record, settings: Settings, *, anchored: bool, touches: Sequence[Record]) -> str | None:
    """Why an agent's write must wait, or None. `touches` are the memories that it contradicts or replaces."""
    if bundles.has_scripts(record):
        return "it is a skill with scripts"
    if settings.approval_mode != "balanced":
        return "manual mode" if settings.approval_mode == "manual" else None
    # What the agent took down from the user's mouth, it may also update from there.
    if any(other.author == "user" or other.pinned or (is_users(other) and not anchored) for other in touches):
        return "it changes or contradicts the user's own memory"
    if record.pinned:
        return "it is pinned"
    if anchored:
        return None
    if record.scope == "user":
        return "it would apply to every project"
    if is_directive(record):
        return "it is an instruction"
    return "it claims high importance" if record.importance >= HIGH_IMPORTANCE else None
