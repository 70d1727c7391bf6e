"""Fits the reader: `python -m harkback.benchmarks.fit_reader DATA`, where DATA holds `coding` and `pool`."""

import logging
from pathlib import Path

import click
import torch

from harkback.benchmarks.reader import sets, training, words
from harkback.benchmarks.reader.examples import Prompts
from harkback.benchmarks.reader.notes import Notes
from harkback.benchmarks.reader.pairs import Pairs
from harkback.core.settings import Settings
from harkback.models.catalogue import GRANITE
from harkback.models.download import download
from harkback.models.encoder import load_encoder
from harkback.models.encoders.granite import GraniteEncoder
from harkback.models.encoders.reader import WEIGHTS
from harkback.models.encoders.reader_input import Layout

_SEED = 0


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), default=WEIGHTS, help="Default: the shipped file."
)
@click.option("--passes", default=3, show_default=True, help="How often to go over the data.")
def main(data: Path, out: Path, passes: int) -> None:
    """Fit the reader's adapter and heads. It needs torch."""
    logging.basicConfig(format="%(message)s")
    training.log.setLevel(logging.INFO)
    torch.manual_seed(_SEED)
    encoder = load_encoder(GRANITE.name, Settings().model_folder)
    assert isinstance(encoder, GraniteEncoder)
    left_out = sets.UNSEEN_OWNERS | sets.CHOOSING_OWNERS
    real = [chat for chat in sets.chats(data) if chat.project.partition("/")[0] not in left_out]
    real += sets.reviews(data)
    written = [line for name in ("prompts", "hard-prompts", "typed-prompts") for line in sets.written(name)]
    brief = [line for line in written if 20 < len(line.exchange.prompt) < 120]
    errands = [line.exchange.prompt for line in brief if line.flags == {"none"}]
    statements = [line.exchange.prompt for line in brief if line.statements]
    layout = Layout.of(encoder.backbone)
    model = training.Model(download(GRANITE), words.fit([*real, *written], list(sets.families())))
    sources = Prompts(data, layout, real, written), Notes(data, layout, statements)
    training.fit(model, sources, Pairs(data, layout, errands), passes=passes, seed=_SEED, path=out)


if __name__ == "__main__":
    main()
