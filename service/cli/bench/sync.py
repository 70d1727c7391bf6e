"""The command that times sync."""

from pathlib import Path

import click

from harkback.service.cli.bench.report import compare_option, out_option, reported


@click.command()
@click.option("--records", default=100_000, type=click.IntRange(min=100), help="Memories in the first sync.")
@click.option("--stores", default=20, type=click.IntRange(min=2, max=80), help="Stores that sync side by side.")
@click.option("--writes", default=20, type=click.IntRange(min=1), help="Writes that are followed to every store.")
@out_option
@compare_option
def sync(records: int, stores: int, writes: int, out: Path | None, compare: Path | None) -> None:
    """Time sync against a throwaway PostgreSQL, whose programs must be installed."""
    from harkback.benchmarks.speed.sync import measure

    with reported(out, compare) as figures:
        figures += measure(records=records, stores=stores, writes=writes)
