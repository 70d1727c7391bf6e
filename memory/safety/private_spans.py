"""Stretches of a text that must never be stored.

A `<private>` span that is never closed runs to the end of the text. A tag that is only mentioned hides nothing: one in
quotes or inline code, or followed by a word such as "tag", counts only if a closing tag follows.
"""

import re
from collections.abc import Iterator

_PRIVATE = re.compile(r"<(/?)private(\s[^<>]*)?>", re.IGNORECASE)
_OWN_BLOCK = re.compile(r"<(/?)harkback-memory(\s[^<>]*)?>")
_QUOTES = {"``", '""', "''", "“”", "‘’", "「」"}
_CALLED_A_TAG = re.compile(r" ?(?:(?:tag|span|block|element|marker)s?\b|标签|標籤|标记)")


def without_private(text: str) -> str:
    """Remove Harkback's own blocks and `<private>` spans. A span that is never closed runs to the end."""
    return without_spans(_without(_OWN_BLOCK, text))


def without_spans(text: str) -> str:
    """Remove `<private>` spans alone, as from what the user writes on purpose."""
    return _without(_PRIVATE, text)


def _without(tags: re.Pattern[str], text: str) -> str:
    if "<" not in text:
        return text
    kept = []
    depth = start = 0
    for tag in _meant([*tags.finditer(text)]):
        if not tag[1]:
            if not depth:
                kept.append(text[start : tag.start()])
            depth += 1
        elif depth:
            depth -= 1
            start = tag.end()
    if not kept:
        return text
    return "".join(kept if depth else [*kept, text[start:]]).strip()


def _meant(tags: list[re.Match[str]]) -> Iterator[re.Match[str]]:
    """An opening tag that looks like a mention counts only if the next tag closes it."""
    tags = [tag for tag in tags if not (tag[1] and _is_quoted(tag))]
    for place, tag in enumerate(tags, 1):
        if tag[1] or not _looks_mentioned(tag) or (place < len(tags) and tags[place][1]):
            yield tag


def _is_quoted(tag: re.Match[str]) -> bool:
    return tag.string[tag.start() - 1 : tag.start()] + tag.string[tag.end() : tag.end() + 1] in _QUOTES


def _looks_mentioned(tag: re.Match[str]) -> bool:
    before = tag.string[max(0, tag.start() - 200) : tag.start()].rpartition("\n")[2]
    after = tag.string[tag.end() : tag.end() + 200].partition("\n")[0]
    in_code = before.count("`") % 2 == 1 and "`" in after
    is_type = tag[0] == "<Private>" and before[-1:].isalnum() and before[-1].isascii()
    is_placeholder = bool(tag[2] and tag[2].strip() and "=" not in tag[2])
    return _is_quoted(tag) or in_code or is_type or is_placeholder or bool(_CALLED_A_TAG.match(after))
