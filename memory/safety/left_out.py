"""Tells a writer what was not kept. The CLI imports it, so it loads none of the rules."""

from harkback.memory.safety.private_spans import without_spans

REDACTED = "[redacted]"


def left_out(given: str, stored: str) -> list[str]:
    notes = ["A private span was left out."] if without_spans(given) != given else []
    if stored.count(REDACTED) > given.count(REDACTED):
        notes.append(f"A secret was replaced with {REDACTED}.")
    return notes
