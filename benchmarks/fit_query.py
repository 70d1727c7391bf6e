"""Fits the query encoder: `python -m harkback.benchmarks.fit_query DATA`."""

import shutil
from itertools import chain
from pathlib import Path
from random import Random

import click
import numpy as np
import torch

from harkback.benchmarks import adapter
from harkback.benchmarks.query import texts
from harkback.benchmarks.query.lessons import Lesson, Teacher, batches, ids_of
from harkback.benchmarks.query.pruning import prune
from harkback.benchmarks.query.training import Student
from harkback.benchmarks.vector_cache import CachingEncoder
from harkback.core.settings import cache_folder
from harkback.core.vectors import Mask
from harkback.models.catalogue import GRANITE
from harkback.models.compile import modernbert, query_weights
from harkback.models.download import download
from harkback.models.encoders.default import QUERY_WEIGHTS
from harkback.models.encoders.granite import ADAPTER, GraniteEncoder

_SEED = 0
_LEFT_OUT = ("layers.5.attn", "layers.6.attn", "layers.7.attn", modernbert.TABLE)
"""The attention that the vectors miss least. The token table is shared."""
_NEURONS, _PRUNING_BATCHES = 7680, 100
"""Of 18,432. With the attention that is left, that makes half of the layers' weights."""
_WATCHED = 40
"""So many texts of each source are not taught, to show how far it has come."""
_HALVED = ("pool", "prompts", "code", "replies")
"""A pass takes half of these."""
_MET = 60
"""A token counts as taught if it occurs so often. The data has a few stray sentences in many languages."""


class Lessons:
    def __init__(self, data: Path, encoder: GraniteEncoder) -> None:
        teacher = Teacher(CachingEncoder(encoder, cache_folder() / "bench"), encoder.tokens)
        plain = {name: teacher.plain(its) for name, its in texts.by_source(data).items()}
        self.watched = batches((lesson for lessons in plain.values() for lesson in lessons[:_WATCHED]), Random(_SEED))
        self._taught = {name: lessons[_WATCHED:] for name, lessons in plain.items()}
        self._taught["ranked"] = [*chain(*map(teacher.ranked, texts.ranked(data)))]

    def draw(self, chance: Random) -> list[list[Lesson]]:
        parts = (chance.sample(its, len(its) // 2) if name in _HALVED else its for name, its in self._taught.items())
        return batches(chain(*parts), chance)

    def untaught(self, vocabulary: int) -> Mask:
        tokens = [token for lessons in self._taught.values() for lesson in lessons for token in lesson.ids]
        return np.bincount(tokens, minlength=vocabulary) < _MET


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--passes", default=3, show_default=True, help="How often it goes through the data.")
def main(data: Path, passes: int) -> None:
    """Prune the default encoder, teach what is left, and replace the shipped weights. It needs torch."""
    encoder, checkpoint = adapter.begin(QUERY_WEIGHTS, _SEED)
    lessons, source = Lessons(data, encoder), download(GRANITE)
    whole = modernbert.adapted(source, ADAPTER)
    weights = {name: torch.from_numpy(value) for name, value in whole.items() if not name.startswith(_LEFT_OUT)}
    sample = Random(_SEED).sample(lessons.draw(Random(_SEED)), _PRUNING_BATCHES)
    weights, kept = prune(source, weights, map(ids_of, sample), _NEURONS)
    student = Student(source, weights)
    for _ in student.fit(lessons.draw, passes=passes, seed=_SEED):
        fitted = {name: value.detach().numpy() for name, value in student.exact.items()}
        query_weights.write(checkpoint, whole, fitted, kept, lessons.untaught(len(whole[modernbert.TABLE])))
        click.echo(f"The mean cosine with the whole encoder is {student.fidelity(lessons.watched):.4f}.")
    shutil.copyfile(checkpoint, QUERY_WEIGHTS)


if __name__ == "__main__":
    main()
