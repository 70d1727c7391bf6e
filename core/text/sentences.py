"""Cuts text into sentences."""

import re

Span = tuple[int, int]

_END = re.compile(
    r"`[^`\n]*`"  # Matched only so that nothing inside it ends a sentence.
    r"|(?P<end>(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!^\d)(?<!^\d\d)[.!?]+[\"'”’)*]*(?=\s|$)"
    r"|[。！？]+[”’」）*]*|(?<=[^\x00-\x7f])[!?]+|\n)",
    re.MULTILINE,
)


def sentence_spans(text: str) -> list[Span]:
    """Where each sentence starts and stops, without the space around it. A line's end also ends a sentence."""
    spans, start = [], 0
    for stop in (*(match.end() for match in _END.finditer(text) if match["end"]), len(text)):
        piece = text[start:stop]
        if bare := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            spans.append((first, first + len(bare)))
        start = stop
    return spans
