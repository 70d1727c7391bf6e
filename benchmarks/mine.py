"""Measures a user's own store with a file of their questions."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

import harkback
from harkback.benchmarks.datasets import Case, read_objects
from harkback.benchmarks.figures import Figure
from harkback.benchmarks.quality import Tally, Variant, summarise
from harkback.core.inputs import FilledQueryText, Moment, Names, ProjectName, parse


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
