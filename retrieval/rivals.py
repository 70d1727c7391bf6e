"""Tells whether two statements say the same, or cannot both hold."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from harkback.indexing.analysis import analyse, fold, simplify, topical

Relation = Literal["same", "negated", "changed", "unrelated"]

_NEGATION = re.compile(
    r"\b(?:not|no|never|cannot|avoid|without|stop|stopped|dislikes?|hates?|forbidden|dont|\w+n't)\b"
    r"|不(?!过|同|错|断|仅|管|但)|(?<![分区识级类特性告])别|勿|禁止|严禁|避免|没有|无需"
)
_CHANGE = re.compile(
    r"\b(?:(?:moved?|switch(?:ed)?|migrated|changed|renamed|upgraded|downgraded|raised|lowered|bumped)\b.{0,40}"
    r"\b(?:to|from)|replaced|no longer|any ?more|is now|are now"
    r"|now (?:use|run|live|deploy|prefer)s?|from now on|these days|now\W*$)\b"
    r"|改[用成为到]|换[成用到为]|迁移?到|升级到|切换到|不再|现在(?:是|用|使用|改)|调整为"
)
_FILLER = frozenset(
    analyse(
        "always never must avoid stop cannot dont remember note really now moved switched changed "
        "现在 改成 改为 改用 换成 一定 必须 总是 不要 别 禁止"
    ).words
)
_ORDERED = re.compile(r"\b(?:before|after|over|than|instead|from|to|above|below|on|off|up|down)\b|之?[前后]|而不是|比")
_OPPOSITES = [{"before", "after"}, {"on", "off"}, {"up", "down"}, {"above", "below"}, {"前", "后"}, {"之前", "之后"}]
_COMPARED_CHARS = 600


class _Statement(NamedTuple):
    words: tuple[str, ...]
    negated: bool
    announces_change: bool
    directions: frozenset[str]


def relate(older: str, newer: str, cosine: float | None) -> Relation:
    """How a newer statement bears on an older one. `cosine` is between their stored vectors, if they have any."""
    if max(len(older), len(newer)) > _COMPARED_CHARS:
        return "same" if older.split() == newer.split() else "unrelated"
    old, new = _read(older), _read(newer)
    lost, gained = set(old.words) - set(new.words), set(new.words) - set(old.words)
    shared = len(set(old.words) & set(new.words))
    overlap = shared / max(shared + len(lost) + len(gained), 1)
    if old.negated != new.negated and overlap >= 0.6 and not (lost and gained):
        return "negated"
    if shared and not lost and not gained:
        turned = any(pair <= old.directions ^ new.directions for pair in _OPPOSITES)
        swapped = old.words != new.words and bool(old.directions) and old.directions == new.directions
        return "changed" if turned or (swapped and _exchanged(old.words, new.words)) else "same"
    if lost and gained and _one_slot_differs(old.words, new.words):
        return "changed"
    if new.announces_change and (overlap >= 0.3 or (cosine or 0) >= (0.45 if shared else 0.5)):
        return "changed"
    return "unrelated"


def replaces(older: str, newer: str) -> bool:
    """Does the newer say outright that the older one's value has changed? That is sure enough to act on."""
    return announces_change(newer) and _one_slot_differs(_read(older).words, _read(newer).words)


def is_negated(text: str) -> bool:
    return _read(text).negated


def content_words(text: str) -> tuple[str, ...]:
    return _read(text).words


def announces_change(text: str) -> bool:
    return len(text) <= _COMPARED_CHARS and _read(text).announces_change


@lru_cache(maxsize=4096)
def _read(text: str) -> _Statement:
    plain = simplify(fold(text)).lower()
    words = tuple(word for word in topical(analyse(text).words) if word not in _FILLER)
    return _Statement(
        words, bool(_NEGATION.search(plain)), bool(_CHANGE.search(plain)), frozenset(_ORDERED.findall(plain))
    )


def _exchanged(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    """Did two words trade places, as in "tabs over spaces" and "spaces over tabs"?"""
    return len(old) == len(new) and sum(left != right for left, right in zip(old, new, strict=True)) == 2


def _one_slot_differs(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    """The same subject with another value. Where the start differs it is another subject, and both can hold."""
    head = next((place for place, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), 0)
    ends = zip(reversed(old[head:]), reversed(new[head:]), strict=False)
    tail = next((place for place, pair in enumerate(ends) if pair[0] != pair[1]), 0)
    slot = max(len(old), len(new)) - head - tail
    return head >= max(1, tail) and slot <= min(3, head + tail)
