"""Reads what the encoder's adapter is fitted on: memories, and the prompts, calls and diffs that they apply to.

The adapter knows its own lessons too well to show how far a cosine can be trusted. So a fifth of each set is kept from
it, for the networks that judge relevance.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path

from harkback.benchmarks import coding, datasets, filters
from harkback.benchmarks.datasets import OWN_DATA, Case, World, read_objects
from harkback.benchmarks.reader import sets
from harkback.benchmarks.reader.sets import Family
from harkback.benchmarks.speed.corpus import docstrings
from harkback.core.text.passages import split
from harkback.retrieval.query import call_text

FOLDER = OWN_DATA / "encoder"

_HISTORIES = 60
_SEARCHES = ("python {}", "how to {} in python", "{} python", "{}")
_POOL = slice(200_000, 230_000)
"""The benchmarks store the sentences before these."""


def tasks(*, taught: bool) -> Iterator[World]:
    """Written projects. Each memory has tasks, questions and symptoms, and a near prompt that nothing helps."""
    return (_world(project, "tqb", "n") for project in _projects(sets.families("tasks", FOLDER), taught))


def families(*, taught: bool) -> Iterator[list[Family]]:
    """The reader's projects, whose memories have tasks and tool calls."""
    return _projects(sets.families(), taught)


def family_worlds() -> Iterator[World]:
    return (_world(project, "tk", "") for project in families(taught=True))


def searched(call: str) -> str:
    """What `before_call` looks for, given a family's call."""
    head, _, body = call.partition("|")
    tool, *paths = head.split()
    body = body.replace("\\n", "\n")
    return call_text([], body, "") if tool == "Bash" else call_text(paths, "", body)


def real_prompts(data: Path, *, taught: bool) -> Iterator[World]:
    """A store for each real project, of written memories: for each prompt one that helps, and a near one."""
    written = {tuple(row["prompt"]): row["memories"] for row in read_objects(FOLDER / "real-prompts.jsonl")}
    for project, chats in groupby(sets.chats(data), lambda chat: chat.project):
        world = World([])
        for chat in chats:
            if (texts := written.get((project, chat.session, chat.order))) is not None:
                world.cases.append(Case(chat.exchange.prompt, dict.fromkeys(texts[:1], 1), True))
                world.memories.extend({"ref": text, "text": text} for text in texts)
        if world.cases and coding.is_taught(project) == taught:
            yield world


def review_rules(data: Path) -> Iterator[World]:
    return (world for world in coding.review_rules(data / "coding" / "review-rules") if world.cases[0].taught)


def ordinary(data: Path) -> dict[str, list[str]]:
    """Texts of other sorts, whose vectors should stay as they are. No held-out query is among them."""
    found = {"pool": filters.pool_texts(data)[_POOL], "questions": [], "documents": [], "turns": []}
    worlds = [datasets.beir(path.parent) for path in sorted(data.glob("*/corpus.jsonl*"))]
    for name, read in (("locomo", datasets.locomo), ("longmemeval", datasets.longmemeval)):
        if path := datasets.find(data, f"{name}/{name}*.json*"):
            worlds += [world for world in islice(read(path), _HISTORIES) if world.cases[0].fitted]
    for world in worlds:
        found["questions"] += [case.query for case in world.cases if case.fitted][:400]
        found["documents"] += [memory["text"] for memory in world.memories[::2][:1000]]
        found["turns"] += [turn["text"] for turns in world.sessions.values() for turn in turns]
    found["code"] = [memory["text"] for world in worlds for memory in world.memories if "def " in memory["text"]]
    # The sets have so few short searches that the adapter would keep only those where they are.
    found["searches"] = [
        _SEARCHES[number % len(_SEARCHES)].format(" ".join(text.lower().rstrip(".").split()[: 4 + number % 5]))
        for number, text in enumerate(docstrings())
    ]
    return {sort: [text[slice(*split(text[:2400])[0])] for text in texts] for sort, texts in found.items()}


def _projects(found: Iterable[Family], taught: bool) -> Iterator[list[Family]]:
    return (
        list(its) for name, its in groupby(found, lambda family: family.project) if coding.is_taught(name) == taught
    )


def _world(project: list[Family], applying: str, near: str) -> World:
    cases = [
        Case(text, {family.text: 1} if letter in applying else {}, True)
        for family in project
        for letter in applying + near
        for line in family.lines.get(letter, ())
        if (text := searched(line) if letter == "k" else line.replace("\\n", "\n"))
    ]
    return World(cases, [{"ref": family.text, "kind": family.kind, "text": family.text} for family in project])
