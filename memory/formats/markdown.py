"""MEMORY.md, CLAUDE.md, AGENTS.md and other Markdown: one note per bullet, paragraph or table row."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from textwrap import dedent
from typing import TYPE_CHECKING

from harkback.core.errors import InputError
from harkback.memory.formats.drafts import digest, note
from harkback.memory.formats.files import plain_name, read_text
from harkback.memory.formats.items import Item, Skipped
from harkback.memory.formats.logs import read
from harkback.memory.formats.path_scope import Owner, in_host_home, in_repository, is_auto_memory, owner
from harkback.memory.safety.private_spans import without_private

# The parsers are imported where they are used, as every start would pay for them.
if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

MAX_MARKDOWN_BYTES = 1 << 20
MAX_MARKDOWN_LINES = 20_000
INSTRUCTION_FILES = ("claude.md", "claude.local.md", "agents.md", "agents.override.md")
AGENT_FILES = (*INSTRUCTION_FILES, "memory.md")

_CONTEXT_CHARS = 200
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(\w.{0,20000}?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^([\w-]+):[ \t]*(.*)", re.MULTILINE)
_BULLETS = "•◦▪●‣"
_MARKER = re.compile(rf"^\s*(?:[-*+{_BULLETS}]|\d+[.)])(?:\s+|$)")
_TYPESET_BULLET = re.compile(rf"^([ \t]*)[{_BULLETS}](?=[ \t])", re.MULTILINE)
_TYPESET_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")
_FILLER = re.compile(r"This file provides guidance to [^\n]*|@\S+(?:\s+@\S+)*|[\W_]*")
_BARE_TITLES = ("memory", "memory index", *AGENT_FILES)
_AUTO_KINDS = {"user": "preference", "feedback": "lesson", "project": "fact"}


def _as_markup(text: str) -> str:
    """Read the spaces and bullets of pasted text as the markup that they look like. Every character keeps its place."""
    return _TYPESET_BULLET.sub(r"\1-", _TYPESET_SPACE.sub(" ", text))


def front_matter(text: str) -> tuple[dict[str, str], str]:
    """The string fields of a document's YAML header, and the rest with its lines still in their places."""
    import yaml

    match = _FRONT_MATTER.match(_TYPESET_SPACE.sub(" ", text))
    if not match or not _FIELD.match(match[1]):
        return {}, text
    # Hosts accept headers that are not valid YAML, most often for a colon in the description.
    fields: object = dict(_FIELD.findall(match[1]))
    with suppress(yaml.YAMLError, RecursionError, ValueError, OverflowError):
        fields = yaml.load(match[1], yaml.BaseLoader)
    strings = {k: v.strip() for k, v in fields.items() if isinstance(v, str)} if isinstance(fields, dict) else {}
    return strings, "\n" * match[0].count("\n") + text[match.end() :]


def read_notes(path: Path, project: str | None) -> Iterator[Item]:
    name = plain_name(path)
    fields, text = front_matter(read_text(path, limit_bytes=MAX_MARKDOWN_BYTES))
    if text.count("\n") > MAX_MARKDOWN_LINES:
        raise InputError(f"{path} is over the limit of {MAX_MARKDOWN_LINES:,} lines for Markdown. Split it.")
    if (public := without_private(text)) != text:
        yield Skipped(str(path), "private span", "one that is never closed runs to the end of the file")
    whose = _owner(path, project)
    values = {
        "kind": "instruction" if name in INSTRUCTION_FILES else _AUTO_KINDS.get(fields.get("type", ""), "note"),
        "author": "agent" if name == "memory.md" or is_auto_memory(path) else "user",
        "project": whose.project,
        "source": path.name,
    }
    # Claude Code keeps one memory to a file, with its reasons, and gives such files a header.
    whole = is_auto_memory(path) and "description" in fields and public.strip()
    for line, passage in [(1, public.strip())] if whole else passages(public):
        ref = "md:" + digest(whose.project, " ".join(passage.split()))
        yield note(f"{path}:{line}", values | {"text": passage, "ref": ref}, trusted=whose.trusted)


def _owner(path: Path, project: str | None) -> Owner:
    if is_auto_memory(path) and not in_repository(path):
        # The folder's name is a lossy form of the project's path, and the logs beside it hold the true one.
        for log in islice(sorted(path.parent.parent.glob("*.jsonl")), 20):
            with suppress(InputError):
                if found := read.project_of(log):
                    return Owner(found, in_host_home(path))
        return Owner(path.parent.parent.name, in_host_home(path))
    if plain_name(path) not in AGENT_FILES:
        return owner(path, otherwise=Owner(project, trusted=True))
    at_home = path.parent == Path.home()
    return owner(path, otherwise=Owner(None if at_home else str(path.parent), trusted=at_home))


def passages(text: str) -> Iterator[tuple[int, str]]:
    """Each statement after its line number, prefixed with its headings and with the lead-in of its list."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    lines = text.split("\n")
    blocks = SyntaxTreeNode(
        MarkdownIt("commonmark").enable("table").disable(["inline", "reference"]).parse(_as_markup(text))
    ).children
    headings: dict[int, str] = {}
    for group in _groups(blocks, lines):
        if group[0].type == "heading":
            level, title = int(group[0].tag[1]), group[0].children[0].content.strip("*_:： ")
            headings = {above: name for above, name in headings.items() if above < level}
            if title and title.lower() not in _BARE_TITLES:
                headings[level] = title[:_CONTEXT_CHARS]
            continue
        context = " > ".join(list(headings.values())[-2:])
        for line, body in _statements(group, lines):
            if not _FILLER.fullmatch(body):
                yield line + 1, (context + (":\n" if body.startswith("```") else ": ") if context else "") + body


def _groups(blocks: list[SyntaxTreeNode], lines: list[str]) -> list[list[SyntaxTreeNode]]:
    """Put code with the block before it, and a list with a short paragraph that ends in a colon."""
    groups: list[list[SyntaxTreeNode]] = []
    for block in blocks:
        if block.type == "hr" or (block.type == "html_block" and not _without_comments(block.content)):
            continue
        last = groups[-1][-1] if groups else None
        code = block.type in ("fence", "code_block") and last and last.type != "heading" and last.type != "table"
        lead_in = _source(last, lines) if last and last.type == "paragraph" else ""
        listed = block.type.endswith("_list") and lead_in.rstrip("*_").endswith((":", "："))
        if code or listed:
            groups[-1].append(block)
        else:
            groups.append([block])
    return groups


def _statements(group: list[SyntaxTreeNode], lines: list[str]) -> list[tuple[int, str]]:
    found: list[tuple[int, str]] = []
    for block in group:
        if block.type == "bullet_list":
            lead_in = found.pop() if found else None
            if lead_in and len(lead_in[1]) > _CONTEXT_CHARS:
                found.append(lead_in)
            prefix = lead_in[1][-_CONTEXT_CHARS:] + " " if lead_in else ""
            found += [(_line(item), prefix + body) for item in block.children if (body := _bullet(item, lines))]
        elif block.type == "table":
            header, *rows = (row for part in block.children for row in part.children)
            names = [cell.children[0].content[:_CONTEXT_CHARS] for cell in header.children]
            for row in rows:
                cells = zip(names, (cell.children[0].content for cell in row.children), strict=False)
                found.append((_line(row), "; ".join(f"{name}: {cell}" for name, cell in cells if cell)))
        elif found:
            found[-1] = (found[-1][0], f"{found[-1][1]}\n{_source(block, lines)}")
        else:
            # A numbered list is a procedure, whose steps mean little apart.
            found.append((_line(block), _source(block, lines)))
    return found


def _line(block: SyntaxTreeNode) -> int:
    return block.map[0] if block.map else 0


def _source(block: SyntaxTreeNode, lines: list[str]) -> str:
    text = "\n".join(line.rstrip() for line in lines[slice(*(block.map or (0, 0)))])
    return text.strip("\n") if block.type in ("fence", "code_block") else _without_comments(text)


def _bullet(item: SyntaxTreeNode, lines: list[str]) -> str:
    first, _, rest = _source(item, lines).partition("\n")
    return f"{_MARKER.sub('', first)}\n{dedent(rest)}".strip()


def _without_comments(text: str) -> str:
    if "`" in text:
        return "" if text.lstrip().startswith("<!--") and text.rstrip().endswith("-->") else text.strip()
    first, *rest = text.split("<!--")
    return (first + "".join(part.partition("-->")[2] if "-->" in part else "<!--" + part for part in rest)).strip()
