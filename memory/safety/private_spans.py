"""Stretches of a turn that must never be stored."""

import re

_PRIVATE = re.compile(r"<(/?)private(?:\s[^<>]*)?>", re.IGNORECASE)
_OWN_BLOCK = re.compile(r"<(/?)harkback-memory(?:\s[^<>]*)?>")


def without_private(text: str) -> str:
    """Remove Harkback's own blocks and `<private>` spans. A span that is never closed runs to the end."""
    if "<" not in text:
        return text
    kept = _without(_PRIVATE, _without(_OWN_BLOCK, text))
    return text if len(kept) == len(text) else kept.strip()


def _without(tags: re.Pattern[str], text: str) -> str:
    kept = []
    depth = start = 0
    for tag in tags.finditer(text):
        if not tag[1]:
            if not depth:
                kept.append(text[start : tag.start()])
            depth += 1
        elif depth:
            depth -= 1
            start = tag.end()
    if not depth:
        kept.append(text[start:])
    return "".join(kept)
