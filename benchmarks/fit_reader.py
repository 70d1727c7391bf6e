"""Fits the reader: `python -m harkback.benchmarks.fit_reader DATA`, where DATA holds `coding` and `pool`."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

from harkback.benchmarks import adapter
from harkback.benchmarks.reader import clauses, sets, training, words
from harkback.benchmarks.reader.examples import Prompts
from harkback.benchmarks.reader.notes import Notes
from harkback.benchmarks.reader.pairs import Pairs
from harkback.benchmarks.reader.sets import Labelled
from harkback.benchmarks.reader.training import Lessons
from harkback.core.settings import Settings
from harkback.models.catalogue import GRANITE
from harkback.models.download import download
from harkback.models.encoders.reader import WEIGHTS
from harkback.models.encoders.reader_input import Layout
from harkback.models.reader import load_reader

_SEED = 0
_WRITTEN = {"prompts": 0.5, "hard-prompts": 0.9, "typed-prompts": 0.1, "graded-prompts": 0.15, "session-prompts": 0.5}
_REVIEWS, _NOTES_AND_PAIRS = 0.15, 0.65
"""How much of each a pass takes. More of the tidier written prompts makes the reader worse on real ones."""


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--passes", default=5, show_default=True, help="How many passes come before the two last.")
def main(data: Path, passes: int) -> None:
    """Fit the reader's adapter and heads, and replace the shipped weights. It needs torch."""
    encoder, checkpoint = adapter.begin(WEIGHTS, _SEED)
    layout = Layout.of(encoder.backbone)
    chats = list(sets.regraded(chat for chat in sets.chats(data) if not chat.unseen))
    choosing = [chat for chat in chats if chat.project.partition("/")[0] in sets.CHOOSING_OWNERS]
    others = [chat for chat in chats if chat.project.partition("/")[0] not in sets.CHOOSING_OWNERS]
    model = training.Model(download(GRANITE), by_words(data, chats))
    training.fit(model, lessons(data, layout, others), passes=passes, seed=_SEED, path=checkpoint)
    # Thresholds are chosen at this point. Owners differ widely and are few, so the choosing ones then join in.
    last = lessons(data, layout, [*others[::2], *choosing])
    training.fit(model, last, passes=2, seed=_SEED + 1, path=checkpoint, pace=0.8)
    shutil.copyfile(checkpoint, WEIGHTS)
    clauses.fit(load_reader(GRANITE.name, Settings().model_folder))


def lessons(data: Path, layout: Layout, real: Sequence[Labelled]) -> Lessons:
    written = [(list(sets.written(name)), share) for name, share in _WRITTEN.items()]
    brief = [
        line for lines, _ in written for line in lines if line.graded is None and 20 < len(line.exchange.prompt) < 120
    ]
    return Lessons(
        Prompts(data, layout, real, [*written, (list(sets.reviews(data)), _REVIEWS)]),
        Notes(data, layout, [line.exchange.prompt for line in brief if line.statements]),
        Pairs(data, layout, [line.exchange.prompt for line in brief if line.flags == {"none"}], real),
        _NOTES_AND_PAIRS,
    )


def by_words(data: Path, real: Sequence[Labelled]) -> NDArray[np.float16]:
    written = [line for name in _WRITTEN for line in sets.written(name)]
    return words.fit([*real, *sets.reviews(data), *written], list(sets.families()))


if __name__ == "__main__":
    main()
