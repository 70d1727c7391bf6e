"""A skill's Markdown as sections, so that findings can be added, folded in and merged."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from harkback.core.language import Language

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

NOTES: dict[Language, str] = {"en": "What to know", "zh": "要点"}
_UPDATE: dict[Language, str] = {"en": "Learned by", "zh": "新增于"}
_IS_UPDATE = re.compile(rf"(?:{'|'.join(_UPDATE.values())}) \d{{4}}-\d\d-\d\d")
_HAN = re.compile("[一-鿿]")


@dataclass(slots=True)
class Section:
    title: str
    """Empty for what comes before the first second-level heading."""
    text: str


def language_of(text: str) -> Language:
    return "zh" if 8 * len(_HAN.findall(text)) > len(text) else "en"


def split(body: str) -> list[Section]:
    lines, tokens = body.split("\n"), _parser().parse(body)
    headings = [
        (token.map, inline.content)
        for token, inline in pairwise(tokens)
        if token.type == "heading_open" and token.tag == "h2" and token.level == 0 and token.map
    ]
    starts = [(0, ""), *((end, title) for (_, end), title in headings)]
    ends = [*(start for (start, _), _ in headings), len(lines)]
    return [
        Section(title, "\n".join(lines[start:end]).strip("\n"))
        for (start, title), end in zip(starts, ends, strict=True)
    ]


def join(sections: Sequence[Section]) -> str:
    parts = [part for section in sections for part in (section.title and f"## {section.title}", section.text) if part]
    return "\n\n".join(parts)


def count_updates(body: str) -> int:
    return sum(map(_is_update, split(body)))


def add_update(body: str, items: Sequence[str], day: date) -> str:
    """Add list items under the day's heading, where a reviewer sees them apart from what was approved before."""
    sections = split(body)
    _absorb(sections, Section(f"{_UPDATE[language_of(body)]} {day}", "\n".join(items)), "")
    return join(sections)


def replace_item(body: str, old: str, new: str) -> str:
    """Replace whole lines, if they are still there. A dated section that is left empty goes too."""
    changed = f"\n{body}\n".replace(f"\n{old}\n", f"\n{new}\n" if new else "\n").strip("\n")
    if changed == body:
        return body
    return join([section for section in split(changed) if section.text or not _is_update(section)])


def fold(body: str) -> str:
    """Move the dated sections' items into the main list, leaving out repeats."""
    sections = split(body)
    if not any(map(_is_update, sections)):
        return body
    kept = [section for section in sections if not _is_update(section)]
    title = next((section.title for section in kept if section.title in NOTES.values()), NOTES[language_of(body)])
    for section in filter(_is_update, sections):
        _absorb(kept, Section(title, section.text), section.title)
    return join(kept)


def merge(body: str, other: str, other_name: str) -> str:
    """Add what another skill says. Lists under one heading become one list, and other sections follow."""
    sections = split(fold(body))
    opening, *rest = split(fold(other))
    introduction = re.sub(r"\A# .*\n*", "", opening.text)
    if introduction not in sections[0].text:
        rest.insert(0, Section(other_name, introduction))
    for section in rest:
        _absorb(sections, section, other_name)
    return join(sections)


def _absorb(sections: list[Section], new: Section, label: str) -> None:
    old = next((section for section in sections if section.title == new.title), None)
    if old is None:
        sections.append(new)
    elif (known := _items(old.text)) is not None and (items := _items(new.text)) is not None:
        for item in items:
            if all(earlier.split()[1:] != item.split()[1:] for earlier in known):
                known.append(item)
        old.text = "\n".join(known)
    elif old.text != new.text:
        sections.append(Section(f"{new.title} ({label})" if label else new.title, new.text))


def _items(text: str) -> list[str] | None:
    """The items of a text that is one bullet list, or None. Numbered steps cannot be mixed with others."""
    lines, tokens = text.split("\n"), _parser().parse(text)
    if any(token.level == 0 and not token.type.startswith("bullet_list") for token in tokens):
        return None
    spans = [token.map for token in tokens if token.type == "list_item_open" and token.level == 1 and token.map]
    return ["\n".join(lines[start:end]).rstrip() for start, end in spans]


def _is_update(section: Section) -> bool:
    return bool(_IS_UPDATE.fullmatch(section.title))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Every start would pay for it.

    return MarkdownIt("commonmark").disable("inline")
