"""Turns text into the terms of the keyword and bigram fields. Queries and records are treated alike."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import Stemmer

GRAMMAR = "_"
"""Begins a word that says nothing of the topic. Such words count only in a query that has no others."""

_STOP_WORDS = frozenset((Path(__file__).parent / "data" / "stop_words.txt").read_text("utf-8").split())
_LONGEST_TERM = 64
_HAN, _HIRAGANA, _KATAKANA = "\u3005\u3400-\u9fff\U00020000-\U000323af", "\u3041-\u309f", "\u30a1-\u30fa\u30fc-\u30ff"
_HANGUL = "\uac00-\ud7a3"
# Indic and Thai vowel signs are marks, which \w leaves out.
_LETTERS = rf"(?:[^\W{_HAN}{_HIRAGANA}{_KATAKANA}{_HANGUL}]|[\u0900-\u0963\u0966-\u0e4e])+"
_COMPOUND = r"{0}(?:(?:[-./\\'@]|::){0})*(?:\+\+|#(?!\w))?"
_ASCII_TOKEN = re.compile(_COMPOUND.format(r"\w+"), re.ASCII)
_TOKEN = re.compile(rf"([{_HAN}]+)|([{_HIRAGANA}]+)|([{_KATAKANA}]+)|([{_HANGUL}]+)|({_COMPOUND.format(_LETTERS)})")
_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufeff]")
_CLITIC = re.compile(r"'(?:s|re|ve|ll|d|m)$", re.IGNORECASE)
_VERSION = re.compile(r"[vV]?(\d+(?:\.\d+)+[a-z0-9]*)")
_PIECE = re.compile(r"[vV]?\d+(?:\.\d+)+[a-z0-9]*|[^-./\\:@']+")
_HUMP = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_NUMBERED = re.compile(r"([a-z]+)(\d+)|(\d+)([a-z]+)")
_PARTICLE = re.compile("(?<=..)(?:에서|으로|에게|부터|까지|은|는|이|가|을|를|의|에|로|와|과|도)$")

_english, _russian, _stemmer_lock = Stemmer.Stemmer("english", 0), Stemmer.Stemmer("russian", 0), Lock()


class Terms(NamedTuple):
    words: list[str]
    pairs: list[str]
    """Adjacent words, and adjacent characters of Chinese, Japanese and Korean."""


class _Token(NamedTuple):
    words: tuple[str, ...]
    chain: tuple[str, ...]
    """The words that pair with their neighbours: the parts, without the wholes and the grammar."""


def analyse(text: str) -> Terms:
    words: list[str] = []
    chain: list[str] = []
    if text.isascii():
        for spelling in _ASCII_TOKEN.findall(text):
            token = _compound(spelling[:400])
            words += token.words
            chain += token.chain
        return Terms(words, [f"{left}~{right}" for left, right in pairwise(chain)])
    pairs: list[str] = []
    for han, hiragana, katakana, hangul, other in _TOKEN.findall(fold(text)):
        if other:
            token = _compound(other[:400])
            words += token.words
            chain += token.chain
        elif hiragana:
            words += [GRAMMAR + pair for pair in _character_pairs(hiragana)]
        elif han:
            _add_chinese(han, words, pairs)
        else:
            word = katakana.rstrip("ー") or _PARTICLE.sub("", hangul) or katakana
            words.append(word[:_LONGEST_TERM])
            pairs += _character_pairs(word)
    return Terms(words, pairs + [f"{left}~{right}" for left, right in pairwise(chain)])


def listed(entries: str) -> list[str]:
    """The terms of a word list. Each Chinese entry is one Simplified word, so the dictionaries need not be loaded."""
    words: list[str] = []
    for entry in entries.split():
        words += analyse(entry).words if entry.isascii() else [GRAMMAR * (entry in _STOP_WORDS) + entry]
    return words


def topical(words: list[str]) -> list[str]:
    return [word for word in words if word[0] != GRAMMAR]


def fold(text: str) -> str:
    """Make full-width and plain forms, and accented and bare letters, the same."""
    if text.isascii():
        return text
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).replace("’", "'")


def simplify(text: str) -> str:
    """Write Traditional Chinese as Simplified."""
    return text if text.isascii() else _simplifier()(text)


@lru_cache(maxsize=25_000)
def _compound(spelling: str) -> _Token:
    """A word, identifier, path or version: its stemmed parts, and the wholes that someone may search for."""
    spelling = _CLITIC.sub("", spelling)
    lower = spelling.casefold()
    if lower in _STOP_WORDS:
        return _Token((GRAMMAR + lower,), ())
    parts: list[str] = []
    wholes: list[str] = []
    pieces = _PIECE.findall(spelling)
    for piece in pieces:
        if version := _VERSION.fullmatch(piece):
            parts.append(version[1])
            wholes.append(".".join(version[1].split(".")[:2]))
            continue
        humps = [hump.casefold() for hump in _HUMP.split(piece) if hump]
        parts += [_stem(hump) for hump in humps if hump not in _STOP_WORDS]
        # getUser and get_user are the same whole.
        wholes += [_stem("".join(humps))] if len(humps) > 1 else []
        wholes += [half for hump in humps for half in _halves(hump)]
    if len(pieces) > 1:
        wholes += [_whole(segment) for segment in (lower, *re.split(r"[/\\]", lower))]
    chain = tuple(part[:_LONGEST_TERM] for part in parts)
    extras = dict.fromkeys(whole[:_LONGEST_TERM] for whole in wholes if whole and whole not in parts)
    return _Token((*chain, *extras), chain)


def _whole(segment: str) -> str:
    if len(_PIECE.findall(segment)) < 2:
        return ""
    return _stem(re.sub(r"[-_']", "", segment).replace("\\", "/"))


def _halves(hump: str) -> Iterator[str]:
    """TS2345 is also found by 2345, and python3 by python."""
    if numbered := _NUMBERED.fullmatch(hump):
        yield from (_stem(half) for half in numbered.groups() if half and len(half) > 2)


def _stem(word: str) -> str:
    if not word.isalpha():
        return word
    with _stemmer_lock:
        return str((_russian if "\u0430" <= word[-1] <= "\u044f" else _english).stemWord(word))


def _add_chinese(run: str, words: list[str], pairs: list[str]) -> None:
    phrase = ""
    for word in _segmenter()(simplify(run)):
        if word in _STOP_WORDS:
            words.append(GRAMMAR + word)
            pairs += _character_pairs(phrase)
            phrase = ""
        else:
            words.append(word[:_LONGEST_TERM])
            phrase += word
    pairs += _character_pairs(phrase)


def _character_pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


@cache
def _simplifier() -> Callable[[str], str]:
    import opencc

    convert: Callable[[str], str] = opencc.OpenCC("t2s").convert
    return convert


@cache
def _segmenter() -> Callable[[str], list[str]]:
    """Loaded on first use: its dictionary takes 35 MB."""
    import rjieba

    cut: Callable[[str], list[str]] = rjieba.cut
    return cut
