"""Derives further stores and questions from a labelled set, for conditions that no set covers."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from harkback.benchmarks.datasets import Case, World

_OPENINGS = ("", "Note {}: ", "As agreed in review {}, ", "{}. ")
_REPLIES = (
    "Noted.", "Understood, I will keep that in mind.", "好的，我记住了。",
    "Let me look at the code first.",
    "Done. The change is in, and the tests pass.", "I'll start by reading the relevant files.",
    "已经改好了，测试通过。",
)  # fmt: skip
_WORD = re.compile(r"[a-z]{5,}")


def renamed(world: World, prefix: str) -> World:
    cases = [replace(case, relevant={prefix + ref: 1 for ref in case.relevant}) for case in world.cases]
    return World(cases, [memory | {"ref": prefix + memory["ref"]} for memory in world.memories])


def repetitive(world: World) -> World:
    """Real stores say some things many times over, and then no hit stands out from the next."""
    copies = {memory["ref"]: (1, 2, 1, 5, 1, 24)[place % 6] for place, memory in enumerate(world.memories)}
    memories = [
        memory | {"ref": f"{memory['ref']}/{copy}", "text": f"{_OPENINGS[copy % 4].format(copy)}{memory['text']}"}
        for memory in world.memories
        for copy in range(copies[memory["ref"]])
    ]
    cases = [
        replace(case, relevant={f"{ref}/{copy}": 1 for ref in case.relevant for copy in range(copies[ref])})
        for case in world.cases
    ]
    return World(cases, memories)


def beside(world: World, texts: Iterable[str]) -> World:
    """A real store has other projects too. They should change nothing of what this one is given."""
    return replace(world, memories=[*world.memories, *({"text": text, "project": "another"} for text in texts)])


def answerable(world: World) -> World:
    return replace(world, cases=[case for case in world.cases if case.relevant])


def without_answers(world: World) -> Iterator[World]:
    """The store, and then copies in which each query is asked again without its answer.

    A store for every answer would take too long to fill, so each copy lacks a fifth of the memories.
    """
    yield world
    for part in range(5):
        missing = {memory["ref"] for memory in world.memories[part::5]}
        if cases := [replace(case, relevant={}) for case in world.cases if missing.issuperset(case.relevant)]:
            yield World(cases, [memory for memory in world.memories if memory["ref"] not in missing])


def handfuls(worlds: Iterable[World]) -> Iterator[World]:
    """Stores of five. Each is asked what it can answer, what nothing can, and a share of what its siblings can."""
    for world in worlds:
        parts = len(world.memories) // 5
        for part in range(parts):
            memories = world.memories[part::parts]
            refs = {memory["ref"] for memory in memories}
            cases = [replace(case, relevant=dict.fromkeys(refs.intersection(case.relevant), 1)) for case in world.cases]
            yield World([case for place, case in enumerate(cases) if case.relevant or place % parts == part], memories)


def spoken(world: World, asides: Sequence[str]) -> World:
    """The memories as a user would have said them, among replies and other requests, a few to a session."""
    chance, sessions = random.Random(len(asides)), {}
    waiting = list(world.memories)
    while waiting:
        said = [waiting.pop() for _ in range(min(len(waiting), chance.randint(1, 4)))]
        said += [{"text": text} for text in chance.sample(asides, min(chance.randint(0, 3), len(asides)))]
        chance.shuffle(said)
        at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=len(waiting))
        turns = []
        for item in said:
            turns.append({"role": "user", "text": item["text"], "ref": item.get("ref"), "at": at})
            turns.append({"role": "assistant", "text": chance.choice(_REPLIES), "at": at})
        sessions[f"session-{len(waiting)}"] = turns
    return World(world.cases, sessions=sessions)


def known_items(world: World, count: int) -> World:
    """Searches for one to three of a turn's rarer words, as someone types who remembers the wording."""
    words = {
        turn["ref"]: set(_WORD.findall(turn["text"].lower())) for turns in world.sessions.values() for turn in turns
    }
    spread = Counter(word[:5] for held in words.values() for word in held)
    chance, cases = random.Random(len(words)), []
    for ref in chance.sample(sorted(words), min(count, len(words))):
        if rare := sorted(word for word in words[ref] if spread[word[:5]] <= 3):
            asked = chance.sample(rare, min(len(rare), chance.choice((1, 1, 2, 3))))
            holders = {other: 1 for other, held in words.items() if held.issuperset(asked)}
            cases.append(Case(" ".join(asked), holders, world.cases[0].fitted))
    return replace(world, cases=cases)


def asked_by_neighbours(worlds: Sequence[World], strangers: Sequence[Case]) -> Iterator[World]:
    """Each history is also asked about other people's lives, and about code. These are harder to refuse."""
    for number, world in enumerate(worlds):
        own, chance = world.cases[0], random.Random(number)
        others = [case for other in worlds for case in other.cases if other is not world]
        asked = []
        for pool in (others, strangers):
            same_half = [case.query for case in pool if case.fitted == own.fitted]
            asked += chance.sample(same_half, min(4, len(same_half)))
        yield replace(world, cases=[*world.cases, *(Case(query, {}, own.fitted, now=own.now) for query in asked)])


def two_topics(world: World) -> World:
    """Each prompt joined with one that nothing answers, as people ask for several things at once."""
    chance = random.Random(len(world.cases))
    asides = [case.query for case in world.cases if not case.relevant]

    def joined(query: str) -> str:
        parts = [query, chance.choice(asides)]
        chance.shuffle(parts)
        return " ".join(part if part[-1] in ".!?。！？" else f"{part}." for part in parts)

    return replace(world, cases=[replace(case, query=joined(case.query)) for case in world.cases])
