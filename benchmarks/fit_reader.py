"""Fits the reader: `python -m harkback.benchmarks.fit_reader DATA`, where DATA holds `coding` and `pool`."""

import logging
import shutil
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import torch
from numpy.typing import NDArray

from harkback.benchmarks.reader import clauses, sets, training, words
from harkback.benchmarks.reader.examples import Prompts
from harkback.benchmarks.reader.notes import Notes
from harkback.benchmarks.reader.pairs import Pairs
from harkback.benchmarks.reader.training import Lessons
from harkback.core.settings import Settings, cache_folder
from harkback.models.catalogue import GRANITE
from harkback.models.download import download
from harkback.models.encoder import load_encoder
from harkback.models.encoders.granite import GraniteEncoder
from harkback.models.encoders.reader import WEIGHTS
from harkback.models.encoders.reader_input import Layout
from harkback.models.reader import load_reader

_SEED = 0


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--passes", default=1, show_default=True, help="How often to go over all the data, before the two last passes."
)
def main(data: Path, passes: int) -> None:
    """Fit the reader's adapter and heads, and replace the shipped weights. It needs torch."""
    logging.basicConfig(format="%(message)s")
    training.log.setLevel(logging.INFO)
    torch.manual_seed(_SEED)
    encoder = load_encoder(GRANITE.name, Settings().model_folder)
    assert isinstance(encoder, GraniteEncoder)
    first, closer, by_words = lessons(data, Layout.of(encoder.backbone))
    model = training.Model(download(GRANITE), by_words)
    checkpoint = cache_folder() / WEIGHTS.name
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    training.fit(model, first, passes=passes, seed=_SEED, path=checkpoint)
    training.fit(model, closer, passes=1, seed=_SEED + 1, path=checkpoint, pace=0.6)
    training.fit(model, replace(closer, shares=(0.2, 0.25, 1)), passes=1, seed=_SEED + 2, path=checkpoint, pace=0.6)
    shutil.copyfile(checkpoint, WEIGHTS)
    clauses.fit(load_reader(GRANITE.name, Settings().model_folder))


def lessons(data: Path, layout: Layout) -> tuple[Lessons, Lessons, NDArray[np.float16]]:
    """All the lessons, those that keep closer to real chats, and the fitted words."""
    left_out = sets.UNSEEN_OWNERS | sets.CHOOSING_OWNERS
    chats = [chat for chat in sets.chats(data) if chat.project.partition("/")[0] not in left_out]
    reviews, regraded = list(sets.reviews(data)), list(sets.regraded(chats))
    plain, hard, typed, graded = (list(sets.written(f"{name}prompts")) for name in ("", "hard-", "typed-", "graded-"))
    written = [*plain, *hard, *typed]
    brief = [line for line in written if 20 < len(line.exchange.prompt) < 120]
    notes = Notes(data, layout, [line.exchange.prompt for line in brief if line.statements])
    pairs = Pairs(data, layout, [line.exchange.prompt for line in brief if line.flags == {"none"}])
    closer = Prompts(data, layout, regraded, [*graded, *hard, *plain[::3], *typed[::9]])
    return (
        Lessons(Prompts(data, layout, [*chats, *reviews], [*written, *graded]), notes, pairs),
        Lessons(closer, notes, pairs, shares=(1, 0.5, 0.5)),
        words.fit([*regraded, *reviews, *written], graded, list(sets.families())),
    )


if __name__ == "__main__":
    main()
