"""Cuts a long text into the passages that are indexed."""

import math
import re

PASSAGE_BYTES = 1200
"""UTF-8 bytes track tokens across scripts far better than characters do."""

# From the best place to cut to the worst.
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"\n|[.!?]\s|[。！？]", r"[;,]\s|[；，、]", r"\s")]


def split(text: str) -> list[tuple[int, int]]:
    """Spans of about equal size that cover the text, cut between paragraphs or sentences where possible."""
    spans = []
    start, remaining = 0, len(text.encode())
    while remaining > PASSAGE_BYTES:
        even = remaining // math.ceil(remaining / PASSAGE_BYTES)
        ahead = text[start : start + PASSAGE_BYTES].encode()
        least, ideal, most = (
            start + len(ahead[:size].decode(errors="ignore")) for size in (even // 2, even, PASSAGE_BYTES)
        )
        end = _cut(text, least, ideal, most)
        spans.append((start, end))
        remaining -= len(text[start:end].encode())
        start = end
    return [*spans, (start, len(text))]


def shown(text: str, start: int, stop: int) -> str:
    """A text that fits one passage is shown whole, also where it was found by one of its sentences."""
    is_short = len(text) <= PASSAGE_BYTES and len(text.encode()) <= PASSAGE_BYTES
    return (text if is_short else text[start:stop]).strip()


def _cut(text: str, least: int, ideal: int, most: int) -> int:
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(text, least, most)]:
            return min(ends, key=lambda end: abs(end - ideal))
    return ideal
