"""Splits Markdown into statements, each with all that stands over it, since "Never do" reverses a list."""

from __future__ import annotations

import re
from collections.abc import Iterator
from textwrap import dedent
from typing import TYPE_CHECKING, NamedTuple

from harkback.core.text.sentences import sentence_spans
from harkback.memory.formats.rule_files import NAMES

# The parser is imported where it is used, as every start would pay for it.
if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

TYPESET_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")

_REPEATED_CHARS = 600
"""A list under a longer lead-in stays in one piece with it."""
_SHORT_CHARS = 200
_CLOSING_CHARS = 80
"""A longer last sentence says something of its own, unlike "Avoid all of these."."""
_BULLETS = "•◦▪●‣"
_MARKER = re.compile(rf"^\s*(?:[-*+{_BULLETS}]|\d+[.)])(?:\s+|$)")
_TYPESET_BULLET = re.compile(rf"^([ \t]*)[{_BULLETS}](?=[ \t])", re.MULTILINE)
_FILLER = re.compile(r"This file provides guidance to [^\n]*|@\S+(?:\s+@\S+)*|[\W_]*")
_BOLD_LINE = re.compile(r"[^\w*]{0,4}(\*\*|__)[^*\n]{1,200}\1[^\w\n(（]{0,4}(?:[(（][^\n]{1,200}[)）]\W?)?")
_FILE_TITLES = ("memory", "memory index", "memory.md", *(name for name in NAMES if name.endswith(".md")))
_CODE = ("fence", "code_block")
_PROSE = ("paragraph", "blockquote", "html_block")
_LISTS = ("bullet_list", "ordered_list", "table")


class Statement(NamedTuple):
    line: int
    text: str
    former: str
    """The words by which a store of format 1 knows it: two headings at most, and the end of a lead-in with a colon."""


class _Block(NamedTuple):
    kind: str
    line: int
    text: str
    """With the code that follows it. A heading has its title."""
    parts: list[tuple[int, str]]
    """The items of a list or the rows of a table, each after its line."""
    level: int = 0


def statements(text: str) -> Iterator[Statement]:
    """Each bullet, paragraph, numbered list and table row, in order."""
    for headings, blocks in _sections(list(_blocks(text))):
        for line, lead, former_lead, body in _led(blocks):
            if not _FILLER.fullmatch(body):
                former = _under([title[:_SHORT_CHARS] for title in headings[-2:]], former_lead + body)
                yield Statement(line + 1, _under(headings, lead + body), former)


def _under(headings: list[str], body: str) -> str:
    return " > ".join(headings) + (":\n" if body.startswith("```") else ": ") + body if headings else body


def _sections(blocks: list[_Block]) -> Iterator[tuple[list[str], list[_Block]]]:
    headings: dict[int, str] = {}
    section: list[_Block] = []
    for block in blocks:
        if block.kind not in ("heading", "hr"):
            section.append(block)
            continue
        yield list(headings.values()), section
        section = []
        if block.kind == "heading":
            headings = {above: title for above, title in headings.items() if above < block.level}
            if block.text and block.text.lower() not in _FILE_TITLES:
                headings[block.level] = block.text[:_REPEATED_CHARS]
    yield list(headings.values()), section


def _led(blocks: list[_Block]) -> Iterator[tuple[int, str, str, str]]:
    """Each statement of a section: its line, what leads into it, what led into it formerly, and its own words."""
    outer = lead = former = ""
    blocks = _joined(blocks)
    for block, after in zip(blocks, [*blocks[1:], None], strict=False):
        kind = after.kind if after else ""
        if after and _is_label(block) and _is_label(after) and len(lead) <= _REPEATED_CHARS:
            # A label over other labels holds for all that follow.
            outer = lead = lead + _as_lead(block.text)
            continue
        lead = lead or outer * (block.kind in _LISTS or _is_label(block) or kind in _LISTS)
        parts, given = block.parts or [(block.line, block.text)], ""
        if block.kind == "ordered_list" and kind == "bullet_list" and "\n" not in parts[-1][1]:
            # Bullets that belong to a numbered step are often not indented.
            given = lead + _as_lead(parts[-1][1][:_REPEATED_CHARS])
            parts = [(block.line, block.text)] if len(parts) > 1 else []
        elif block.kind == "ordered_list":
            # A numbered list is a procedure, whose steps mean little apart.
            parts = [(block.line, block.text)]
        elif block.kind == kind == "bullet_list":
            given = lead
        elif after and _opens(block, after) and len(lead) <= _REPEATED_CHARS:
            given, parts = lead + _as_lead(block.text) + "\n" * (kind == "ordered_list"), []
        elif block.kind in _PROSE and kind in ("bullet_list", "table") and not _FILLER.fullmatch(block.text):
            given = lead + _introduction(block.text)
        for line, body in parts:
            yield line, lead, former, body
        lead, former = given.replace(" \n", "\n"), ""
        if block.kind == "paragraph" and _ends_in_colon(block.text) and kind.endswith("_list"):
            former = block.text[-_SHORT_CHARS:] + " " if kind == "bullet_list" else block.text + "\n"


def _opens(block: _Block, after: _Block) -> bool:
    """Whether a block says nothing alone, and only leads into the next."""
    if block.kind not in _PROSE or len(block.text) > _REPEATED_CHARS or _FILLER.fullmatch(block.text):
        return False
    if _is_label(block) or _ends_in_colon(block.text):
        return True
    return after.kind in _LISTS and "\n" not in block.text and not _is_sentence(block.text)


def _joined(blocks: list[_Block]) -> list[_Block]:
    """Keep a list in one piece with a lead-in that is too long to repeat."""
    joined: list[_Block] = []
    for block in blocks:
        last = joined[-1] if joined else None
        if (
            last
            and block.kind in _LISTS
            and len(last.text) > _REPEATED_CHARS
            and not last.parts
            and _ends_in_colon(last.text)
        ):
            joined[-1] = last._replace(kind="joined", text=f"{last.text}\n{block.text}")
        else:
            joined.append(block)
    return joined


def _introduction(text: str) -> str:
    """What is repeated of a paragraph that stands alone, and yet may be about the list after it."""
    if "```" in text:
        return ""
    if len(text) <= _SHORT_CHARS:
        return _as_lead(text)
    # In a paragraph, the end of a line ends no sentence.
    last = text[sentence_spans(text.replace("\n", " "))[-1][0] :]
    return _as_lead(last) if len(last) <= _CLOSING_CHARS else ""


def _as_lead(text: str) -> str:
    return text + (" " if _ends_in_colon(text) or _is_sentence(text) else ": ")


def _is_label(block: _Block) -> bool:
    return block.kind == "paragraph" and bool(_BOLD_LINE.fullmatch(block.text)) and not _is_sentence(block.text)


def _ends_in_colon(text: str) -> bool:
    return text.rstrip("*_").endswith((":", "："))


def _is_sentence(text: str) -> bool:
    return text.rstrip("*_)\"'”").endswith((".", "!", "?", "。", "！", "？"))


def _blocks(text: str) -> Iterator[_Block]:
    lines = text.split("\n")
    last: _Block | None = None
    for block in (each for node in _parsed(text) for each in _read(node, lines)):
        if last and block.kind in _CODE and last.kind not in ("heading", "hr", "table"):
            # Code stays with the text before it.
            parts = [*last.parts[:-1], *((line, f"{body}\n{block.text}") for line, body in last.parts[-1:])]
            last = last._replace(text=f"{last.text}\n{block.text}", parts=parts)
            continue
        if last:
            yield last
        last = block
    if last:
        yield last


def _parsed(text: str) -> list[SyntaxTreeNode]:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    # The spaces and bullets of pasted text are read as the markup that they look like.
    markup = _TYPESET_BULLET.sub(r"\1-", TYPESET_SPACE.sub(" ", text))
    return SyntaxTreeNode(
        MarkdownIt("commonmark").enable("table").disable(["inline", "reference"]).parse(markup)
    ).children


def _read(node: SyntaxTreeNode, lines: list[str]) -> Iterator[_Block]:
    line, text = _line(node), _source(node, lines)
    if node.type == "heading":
        yield _Block("heading", line, node.children[0].content.strip("*_:： "), [], int(node.tag[1]))
    elif node.type == "table":
        yield _Block("table", line, text, _rows(node))
    elif node.type.endswith("_list"):
        yield from _lists(node, lines)
    elif text:
        yield _Block(node.type, line, text, [])


def _lists(node: SyntaxTreeNode, lines: list[str]) -> Iterator[_Block]:
    """A label with no blank line above it is, to the parser, the end of an item. To a reader it starts a new list."""
    items: list[tuple[int, str]] = []
    for item in node.children:
        body, _, last = (whole := _source(item, lines)).rpartition("\n")
        end = _line(item) + whole.count("\n")
        if body and not lines[end][:1].isspace() and _looks_like_label(last):
            yield _list(node.type, [*items, (_line(item), body)])
            yield _Block("paragraph", end, last, [])
            items = []
        else:
            items.append((_line(item), whole))
    if items:
        yield _list(node.type, items)


def _looks_like_label(line: str) -> bool:
    """As opposed to the rest of a sentence that was wrapped."""
    title = not (line[:1].islower() or line.startswith(("`", "(")) or _is_sentence(line)) and len(line.split()) <= 5
    return title or _ends_in_colon(line) or bool(_BOLD_LINE.fullmatch(line))


def _list(kind: str, items: list[tuple[int, str]]) -> _Block:
    text = "\n".join(source for _, source in items)
    if kind == "bullet_list":
        items = [(line, _bullet(source)) for line, source in items]
    return _Block(kind, items[0][0], text, items)


def _rows(table: SyntaxTreeNode) -> list[tuple[int, str]]:
    header, *rows = (row for part in table.children for row in part.children)
    names = [cell.children[0].content[:_SHORT_CHARS] for cell in header.children]
    found = []
    for row in rows:
        cells = zip(names, (cell.children[0].content for cell in row.children), strict=False)
        found.append((_line(row), "; ".join(f"{name}: {cell}" for name, cell in cells if cell)))
    return found


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] if node.map else 0


def _source(node: SyntaxTreeNode, lines: list[str]) -> str:
    text = "\n".join(line.rstrip() for line in lines[slice(*(node.map or (0, 0)))])
    return text.strip("\n") if node.type in _CODE else _without_comments(text)


def _bullet(source: str) -> str:
    first, _, rest = source.partition("\n")
    return f"{_MARKER.sub('', first)}\n{dedent(rest)}".strip()


def _without_comments(text: str) -> str:
    if "`" in text:
        return "" if text.lstrip().startswith("<!--") and text.rstrip().endswith("-->") else text.strip()
    first, *rest = text.split("<!--")
    return (first + "".join(part.partition("-->")[2] if "-->" in part else "<!--" + part for part in rest)).strip()
