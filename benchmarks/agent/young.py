"""Made-up projects in their first days, when any earlier exchange is the best hit for want of others."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from tempfile import TemporaryDirectory

import numpy as np

import harkback
from harkback.benchmarks.figures import Figure
from harkback.benchmarks.reader import sets

_SIZES = (1, 3, 7, 14)
"""A project is asked when it has this many exchanges."""
_UNSEEN_EVERY = 4


@dataclass(frozen=True)
class Asked:
    store: harkback.Store
    project: str
    prompt: str
    helpful: set[str]
    """The refs of the stored turns that would help."""


@dataclass(frozen=True)
class _Project:
    exchanges: list[tuple[str, str, str]] = field(default_factory=list)
    prompts: list[tuple[list[str], str]] = field(default_factory=list)


def figures() -> Iterator[Figure]:
    kept, false = [], []
    for asked in prompts(unseen=True):
        hits = asked.store.recall(asked.prompt, project=asked.project, dry_run=True).hits
        if asked.helpful:
            kept.append(any(hit.ref in asked.helpful for hit in hits))
        else:
            false.append(bool(hits))
    yield Figure("young projects", f"helped ({len(kept)})", "kept", float(np.mean(kept)), "share")
    yield Figure("young projects", f"not helped ({len(false)})", "false", float(np.mean(false)), "error")


def prompts(*, unseen: bool, encoder: harkback.Encoder | None = None, again: bool = False) -> Iterator[Asked]:
    """Each prompt at each size, with a store that has learned from the exchanges so far.

    With `again`, some requests are asked a second time in nearly the same words, and the projects vary: some have had
    each exchange more than once, and some several in a session.
    """
    for number, project in enumerate(_projects()):
        if (number % _UNSEEN_EVERY == 0) != unseen:
            continue
        with TemporaryDirectory() as home, harkback.open(home, encoder=encoder, background=False) as store:
            refs: dict[str, list[str]] = {}
            for name, *texts in project.exchanges:
                turns = [
                    {"role": role, "text": text, "ref": f"{name} {role}"}
                    for role, text in zip(("user", "assistant"), texts, strict=True)
                ]
                for copy in range(max(1, number % 4) if again else 1):
                    session = len(refs) // (1 + 3 * (number % 3)) if again else name
                    store.capture(f"{session} {copy}", turns, project="young")
                refs[name] = [turn["ref"] for turn in turns]
                if len(refs) in _SIZES:
                    store.evolve("review")
                    store.wait_indexed()
                    for names, prompt in [*project.prompts, *(_again(project, len(refs)) if again else ())]:
                        yield Asked(store, "young", prompt, {ref for name in names for ref in refs.get(name, ())})


def _again(project: _Project, stored: int) -> Iterator[tuple[list[str], str]]:
    """An exchange that helps with no prompt is a chore, and does not help with its own repeat either."""
    chance, helping = Random(stored), {name for names, _ in project.prompts for name in names}
    for name, request, _ in chance.sample(project.exchanges[:stored], min(stored, 4)):
        words = [word for word in request.split() if chance.random() < 0.8] or [request]
        yield [name] * (name in helping), " ".join(words) + chance.choice(("", " again", ", still", "?"))


def _projects() -> list[_Project]:
    found: list[_Project] = []
    for label, *texts in sets.fields("young-projects"):
        letter, _, names = label.partition(" ")
        if letter == "#":
            found.append(_Project())
        elif letter == "x":
            found[-1].exchanges.append((names, texts[0], texts[1]))
        else:
            found[-1].prompts.append((names.split(","), texts[0]))
    return found
