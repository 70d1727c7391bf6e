"""Reads a short statement for what decides whether two of them agree: its words, figures, signs and denials."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from harkback.core.text.terms import GRAMMAR, analyse, fold, listed, simplify

_NEGATION = re.compile(
    r"(?<![a-z0-9_-])(?:not(?! only)|no|never|cannot|avoid|without|stop(?:ped)?(?= \w+ing)|dislikes?|hates?|forbidden"
    r"|dont|doesnt|\w+n't)(?![a-z0-9_-])"
    r"|不(?!过|同|错|断|仅|管|但|然|少)|(?<![分区识级类特性告个差])别(?![的人名处])|勿|禁止|严禁|避免|没有?|无需|无法|讨厌"
)
_CHANGE = re.compile(
    r"\b(?:(?:moved?|switch(?:ed)?|migrated|changed|renamed|upgraded|downgraded|raised|lowered|bumped)\b.{0,40}"
    r"\bto|(?:moved|switched|migrated)\b.{0,40}\bfrom|replaced|no longer|any ?more|is now|are now"
    r"|now (?:use|run|live|deploy|prefer|need|listen)s?|from now on|these days|now\W*$)\b"
    r"|改[用成为到]|换[成用到为]|迁移?到|升级到|切换到|不再|现在(?:是|用|使用|改)|调整为"
)
_FILLER = frozenset(
    listed(
        "always never must avoid cannot dont doesnt remember note really now moved switched changed longer anymore "
        "without 现在 改成 改为 改用 换成 一定 必须 总是 不要 别 禁止 记住 注意 不再 不能 不会 不用 无需 务必 避免 "
        "严禁 前 后 之前 之后"
    )
)
_SYNONYMS = {
    listed(word)[0]: listed(group[0])[0]
    for group in map(str.split, ("need require", "prefer like favour favor", "database db", "repository repo",
                                 "folder directory", "production prod", "用 使用 采用", "喜欢 偏好", "运行 执行"))
    for word in group
}  # fmt: skip
_NARRATOR = re.compile(
    r"^\W*(?:the user(?='s| (?:prefer|like|want|use|is|work|hate|dislike|doe|has|alway|never))"
    r"|用户(?=喜欢|偏好|希望|不))"
)
# Grammar and signs that the keyword index leaves out, and that change what is said.
_QUALIFIER = re.compile(
    r"\b(?:before|after|above|below|off|up|down|under|over|than|out|only|all|any|some|more|most|few|or|if|until|may|might"
    r"|was|were|he|she|his|her)\b|[<>!]=|==|&&|(?<![-=])[<>]|(?<=\d)%|[$€£¥*^~|]"
    r"|之?[前后]|或|如果|可以|比|[上下]"
)
_EXACT = re.compile(
    r"(?:(?<![\w-])-)?\d+(?:[.,:]\d+)*|(?<![\w-])-[A-Za-z]+\b|(?<=\w )[AI]\b(?![ '][a-z]{0,2}\b(?<!is))", re.ASCII
)
_QUOTED = re.compile(r"[`\"“「]([^`\"”」]{1,12})[`\"”」]")
_COPULA = re.compile(r"\b(?:is|are)\b|是")
_DIRECTED = re.compile(
    r"\b(?:before|after|over|than|instead|from|to|into|above|below|not|then)\b|之?[前后]|而不是|比|先|到"
)
_PASSIVE = re.compile(r"\b(?:is|are) \w+ed (?:by|for)\b|被")
_RUN = re.compile(r"[\u3000-\U000323af]+|[^\s\u3000-\U000323af]+")
_CLAUSE = re.compile(r"[,;，；。]|\.\s|\s(?:but|and)\s|但是?|而(?=不)")
_LABELLED = re.compile(
    r"(?:\b(?:issue|ticket|bug|pr|step|migration|job|task|worker|shard|note|item|case|test|number|rule|table|service"
    r"|server|host|customer|tenant|sprint|phase|batch|record|entry|fact|memory|module|build|run|release)[ _-]?#?|#|第"
    r"|工单|任务|步骤|问题|编号|笔记|服务|节点)\s*(\d+(?:\.\d+)*)|(?<!\d)(\d++)\s*号"
)


class Statement(NamedTuple):
    words: tuple[str, ...]
    tokens: tuple[tuple[str, ...], ...]
    """The words again, with those of a path, a version or an identifier together."""
    denied: frozenset[str] | None
    """The words of its negated clauses, or None if it has no negation."""
    qualifiers: frozenset[str]
    subject: tuple[str, ...] | None
    """The words before "is", if it has one."""
    exact: tuple[str, ...]
    """Figures and flags, in order and with their case."""
    labels: tuple[str, ...]
    """Numbers that say which thing is meant, as in "ticket 12"."""
    directed: bool
    passive: bool
    new_value: tuple[str, ...] | None
    """The words after "is now", "moved to" and the like, or None if it announces no change."""


@lru_cache(maxsize=1024)
def read(text: str) -> Statement:
    cased = simplify(fold(text))
    plain = cased.lower()
    if narrator := _NARRATOR.match(plain):
        cased = cased[narrator.end() :]
    denied = None
    if _NEGATION.search(plain):
        denied = frozenset(
            word for part in _CLAUSE.split(cased) if _NEGATION.search(part.lower()) for word in words_of(part)
        )
    change = _CHANGE.search(plain)
    tokens = tuple(_tokens(cased))
    return Statement(
        words=tuple(word for token in tokens for word in token),
        tokens=tokens,
        denied=denied,
        qualifiers=frozenset(
            [found.removeprefix("之") for found in _QUALIFIER.findall(plain)]
            + [quoted for quoted in _QUOTED.findall(plain) if not words_of(quoted)]
        ),
        subject=words_of(cased[: copula.start()]) if (copula := _COPULA.search(cased)) else None,
        exact=tuple(_EXACT.findall(cased)),
        labels=tuple(before or after for before, after in _LABELLED.findall(plain)),
        directed=bool(_DIRECTED.search(plain)),
        passive=bool(_PASSIVE.search(plain)),
        new_value=words_of(plain[change.end() :]) if change else None,
    )


def essential(words: Iterable[str]) -> tuple[str, ...]:
    """Analysed words without grammar and filler, and with one spelling for common synonyms."""
    return tuple(_SYNONYMS.get(word, word) for word in words if word[0] != GRAMMAR and word not in _FILLER)


def _tokens(text: str) -> Iterator[tuple[str, ...]]:
    for run in _RUN.findall(text):
        if not run.isascii():
            yield from zip(words_of(run))
        elif words := _token(run):
            yield words


@lru_cache(maxsize=10_000)
def _token(run: str) -> tuple[str, ...]:
    return words_of(run)


def words_of(text: str) -> tuple[str, ...]:
    # The segmenter joins 不 to the verb after it, which would make "不喜欢" and "喜欢" two unrelated words.
    return essential(analyse(text if text.isascii() else re.sub("不(?=喜欢|支持|允许|使用|用)", "不 ", text)).words)


def has_change_wording(text: str) -> bool:
    """The quick test of whether `read` would find a new value."""
    return bool(_CHANGE.search(simplify(fold(text)).lower()))


def figures(text: str) -> list[str]:
    """Its numbers and flags, in order."""
    return _EXACT.findall(text)
