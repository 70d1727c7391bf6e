"""The command that measures learning."""

from pathlib import Path

import click

from harkback.service.cli.bench.report import compare_option, out_option, reported


@click.command()
@click.option(
    "--data", type=click.Path(exists=True, file_okay=False, path_type=Path), help="A folder with coding/ and pool/."
)
@out_option
@compare_option
def learning(data: Path | None, out: Path | None, compare: Path | None) -> None:
    """Measure what is learned from conversations, whether changed rules give way, and what the guard stops."""
    from harkback.benchmarks.learning import run

    with reported(out, compare) as found:
        found += run(data)
