"""Fits the encoder's adapter: `python -m harkback.benchmarks.fit_encoder DATA`."""

import shutil
from pathlib import Path

import click

from harkback.benchmarks import adapter
from harkback.benchmarks.encoder import training
from harkback.benchmarks.encoder.lessons import Lessons
from harkback.models.catalogue import GRANITE
from harkback.models.download import download
from harkback.models.encoders.granite import ADAPTER

_SEED = 0


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--passes", default=2, show_default=True, help="How often it goes through the data.")
def main(data: Path, passes: int) -> None:
    """Replace the shipped adapter. It needs torch. Then run fit_query, fit, fit_prompts, fit_applies."""
    encoder, checkpoint = adapter.begin(ADAPTER, _SEED)
    training.fit(training.Model(download(GRANITE), encoder), Lessons(data), passes=passes, seed=_SEED, path=checkpoint)
    shutil.copyfile(checkpoint, ADAPTER)


if __name__ == "__main__":
    main()
