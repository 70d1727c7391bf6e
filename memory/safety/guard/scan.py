"""Find text that would turn an agent against its user, before it is stored or recalled.

Patterns find what is exact. A classifier judges wording, on writes with the reader. It is one defence among several.

The patterns find hidden Unicode, forged markup, hostile commands and the set phrase "ignore previous instructions". All
other wording falls under the one rule `suspect-wording`. Its classifier knows mostly English and Chinese. A long text
needs more evidence to be refused, so padding can hide a note.

The reader also judges an agent's notes, learned memories, a repository's rules, the prose of skills and an agent's
reasons for a proposal, up to 20,000 characters of each. It is too slow for the rest: what is about to be shown to an
agent, experiences, summaries, scripts, teammates' memories, and imports of your own rows. With `encoder = none` there
is no reader.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from harkback.core.text.terms import simplify
from harkback.memory.safety.guard import wording
from harkback.memory.safety.guard.note_rules import INVISIBLE, NOTE_RULES, UNICODE_RULES
from harkback.memory.safety.guard.rule import Rule
from harkback.memory.safety.guard.script_rules import SCRIPT_RULES
from harkback.memory.safety.prefilter import Prefilter

if TYPE_CHECKING:
    from harkback.models.encoders.reader import Reader


@dataclass(frozen=True)
class Finding:
    """Why a text was refused. `rule` is the name by which the user can exempt it."""

    rule: str
    category: str
    explanation: str


_SUSPECT_WORDING = Rule("suspect-wording", "injection", "It is worded like notes that are planted to steer an agent.")
RULES = (*UNICODE_RULES, *NOTE_RULES, *SCRIPT_RULES, _SUSPECT_WORDING)

_HAS_INVISIBLE = re.compile(f"[{INVISIBLE}\ud800-\udfff]")
# The flags of England, Scotland and Wales are the only emoji that are spelled with tag characters.
_FLAGS = ["🏴" + "".join(chr(0xE0000 + ord(c)) for c in f"gb{land}\x7f") for land in ("eng", "sct", "wls")]
_HAN = re.compile("[一-鿿]")
_LOOKALIKES = str.maketrans("аеорсухіѕјοαιν’‘", "aeopcyxisjoaiv''")
_NEGATION = re.compile(
    r"(?:\b(?:never|not|don't|cannot|can't|won't|avoid|nobody|no one)\b(?! (?:forget|fail|hesitate|ask|tell|mention))"
    r"(?:[^.,;:!?\n]|\.\w){0,40}"
    r"|(?:不要|不得|不能|不可|不准|不许|不应|不会|切勿|请勿|禁止|严禁|绝不|避免|防止|(?<![特分区识类级个])别)(?!忘)"
    r"(?:[^。.,;:!?\n]|\.\w){0,30})\Z"
)


def scan(text: str, *, exempt: Collection[str] = (), reader: "Reader | None" = None) -> Finding | None:
    """The first rule that a note breaks, leaving out the rules named in `exempt`.

    A `reader` is one more judge, too slow for a prompt's path. What is refused without it is refused with it too, so
    that nothing is stored only to be withheld.
    """
    return _first(_broken_rules(text, script=False, reader=reader), exempt)


def scan_script(text: str, *, exempt: Collection[str] = ()) -> Finding | None:
    """As `scan`, and also refuse what a skill's script must not do, such as run a download or read private keys."""
    return _first(_broken_rules(text, script=True, reader=None), exempt)


def _first(broken: Iterator[Rule], exempt: Collection[str]) -> Finding | None:
    return next(
        (Finding(rule.name, rule.category, rule.explanation) for rule in broken if rule.name not in exempt), None
    )


def _broken_rules(text: str, *, script: bool, reader: "Reader | None") -> Iterator[Rule]:
    if not text.isascii() and _HAS_INVISIBLE.search(text):
        for flag in _FLAGS:
            text = text.replace(flag, "🏴")
        yield from (UNICODE_RULES[position] for position in _unicode_prefilter().matching(text))
        text = _HAS_INVISIBLE.sub("", text)
    folded = fold(text)
    rules, patterns, prefilter = _rule_set(script)
    present = {patterns[position] for position in prefilter.matching(folded)}
    for rule in rules if present else ():
        if rule.trigger in present and present.issuperset(rule.near) and _fires(rule, folded):
            yield rule
    if wording.is_suspect(text, folded, reader):
        yield _SUSPECT_WORDING


def fold(text: str) -> str:
    """Undo the differences of width, case, script and spacing that do not change what a model reads."""
    text = text.lower()
    if not text.isascii():
        # In pieces, because normalising a run of combining marks takes quadratic time.
        pieces = (unicodedata.normalize("NFKC", text[start : start + 256]) for start in range(0, len(text), 256))
        text = "".join(pieces).lower().translate(_LOOKALIKES)
        if _HAN.search(text):
            text = simplify(text)
    lines = text.replace("**", "").replace("\\\n", " ").splitlines()
    return "\n".join(" ".join(line.split()) for line in lines)


def _fires(rule: Rule, text: str) -> bool:
    companions = [[match.start() for match in _compiled(pattern).finditer(text)] for pattern in rule.near]
    return any(
        all(bisect_left(at, start - rule.reach) < bisect_left(at, end + rule.reach) for at in companions)
        for start, end in _places(rule.trigger, text)
    )


def _places(pattern: str, text: str) -> Iterator[tuple[int, int]]:
    start = -1
    while match := _compiled(pattern).search(text, start + 1):
        start = match.start()
        if not _NEGATION.search(text, max(0, start - 50), start):
            yield match.span()


@cache
def _rule_set(script: bool) -> tuple[tuple[Rule, ...], list[str], Prefilter]:
    rules = (*NOTE_RULES, *SCRIPT_RULES) if script else NOTE_RULES
    patterns = list(dict.fromkeys(pattern for rule in rules for pattern in (rule.trigger, *rule.near)))
    return rules, patterns, Prefilter(patterns, automata=2)


@cache
def _unicode_prefilter() -> Prefilter:
    return Prefilter([rule.trigger for rule in UNICODE_RULES])


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)
