"""The marked section of AGENTS.md that Harkback writes and reads back: one item for each rule, as plain text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from harkback.core.errors import InputError

BEGIN, END = "<!-- harkback:begin -->", "<!-- harkback:end -->"

_HEADING = "## Project rules"
_MARKS = re.compile(rf"^(?:{BEGIN}|{END})[ \t]*$", re.MULTILINE)
_ITEM = re.compile(r"^(?!#+ |<!--)(?:[-*+] +)?(\S.*(?:\n+[ \t].*)*)", re.MULTILINE)
_LIMITS = re.compile(r"\s\(Applies to (`[^`\n]+`(?:, `[^`\n]+`)*)\.\)\Z")


class Rule(NamedTuple):
    text: str
    applies_to: tuple[str, ...] = ()
    """Only what the text does not name itself."""
    line: int = 0

    @property
    def key(self) -> tuple[str, frozenset[str]]:
        return " ".join(self.text.split()), frozenset(self.applies_to)


def span(document: str) -> tuple[int, int] | None:
    """Where the section is, with its marks."""
    marks = list(_MARKS.finditer(document))
    if marks and [mark[0].rstrip() for mark in marks] != [BEGIN, END]:
        raise InputError(f"The file must have one line {BEGIN} and, after it, one line {END}. Mend it first.")
    return (marks[0].start(), marks[1].end()) if marks else None


def split(document: str) -> tuple[str, list[Rule]]:
    """The rest of a document, with its lines still in their places, and the section's rules."""
    if (found := span(document)) is None:
        return document, []
    start, end = found
    return document[:start] + "\n" * document.count("\n", start, end) + document[end:], list(_rules(document, *found))


def compose(rules: Iterable[Rule]) -> str:
    return "\n".join([BEGIN, _HEADING, "", *map(_item, rules), END])


def pieces(rules: Sequence[Rule]) -> list[str]:
    """The section in one piece for each rule, and so nothing without any."""
    items = [f"{_item(rule)}\n" for rule in rules]
    if items:
        items[0] = f"{BEGIN}\n{_HEADING}\n\n{items[0]}"
        items[-1] += f"{END}\n"
    return items


def _item(rule: Rule) -> str:
    limits = f" (Applies to {', '.join(f'`{pattern}`' for pattern in rule.applies_to)}.)" if rule.applies_to else ""
    # Further lines are indented, so none passes for a mark or for another rule, and no comment hides what follows.
    first, *rest = (rule.text.strip() + limits).replace("<!--", "&lt;!--").splitlines()
    return "\n".join([f"- {first}", *(f"  {line}".rstrip() for line in rest)])


def _rules(document: str, start: int, end: int) -> Iterator[Rule]:
    for item in _ITEM.finditer(document, start, end):
        text = item[1].replace("\n  ", "\n").replace("&lt;!--", "<!--").strip()
        limits = _LIMITS.search(text)
        patterns = tuple(re.findall("`([^`]+)`", limits[1])) if limits else ()
        yield Rule(text[: limits.start()] if limits else text, patterns, document.count("\n", 0, item.start()) + 1)
