"""Fits the reader: `python -m harkback.benchmarks.fit_reader DATA`, where DATA holds `coding` and `pool`."""

import logging
from pathlib import Path

import click
import torch

from harkback.benchmarks.reader import sets, training, words
from harkback.benchmarks.reader.examples import Examples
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
    chats = [
        chat
        for chat in sets.chats(data)
        if not chat.unseen and chat.project.partition("/")[0] not in sets.CHOOSING_OWNERS
    ]
    layout = Layout.of(encoder.backbone)
    written, hard = list(sets.written()), list(sets.written("hard-prompts"))
    model = training.Model(download(GRANITE), words.fit([*chats, *written, *hard], list(sets.families())))
    examples, pairs = Examples(data, layout, chats, written), Pairs(data, layout, ["pairs"])
    training.fit(model, examples, pairs, passes=passes, seed=_SEED, path=out)
    pairs = Pairs(data, layout, ["pairs", *["close-pairs"] * 4])
    examples = Examples(data, layout, chats, [*written[::2], *hard, *hard, *hard])
    training.fit(model, examples, pairs, passes=1, seed=_SEED + 1, path=out, pace=0.35, share=0.6)


if __name__ == "__main__":
    main()
