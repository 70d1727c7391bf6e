"""Cuts text into sentences and clauses, and tells a question."""

import re

Span = tuple[int, int]

_END = re.compile(
    r"`[^`\n]*`"  # Matched only so that nothing inside it ends a sentence.
    r"|(?P<end>(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!^\d)(?<!^\d\d)(?<![.!?])[.!?]++[\"'”’)*]*+(?=\s|$)"
    r"|[。！？]+[”’」）*]*|(?<=[^\x00-\x7f])[!?]+|\n)",
    re.MULTILINE,
)
_CLAUSE_MARK = re.compile(r"[,;，；]\s*|(?<!\s)\s++[-–—]\s+")
_CLAUSE_END = re.compile(rf"{_CLAUSE_MARK.pattern}|(?<!\s)\s++but\s+|但是")
_ENCLOSED = re.compile(r'`[^`]*`|"[^"]*"|“[^“”]*”|[(（\[{][^(（\[{]*?[)）\]}]|(?<=[0-9A-Za-z]),(?=[0-9A-Za-z])')
_QUESTION = re.compile(
    r"[?？]\W*$|[吗呢]\W*$|是不是|要不要|能不能|为什么"
    r"|^\W*(?:why|how|what|which|should|shall|can|could|would|does|is|are)"
    r" (?:i|we|you|it|the|this|that|do|does|is|are)\b",
    re.IGNORECASE,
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


def sentences(text: str) -> list[str]:
    return [text[start:stop] for start, stop in sentence_spans(text)]


def clauses(sentence: str) -> list[str]:
    return _CLAUSE_END.split(sentence)


def clause_spans(text: str) -> list[Span]:
    """The clauses, without the marks between them. A comma in brackets, quotes, code or a number ends none."""
    masked = _ENCLOSED.sub(lambda found: "_" * len(found[0]), text)
    edges = [0, *(edge for found in _CLAUSE_MARK.finditer(masked) for edge in found.span()), len(text)]
    return [(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True) if start < stop]


def is_question(sentence: str) -> bool:
    # Only its ends are read, so that a long paste costs no more than a line.
    return bool(_QUESTION.search(sentence if len(sentence) < 600 else f"{sentence[:300]} {sentence[-300:]}"))
