"""Measures a user's own store with a file of their questions."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

import harkback
from harkback.benchmarks.datasets import Case, read_objects
from harkback.benchmarks.figures import Figure
from harkback.benchmarks.quality.run import Tally, Variant, summarise
from harkback.core.requests.types import FilledQueryText, Moment, Names, ProjectName, parse
from harkback.indexing.storage import reads


class Question(BaseModel, extra="forbid"):
    query: FilledQueryText
    expected: Names
    """Ids or refs. An empty list means that recall should stay silent."""
    project: ProjectName | None = None
    now: Moment | None = None


def run(home: str, path: Path, project: str, variants: Sequence[Variant]) -> list[Figure]:
    questions = []
    for number, row in enumerate(read_objects(path), start=1):
        try:
            questions.append(parse(Question, row))
        except harkback.InputError as error:
            raise harkback.InputError(f"{path}, question {number}: {error}") from None
    if not questions:
        raise harkback.InputError(f"{path} holds no questions.")
    expected = [key for row in questions for key in row.expected]
    with harkback.open(home, background=False) as store:
        if unknown := set(expected) - reads.known_keys(store.engine.db, expected):
            raise harkback.InputError(f"{path} expects {min(unknown)!r}, which is no record's id or ref.")
    asked = [
        (Case(row.query, dict.fromkeys(row.expected, 1), False, now=row.now), row.project or project)
        for row in questions
    ]
    ranking, silence = {variant.name: Tally() for variant in variants}, Tally()
    for variant in variants:
        with harkback.open(home, background=False, **variant.settings) as store:
            store.search("loads the indexes", deep=variant.deep)
            for case, place in asked:
                if case.relevant:
                    ranking[variant.name].ask(store, case, "documents", deep=variant.deep, project=place)
                if variant is variants[0]:
                    silence.ask(store, case, "silence", deep=False, project=place)
    ranking = {name: tally for name, tally in ranking.items() if tally.times_ms}
    return [*summarise(path.name, ranking), *summarise(f"silence: {path.name}", {"default": silence})]
