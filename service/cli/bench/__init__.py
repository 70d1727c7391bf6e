"""Commands that measure Harkback."""

import click

from harkback.service.cli.bench.agent import agent
from harkback.service.cli.bench.learning import learning
from harkback.service.cli.bench.recall import latency, mine, quality
from harkback.service.cli.bench.store import console, interfaces, verbs, writes
from harkback.service.cli.bench.sync import sync
from harkback.service.cli.learning.experiences import stuck


@click.group(commands=[agent, learning, latency, quality, mine, interfaces, writes, verbs, console, sync, stuck])
def bench() -> None:
    """Measure speed and quality."""


@bench.command()
@click.option("--data", type=click.Path(exists=True, file_okay=False), help="A folder with pool/ or cosqa/.")
def filters(data: str | None) -> None:
    """Measure what the guard catches, and how much ordinary text it and redaction disturb."""
    from pathlib import Path

    from harkback.benchmarks import figures, filters

    figures.show(filters.run(Path(data) if data else None))
