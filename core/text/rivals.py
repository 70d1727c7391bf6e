"""Names of things that do the same job, such as redux and zustand. Models as small as ours know few of them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from harkback.core.text.terms import simplify

_FILE = Path(__file__).parent / "data" / "rivals.txt"
_PIECE = re.compile(r"[a-z0-9]+[+#]*|[^\W_]")
"""A Latin word, or one letter of another script."""
_MOST_PIECES = 6

_Name = tuple[str, ...]


class Named(NamedTuple):
    things: dict[str, set[str]]
    """By their job."""
    rest: str
    """The text without their names."""


class Change(NamedTuple):
    """What a newer text names, for some job that an older one names a thing for."""

    another: bool
    further: bool
    same: bool


def compared(older: str, newer: str) -> Change:
    old, new = named(older).things, named(newer).things
    jobs = [(old[job], new[job]) for job in old.keys() & new.keys()]
    return Change(
        any(was - now and now - was for was, now in jobs),
        any(was < now for was, now in jobs),
        any(was == now for was, now in jobs),
    )


@lru_cache(maxsize=256)
def named(text: str) -> Named:
    things: defaultdict[str, set[str]] = defaultdict(set)
    rest = simplify(text).casefold()
    for name, start, stop in _names(rest):
        rest = rest[:start] + " " * (stop - start) + rest[stop:]
        for job, thing in _table()[name]:
            things[job].add(thing)
    return Named(dict(things), rest)


def _names(text: str) -> Iterator[tuple[_Name, int, int]]:
    """Of names that overlap, the first and longest: "react native" does not name react."""
    found = list(_PIECE.finditer(text))
    pieces, first = tuple(piece[0] for piece in found), 0
    while first < len(pieces):
        runs = (pieces[first : first + length] for length in range(_MOST_PIECES, 0, -1))
        if name := next((run for run in runs if run in _table()), ()):
            yield name, found[first].start(), found[first + len(name) - 1].end()
        first += len(name) or 1


@cache
def _table() -> dict[_Name, list[tuple[str, str]]]:
    table = defaultdict(list)
    for line in _FILE.read_text("utf-8").splitlines():
        if not line.startswith("//"):
            job, _, things = line.partition(": ")
            for spellings in (thing.split(" = ") for thing in things.split(" | ")):
                for spelling in spellings:
                    table[tuple(_PIECE.findall(spelling))].append((job, spellings[0]))
    return dict(table)
