"""Tell what a generator made from what a person named."""

import re

_HEX = re.compile(r"(?:[A-Za-z]{1,12}[_-]|0x)?(?=.*\d)(?=.*[a-fA-F])[\da-fA-F]{8}[\da-fA-F-]{8,}+")
_PIECE = re.compile(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++")
_UNSAYABLE = re.compile(r"(?i)[^aeiouy]{5}|^[^aeiouy]{4}|q[^ul]|[jvx][^aeiouycptm]|[^aeiounbd]j|[fghkmpvw][zx]")
_SYMBOL = re.compile(r"[!@#$%^&*]")
_NOT_A_PASSWORD = re.compile(
    r"""(?x) @[\w-]++\.[\w.-]++$ | @[v^~]?\d++\. | %[\dA-F]{2} | &\#?\w++= | \#L\d | \*\* | && | \.\w{1,4}\#
    | ^[$%@#&*^!]\w++[%$*]?$ | \$\d\b | %% | !\$[A-Z]\$ | \$[A-Z_]{3} | @0x | @sha\d | ^[\w.-]{4,}\#\d{1,5}$ (?<!123)"""
)


def looks_random(value: str) -> bool:
    """Whether a value looks generated, as keys, tokens and hashes do, and is not made of words and numbers."""
    if len(value) < 8 or not value.isascii() or " " in value:
        return False
    if _HEX.fullmatch(value):
        return True
    pieces = _PIECE.findall(value)
    # Separators make short pieces in names too, as in x86_64, so only a jump within a run counts.
    jumps = len(pieces) - len(re.findall(r"[A-Za-z\d]++", value))
    noise = sum(len(piece) for piece in pieces if not _is_word(piece))
    letters = sum(map(len, pieces))
    if value.isalpha() and not jumps:
        return len(value) >= 16 and len(_UNSAYABLE.findall(value)) >= 3
    return jumps >= 3 and jumps * 8 >= letters and noise * 2 >= letters


def looks_like_password(value: str) -> bool:
    """Whether a word mixes both cases, digits and symbols, as password rules demand and little else does."""
    if not (8 <= len(value) <= 64 and _SYMBOL.search(value)) or _NOT_A_PASSWORD.search(value):
        return False
    return all(re.search(kind, value) for kind in ("[a-z]", "[A-Z]", r"\d"))


def _is_word(piece: str) -> bool:
    if piece.isdigit():
        return len(piece) >= 4
    return (len(piece) >= 4 and not _UNSAYABLE.search(piece)) or piece.lower() in _SHORT_WORDS


_SHORT_WORDS = frozenset({"get", "set", "add", "new", "for", "and", "not", "the", "api", "url", "max", "min", "to"})
