"""Finds the sentences that a person wrote in a prompt, among the code, logs and pages that they pasted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_READ_CHARS = 20_000
_TYPED_CHARS = 2_000
"""More prose than this after the first paragraph is taken to be pasted."""

_SET_APART = re.compile(
    r"(```|~~~).*?(?:\1|\Z)|\"\"\".*?\"\"\"|^<([a-z][\w-]*)[^<>\n]*>.*?</\2>|^[ \t]*>[^\n]*", re.DOTALL | re.MULTILINE
)
_GAP = "\x00"
_BULLET = re.compile(r"\s*(?:[-*•]\s+|\d{1,2}[.)]\s+|\d{1,2}、)")
_MACHINE_LINE = re.compile(
    r"\s{4}|\t|\s*(?:[$#➜{}\[\]|]|//|/\*|@@|[-+=_]{3}|\+|\d\d:\d\d|\d{4}-\d\d-\d\d|diff --|at \S+ \(|Traceback"
    r"|(?:[\w.]*(?:Error|Exception|Warning)|(?i:error|warning|fatal|hint))\b:|(?:ERROR|WARN|INFO|DEBUG|FAILED)\b)"
    r"|.*(?:[{}]|\);)\s*$"
)
_LISTS_RULES = re.compile(
    r"\b(?:rules|conventions|guidelines|my preferences|remember|keep in mind|from now on|going forward)\b.{0,40}:$"
    r"|(?:规则|规范|约定|偏好|记住|以后|今后).{0,12}[:：]$",
    re.IGNORECASE,
)
_OTHERS_WORDS = re.compile(
    r"\b(?:here(?:'s| is| are)|the following|below|pasted?|translate|summari[sz]e|proofread|rewrite|says|said|wrote"
    r"|th(?:is|ese) (?:\w+ )?(?:docs?|page|article|e-?mail|message|text|post|issue|comment|readme|thread|prompt))\b"
    r"|如下|以下|下面|翻译|总结|润色|这[段篇封]|写道|写着",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"`[^`]*`|\"[^\"]*\"|“[^”]*”|「[^」]*」|(?<!\w)'[^']+'(?!\w)|\([^()]*\)|（[^（）]*）")
_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?]+(?=\s|$)|[。！？]+|(?<=[^\x00-\x7f])[!?]+")


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    bare: str
    """The same, letter for letter, with the inside of quotes and brackets blanked."""
    listed: bool
    """It is an item under a heading such as "House rules:"."""


def sentences(prompt: str) -> list[Sentence]:
    found = []
    for line, listed in _own_lines(prompt):
        bare = _QUOTED.sub(lambda quote: quote[0][0] + "x" * (len(quote[0]) - 2) + quote[0][-1], line.replace("’", "'"))
        start = 0
        for stop in (*(end.end() for end in _END.finditer(bare)), len(line)):
            if line[start:stop].strip():
                found.append(Sentence(line[start:stop].strip(), bare[start:stop].strip(), listed))
            start = stop
    return found


def _own_lines(prompt: str) -> Iterator[tuple[str, bool]]:
    """Reading stops where a paste begins whose end is not marked."""
    text = _SET_APART.sub(f"\n\n{_GAP}\n\n", prompt[:_READ_CHARS].replace("\r\n", "\n").replace("\\\n", "\n"))
    paragraphs = [_unwrapped(paragraph) for paragraph in re.split(r"\n\s*\n", text) if paragraph.strip()]
    lines = [(place, line) for place, paragraph in enumerate(paragraphs) for line in paragraph]
    is_long = sum(len(line) for _, line in lines) > _TYPED_CHARS
    in_rules = False
    for (place, line), (_, following) in zip(lines, [*lines[1:], (0, _GAP)], strict=False):
        bullet = _BULLET.match(line)
        in_rules = (in_rules and bool(bullet)) or (bool(_LISTS_RULES.search(line)) and not _OTHERS_WORDS.search(line))
        if is_long and place and not in_rules:
            return
        if line == _GAP:
            continue
        own = line[bullet.end() :] if bullet else line
        if (colon := re.search(r":\s|：", own)) and _OTHERS_WORDS.search(_last_sentence(own[: colon.start()])):
            yield own[: colon.start()], False
            return
        yield own, in_rules and bool(bullet)
        if following != _GAP and not in_rules and (line.endswith((":", "：")) or _OTHERS_WORDS.search(line)):
            return


def _last_sentence(text: str) -> str:
    return re.sub(r"(?i)\b(?:I|we)(?:'ve| have| already| just)* said\b", "", _END.split(text)[-1])


def _unwrapped(paragraph: str) -> list[str]:
    """A paragraph's lines, with those that a terminal wrapped joined again."""
    lines: list[str] = []
    for line in paragraph.split("\n"):
        if not line.strip() or (_MACHINE_LINE.match(line) and not _BULLET.match(line)):
            continue
        wrapped = line[0].isspace() or (line[0].islower() and bool(lines) and len(lines[-1]) > 60)
        if lines and wrapped and not _BULLET.match(line) and not lines[-1].endswith((":", "：")):
            lines[-1] += f" {line.strip()}"
        else:
            lines.append(line.strip())
    return lines
