"""Commands that measure Harkback."""

import click

from harkback.service.cli import bench_recall
from harkback.service.cli.bench_interfaces import interfaces
from harkback.service.cli.traces import stuck


@click.group()
def bench() -> None:
    """Measure speed and quality."""


bench.add_command(stuck)
bench.add_command(interfaces)


@bench.command()
@click.option("--store", "home", required=True, metavar="FOLDER", help="The store. A copy of it is written to.")
@click.option("--rounds", default=200, type=click.IntRange(min=5), help="Writes of each kind.")
def writes(home: str, rounds: int) -> None:
    """Time `remember`, with all its checks, against `search`."""
    from pathlib import Path

    from harkback.benchmarks.writes import remember_against_search

    report = remember_against_search(Path(home).expanduser().absolute(), rounds=rounds)
    click.echo(f"{report.records:,} records, {rounds:,} rounds")
    for timing in report.timings:
        times = f"p50 {timing.median_ms:6.2f} ms   p95 {timing.p95_ms:6.2f} ms"
        click.echo(f"{timing.operation:<22} {times}   {timing.ratio:.2f}x a search")


@bench.command()
@click.option("--data", type=click.Path(exists=True, file_okay=False), help="A folder with pool/ or cosqa/.")
def filters(data: str | None) -> None:
    """Measure what the guard catches, and how much ordinary text it and redaction disturb."""
    from pathlib import Path

    from harkback.benchmarks import figures, filters

    figures.show(filters.run(Path(data) if data else None))


@bench.command()
@click.option("--store", "home", required=True, metavar="FOLDER", help="The store. A copy of it is written to.")
@click.option("--rounds", default=10, type=click.IntRange(min=1), help="Visits to each page.")
def console(home: str, rounds: int) -> None:
    """Time each page of the console in Chromium."""
    from pathlib import Path

    from harkback.benchmarks.console import measure

    report = measure(Path(home).expanduser().absolute(), rounds=rounds)
    click.echo(f"{report.records:,} records, {rounds:,} visits\n{'ms':<24}{'first':>8}{'median':>8}{'worst':>8}")
    for page in report.pages:
        click.echo(f"{page.name:<24}{page.first_ms:8.0f}{page.median_ms:8.0f}{page.worst_ms:8.0f}")


for command in (bench_recall.latency, bench_recall.quality, bench_recall.mine):
    bench.add_command(command)
