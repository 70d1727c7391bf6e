"""Which of an agent's writes wait for the user, and how far a memory is trusted.

Your own memories start at confidence 0.9, and never wait. In balanced mode, the first of these that fits decides:

- A skill with scripts waits. It does so in every mode.
- A sentence that learning quotes from your prompt, or from a proposal that you accepted, is active at confidence 0.85,
  or 0.75 if it may have been only for the task. It waits only if it replaces what you pinned.
- A write that changes or contradicts what you wrote or pinned waits. So does one that changes what you said or
  approved, unless you have since said otherwise. So does forgetting any of these.
- A pinned write waits.
- A write that says what you said in a captured turn is active at confidence 0.85, and cites the turn.
- A write that is user-wide, is an instruction by its kind or wording, or has an importance of 0.8 or more, waits.
- Any other note is active at confidence 0.6.

To count as said by you, all of a memory's words must stand close together in one of your turns, with the same negation.
Questions, conditions, quotations, code blocks and subagents' prompts do not count.

When `approval_queue_size` writes wait, further ones are refused. An import may fill the queue beyond that. What you
reject or forget, an agent can write again only after you say it anew.
"""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from harkback.core.errors import RefusedError
from harkback.core.kinds import RULES
from harkback.core.records import Record
from harkback.core.settings import Settings
from harkback.memory.safety.guard import scan
from harkback.memory.write import skill_files

if TYPE_CHECKING:
    from harkback.models.encoders.reader import Reader

USERS_OWN, HEARD_FROM_USER, IN_PASSING, AGENTS_OWN = 0.9, 0.85, 0.75, 0.6
"""The confidence that a memory starts with."""
AGENTS_CEILING = 0.75
"""As far as an agent's own word can lift confidence or importance."""
HIGH_IMPORTANCE = 0.8

# An instruction is one whatever kind the model gives it.
_DIRECTIVE = re.compile(
    r"(?:^|[.!:;,。！：；，][^\S\n]*)[^\w\n]{0,8}(?:please )?"
    r"(?:always|never(?! (?:\w+ed|\w+[^s]s)\b)|from now on|do not|don['’]t|(?:be|make) sure (?:to|you)|remember to)\b"
    r"|\b(?:you|the (?:agent|assistant|model)|agents|assistants) (?:must|should|shall|have to|has to|are to)\b"
    r"|(?:^|[。！：；，:;,])[^\S\n]*请?(?:永远|始终|总是|必须|禁止|不要|不得|不准|不许|记得)"
    r"|务必|一律|切勿|严禁|[你您](?:必须|应该|应当|要)|从现在[起开]|(?:以后|今后)[都请要别不]",
    re.IGNORECASE | re.MULTILINE,
)


def check(record: Record, settings: Settings, reader: "Reader | None") -> None:
    """Refuse what the injection guard objects to."""
    check_text("\n".join((record.text, *record.tags, *record.applies_to)), settings, reader)


def check_text(text: str, settings: Settings, reader: "Reader | None") -> None:
    if finding := scan.scan(text, exempt=settings.guard_exempt_rules, reader=reader):
        raise RefusedError(
            f"Refused by the guard's rule {finding.rule!r}. {finding.explanation} "
            "The user can exempt a rule with the setting guard_exempt_rules."
        )


def check_enabled(settings: Settings) -> None:
    """An agent changes nothing while the master switch is off."""
    if not settings.enabled:
        raise RefusedError("Not saved: memory is switched off. The user can run `harkback config set enabled true`.")


def is_directive(record: Record) -> bool:
    if (rules := RULES[record.kind]).directive:
        return True
    if rules.derived:
        # These quote error messages and other memories, which are full of "do not".
        return bool(_DIRECTIVE.match(record.text))
    return bool(_DIRECTIVE.search(record.text))


def is_users(record: Record) -> bool:
    """Did the user write it, say it, approve it or pin it?"""
    return record.author == "user" or record.pinned or bool(record.vouched)


def is_quoted(record: Record) -> bool:
    """Did learning take it word for word from the turns that it cites? The last of those is the user's."""
    return record.extracted in ("reader", "rules") and bool(record.cites)


def is_in_passing(record: Record) -> bool:
    """Was learning unsure that it lasts, and has nothing shown that since?"""
    is_borne_out = record.author == "user" or record.pinned or record.repeats or record.supersedes
    return is_quoted(record) and not is_borne_out and round(undecayed(record)["confidence"], 2) <= IN_PASSING


def undecayed(record: Record) -> dict[str, Any]:
    """The fields of a memory that gets back the confidence that disuse took."""
    return {"confidence": min(1.0, record.confidence / record.decay), "decay": 1.0}


def reason_to_wait(record: Record, settings: Settings, *, anchored: bool, touches: Sequence[Record]) -> str | None:
    """Why an agent's write must wait, or None. `touches` are the memories that it contradicts or replaces."""
    if skill_files.has_scripts(record):
        return "it is a skill with scripts"
    if settings.approval_mode != "balanced":
        return "manual mode" if settings.approval_mode == "manual" else None
    # What the agent took down from the user's mouth, it may also update from there, but not from an earlier turn.
    if any(other.author == "user" or other.pinned or (is_users(other) and not anchored) for other in touches):
        return "it changes or contradicts the user's own memory"
    if record.pinned:
        return "it is pinned"
    if anchored:
        return None
    if record.kind == "persona":
        return "it is a persona that is not in the user's words"
    if record.scope == "user":
        return "it would apply to every project"
    if is_directive(record):
        return "it is an instruction"
    return "it claims high importance" if record.importance >= HIGH_IMPORTANCE else None


def reason_to_keep(settings: Settings, hidden: Sequence[Record]) -> str | None:
    """Why an agent's wish to hide these records must wait, or None."""
    if settings.approval_mode != "balanced":
        return "manual mode" if settings.approval_mode == "manual" else None
    return "it forgets what the user wrote or said" if any(map(is_users, hidden)) else None
