"""Finds what a prompt marks as lasting in so many words. The reader finds the rest."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from harkback.core.text.sentences import Span, is_question

_OPENING = r"(?:^|(?<=[,;，；]))\s*(?:[-*•]\s+)?(?:(?:and|also|please|so|oh)\b[\s,]*|请|另外|还有)*"
_REMEMBER = re.compile(rf"{_OPENING}(?:remember(?::| that\b)|(?:记住|記住)[，,：:])\s*", re.IGNORECASE)
_STANDING = re.compile(
    rf"{_OPENING}(?:(?:in|for|across) [^,]{{1,30}}, )?(?:(?:we|i|you) (?:should |must )?)?"
    r"(?:always|never(?! mind)|from now on|going forward)\b"
    rf"|{_OPENING}(?:以后|以後|今后|今後|永远|永遠|始终|一律)",
    re.IGNORECASE,
)
EVERYWHERE = re.compile(
    r"\b(?:in|for|across|on) (?:all|every|any)(?: of)?(?: my| our)? (?:projects?|repos?|repositor\w+|codebases?)\b"
    r"|(?:所有|任何|每个|全部)的?(?:项目|仓库)",
    re.IGNORECASE,
)
THIS_SESSION = re.compile(
    r"\b(?:for|in|during)(?: the rest of)? this (?:session|conversation|chat)\b|[本这][次个轮]?[会对]话", re.IGNORECASE
)


class Marked(NamedTuple):
    start: int
    stop: int
    is_order: bool
    """It says "always" or "never", rather than "remember"."""


def marked(prompt: str, sentences: list[Span]) -> Iterator[Marked]:
    """What follows "remember:", and the sentences in which a clause opens with "always", "never" or the like."""
    for start, stop in sentences:
        if is_question(sentence := prompt[start:stop]):
            continue
        if (found := _REMEMBER.search(sentence)) and found.end() < len(sentence):
            yield Marked(start + found.end(), stop, is_order=False)
        elif _STANDING.search(sentence) or THIS_SESSION.match(sentence):
            yield Marked(start, stop, is_order=True)
