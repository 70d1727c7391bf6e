"""Finds the topics that a project's lessons and decisions keep coming back to."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from harkback.core.records import Record
from harkback.core.text.terms import listed
from harkback.core.vectors import Floats
from harkback.learning.summaries.keywords import naming_words

_COHERENT = 0.3
"""The least mean cosine between a lesson and the others of its topic."""
_NO_SUBJECT = frozenset(
    listed(
        "add break call cause change check choose chose default error fail failure file fix learn lesson mean note now "
        "old read see time turn write otherwise 必须 需要 应该 可以 否则 问题 时候 之前 之后 导致 避免 直接"
    )
)
_NO_TOPIC_TAGS = ("lesson", "decision", "successful-procedure", "failure-pattern", "auto-confirmed")


@dataclass(frozen=True, slots=True)
class Topic:
    subject: tuple[str, ...]
    """What to call it: a tag, or the words that most of its lessons share, as they were spelled."""
    keywords: tuple[str, ...]
    lessons: tuple[Record, ...]


def topics(lessons: Sequence[Record], vectors: Mapping[str, Floats], least: int) -> list[Topic]:
    """Lessons belong together if they share a tag, or share a word and are close in meaning. Each has one topic."""
    words = [_words(lesson.text) for lesson in lessons]
    by_tag, by_word = defaultdict(list), defaultdict(list)
    for place, lesson in enumerate(lessons):
        for tag in {tag.casefold() for tag in lesson.tags}.difference(_NO_TOPIC_TAGS):
            by_tag[tag].append(place)
        for stem in words[place] if lesson.id in vectors else ():
            by_word[stem].append(place)
    taken: set[int] = set()
    groups: list[tuple[str | None, list[int]]] = []
    # The narrower tag says more: "backend" would swallow "alembic".
    for tag, places in sorted(by_tag.items(), key=lambda item: (len(item[1]), item[0])):
        if len(free := [place for place in places if place not in taken]) >= least:
            groups.append((tag, free))
            taken.update(free)
    candidates = [
        _core({place: vectors[lessons[place].id] for place in places if place not in taken}, least)
        for _, places in sorted(by_word.items())
    ]
    for _, places in sorted(candidates, key=lambda candidate: -candidate[0]):
        if free := _core({place: vectors[lessons[place].id] for place in places if place not in taken}, least)[1]:
            groups.append((None, free))
            taken.update(free)
    everywhere = Counter(stem for found in words for stem in found)
    return [
        Topic(*_naming(tag, [words[place] for place in places], everywhere), tuple(lessons[place] for place in places))
        for tag, places in groups
    ]


def _core(vectors: dict[int, Floats], least: int) -> tuple[float, list[int]]:
    """What is left when outliers are dropped, and how much it holds together. Nothing, if that is too few."""
    places = np.array(list(vectors))
    matrix = np.array(list(vectors.values()))
    while len(places) >= least:
        closeness = (matrix @ matrix.sum(axis=0) - 1) / (len(places) - 1)
        if closeness.min() >= _COHERENT:
            return float(closeness.sum()), places.tolist()
        kept = np.sort(np.argsort(closeness)[1 + len(places) // 10 :])
        places, matrix = places[kept], matrix[kept]
    return 0.0, []


def _naming(
    tag: str | None, words: list[dict[str, str]], everywhere: Counter[str]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    counts = Counter(stem for found in words for stem in found)
    spelled = {stem: Counter(found[stem] for found in words if stem in found).most_common(1)[0][0] for stem in counts}
    ranked = sorted(counts, key=lambda stem: -(counts[stem] ** 3) / everywhere[stem])
    shared = [stem for stem in ranked if 2 * counts[stem] > len(words)][:2] or ranked[:1]
    if both := [list(found) for found in words if found.keys() >= set(shared)]:
        shared.sort(key=lambda stem: sum(order.index(stem) for order in both))
    subject = (tag,) if tag else tuple(spelled[stem] for stem in shared)
    named = {stem for word in subject for stem in _words(word)}
    keywords = [spelled[stem] for stem in ranked if stem not in named and (counts[stem] > 1 or _is_term(spelled[stem]))]
    return subject, tuple(keywords[:6])


def _is_term(word: str) -> bool:
    """Is it spelled like the name of a file, a setting or a product?"""
    return word.isascii() and not (word.isalpha() and word[1:].islower()) and not re.fullmatch("[a-z]+(-[a-z]+)+", word)


@lru_cache(maxsize=4096)
def _words(text: str) -> dict[str, str]:
    """The words that could name a topic, by their stems, in order."""
    found: dict[str, str] = {}
    for stem, spelling in naming_words(text):
        if stem not in _NO_SUBJECT:
            found.setdefault(stem, spelling)
    return found
