"""Fits the reader: `python -m harkback.benchmarks.fit_reader DATA`, where DATA holds `coding` and `pool`."""

import shutil
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import click

from harkback.benchmarks import adapter
from harkback.benchmarks.reader import clauses, sets, training, words
from harkback.benchmarks.reader.examples import Prompts, Share
from harkback.benchmarks.reader.notes import Notes
from harkback.benchmarks.reader.pairs import Pairs
from harkback.benchmarks.reader.sentences import Sentences
from harkback.benchmarks.reader.sets import Labelled
from harkback.core.settings import Settings
from harkback.models.catalogue import GRANITE
from harkback.models.download import download
from harkback.models.encoders import exchange_reader, reader
from harkback.models.encoders.reader_input import Layout
from harkback.models.reader import load_exchange_reader, load_reader

_SEED = 0
_WRITTEN = {"prompts": 0.6, "hard-prompts": 0.9, "typed-prompts": 0.1, "graded-prompts": 0.15, "session-prompts": 0.5}
_REVIEWS = 0.15
"""How much of each a pass over exchanges takes. More of the tidier written prompts does harm on real ones."""


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", type=click.Choice(["statements", "exchanges"]), help="Fit one of the two adapters.")
def main(data: Path, only: str | None) -> None:
    """Fit the reader's adapters and heads, and replace the shipped weights. It needs torch."""
    real = list(sets.regraded(chat for chat in sets.chats(data) if not chat.unseen))
    written = [(list(sets.written(name)), share) for name, share in _WRITTEN.items()]
    written.append((list(sets.reviews(data)), _REVIEWS))
    if only != "exchanges":
        _for_statements(data, real, written)
    if only != "statements":
        _for_exchanges(data, real, written)
        model = GRANITE.name, Settings().model_folder
        clauses.fit(load_exchange_reader(*model, load_reader(*model)))


def _for_statements(data: Path, real: Sequence[Labelled], written: Sequence[Share]) -> None:
    encoder, checkpoint = adapter.begin(reader.WEIGHTS, _SEED)
    layout = Layout.of(encoder.backbone)
    brief = [
        line for lines, _ in written for line in lines if line.graded is None and 20 < len(line.exchange.prompt) < 120
    ]
    pairs = Pairs(data, layout, [line.exchange.prompt for line in brief if line.flags == {"none"}], real)
    notes = Notes(data, layout, [line.exchange.prompt for line in brief if line.statements])
    lessons: list[training.Lesson] = [Sentences(layout, real, written).draw, notes.draw, pairs.draw]
    model = training.Model(download(GRANITE), 24, compares=True)
    first = training.fit(model, [(lesson, 1) for lesson in lessons], passes=3, seed=_SEED)
    mixed = [*((lesson, 0.22) for lesson in lessons), (pairs.draw_wordy, 1)]
    for _ in chain(first, training.fit(model, mixed, passes=1, seed=_SEED + 1, pace=0.3)):
        model.save(checkpoint, reader.HEADS)
    shutil.copyfile(checkpoint, reader.WEIGHTS)


def _for_exchanges(data: Path, real: Sequence[Labelled], written: Sequence[Share]) -> None:
    encoder, checkpoint = adapter.begin(exchange_reader.WEIGHTS, _SEED)
    by_letters = words.fit([*real, *(line for lines, _ in written for line in lines)], list(sets.families()))
    model = training.Model(download(GRANITE), 16, compares=False)
    lessons = [(Prompts(data, Layout.of(encoder.backbone), real, written).draw, 1)]
    for _ in training.fit(model, lessons, passes=5, seed=_SEED):
        model.save(checkpoint, exchange_reader.HEADS, words=by_letters)
    shutil.copyfile(checkpoint, exchange_reader.WEIGHTS)


if __name__ == "__main__":
    main()
