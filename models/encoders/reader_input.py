"""Lays out what the reader reads as one row of tokens. Fitting uses the same layout."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from harkback.core.text.sentences import Span, sentence_spans
from harkback.core.text.terms import simplify
from harkback.models.encoders.granite import Backbone

Part = Literal["before", "prompt", "after"]
Tokenise = Callable[[str, int], list[int]]
"""The ids of a text's first tokens, up to a limit."""

SEGMENTS = ("before", "prompt", "after", "plain")
"""Each token has the vector of one of these added to it."""
_SEGMENT = {name: code for code, name in enumerate(SEGMENTS)}

_SCANNED_CHARS = 6000
_NOTE_TOKENS, _STATEMENT_TOKENS = 160, 96
_TYPED_SENTENCE_TOKENS, _REPLY_SENTENCE_TOKENS = 96, 48
_SHORT_PROMPT_TOKENS = 24
_NOT_PROSE = re.compile(r"(```|~~~).*?(?:\1|\Z)|^[ \t]*>[^\n]*", re.DOTALL | re.MULTILINE)
_WORD = re.compile(r"\w")


class Exchange(NamedTuple):
    """A prompt, with the agent's last reply before it and its last reply to it."""

    before: str
    prompt: str
    after: str


class Sentence(NamedTuple):
    part: Part
    start: int
    stop: int


@dataclass(slots=True)
class Row:
    """The reader answers once for each range of tokens in `pooled`. In an exchange the first is the prompt."""

    ids: list[int] = field(default_factory=list)
    segments: list[int] = field(default_factory=list)
    pooled: list[Span] = field(default_factory=lambda: [(0, 0)])
    sentences: list[Sentence] = field(default_factory=list)
    """What each further range holds."""


@dataclass(frozen=True, slots=True)
class Layout:
    tokenise: Tokenise
    first: int
    separator: int

    @classmethod
    def of(cls, backbone: Backbone) -> "Layout":
        """Traditional Chinese is read as Simplified, so that what is learned of one holds for the other."""
        return cls(lambda text, limit: backbone.vocabulary.encode(simplify(text), limit), backbone.first, backbone.last)

    def exchange(self, exchange: Exchange, *, prompt_tokens: int = 320) -> Row:
        """Of a long text, its first and last sentences. A short prompt leans on the reply before, so more of that."""
        typed = self._ends(exchange.prompt, prompt_tokens * 3 // 4, prompt_tokens // 4, _TYPED_SENTENCE_TOKENS)
        is_short = sum(len(ids) for _, ids in typed) <= _SHORT_PROMPT_TOKENS
        parts: dict[Part, list[tuple[Span, list[int]]]] = {
            "before": self._ends(exchange.before, *((56, 56) if is_short else (0, 1)), _REPLY_SENTENCE_TOKENS),
            "prompt": typed,
            "after": self._ends(exchange.after, 32, 0, _REPLY_SENTENCE_TOKENS),
        }
        row = Row()
        self._add(row, [self.first], "plain")
        for part, sentences in parts.items():
            start = len(row.ids)
            for span, ids in sentences:
                row.sentences.append(Sentence(part, *span))
                row.pooled.append(self._add(row, ids, part))
            self._add(row, [self.separator], "plain")
            if part == "prompt":
                row.pooled[0] = (start, len(row.ids))
        return row

    def statement(self, text: str) -> Row:
        """A sentence by itself, or one of two texts that are compared."""
        row, ids = Row(), self.tokenise(" ".join(["", *text.split()]), _STATEMENT_TOKENS)
        row.pooled[0] = (1, self._add(row, [self.first, *ids, self.separator], "plain")[1])
        return row

    def clauses(self, text: str, starts: Sequence[int]) -> Row:
        """A statement with a range for each clause, which takes in the mark that ends it."""
        row = Row()
        self._add(row, [self.first], "plain")
        for start, stop in pairwise([*starts, len(text)]):
            row.pooled.append(
                self._add(row, self.tokenise(f" {text[start:stop].strip()}", _STATEMENT_TOKENS), "prompt")
            )
        row.pooled[0] = (1, self._add(row, [self.separator], "plain")[1])
        return row

    def note(self, text: str) -> Iterator[Row]:
        """All of a text, in as many rows as it needs."""
        pieces = [
            ids[start : start + _NOTE_TOKENS]
            for first, last in sentence_spans(text)
            for ids in [self.tokenise(f" {text[first:last]}", 4 * (last - first) + 1)]
            for start in range(0, len(ids), _NOTE_TOKENS)
        ]
        while pieces:
            row = Row()
            self._add(row, [self.first], "plain")
            while pieces and len(row.ids) + len(pieces[0]) <= _NOTE_TOKENS + 1:
                row.pooled.append(self._add(row, pieces.pop(0), "plain"))
            row.pooled[0] = (1, self._add(row, [self.separator], "plain")[1])
            yield row

    def _ends(self, text: str, head: int, tail: int, longest: int) -> list[tuple[Span, list[int]]]:
        """Sentences from the start until there are `head` tokens, and from the end until there are `tail`."""
        spans = typed_sentences(text)
        taken: dict[Span, list[int]] = {}
        for order, budget in ((spans, head), (spans[::-1], tail)):
            for span in order:
                if budget <= 0 or span in taken:
                    break
                taken[span] = self.tokenise(f" {text[slice(*span)]}", longest)
                budget -= len(taken[span])
        return sorted((span, ids) for span, ids in taken.items() if ids)

    def _add(self, row: Row, ids: Sequence[int], segment: str) -> Span:
        row.ids += ids
        row.segments += [_SEGMENT[segment]] * len(ids)
        return len(row.ids) - len(ids), len(row.ids)


def typed_sentences(text: str) -> list[Span]:
    """The sentences outside code fences and quotations."""
    prose = _NOT_PROSE.sub(lambda found: "\n" * len(found[0]), text)
    if (skipped := len(prose) - 2 * _SCANNED_CHARS) > 0:
        prose = prose[:_SCANNED_CHARS] + " " * (skipped - 1) + "\n" + prose[-_SCANNED_CHARS:]
    return [span for span in sentence_spans(prose) if _WORD.search(prose, *span)]
