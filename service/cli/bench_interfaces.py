"""`harkback bench interfaces`."""

from dataclasses import asdict
from pathlib import Path

import click

from harkback.service.cli import render
from harkback.service.cli.context import json_option


@click.command()
@click.option("--store", "home", required=True, metavar="FOLDER", help="The store. A copy of it is written to.")
@click.option("--rounds", default=200, type=click.IntRange(min=5), help="Prompts through each interface.")
@click.option("--imported", default=20_000, type=click.IntRange(min=1), help="Records in the bulk import.")
@click.option("--soak", default=0, type=click.IntRange(min=0), help="Further queries, to see if memory stays level.")
@json_option
def interfaces(home: str, rounds: int, imported: int, soak: int, as_json: bool) -> None:
    """Time the hook, HTTP, MCP, the plugin and the CLI against the library."""
    from harkback.benchmarks.interfaces import measure

    report = measure(Path(home).expanduser().absolute(), rounds=rounds, imported=imported, soak=soak)
    if as_json:
        return render.as_json(asdict(report))
    click.echo(f"{report.records:,} records, {rounds:,} prompts\n{'':<31}{'p50 ms':>8}{'p95 ms':>8}")
    by_name = {timing.name: timing for timing in report.timings}
    for timing in report.timings:
        line = f"{timing.name:<31}{timing.p50_ms:8.1f}{timing.p95_ms:8.1f}"
        if base := by_name.get(timing.baseline or ""):
            ratios = f"{timing.p50_ms / base.p50_ms:.1f}x at p50, {timing.p95_ms / base.p95_ms:.1f}x at p95"
            line += f"  {timing.p50_ms - base.p50_ms:+6.1f} ms on {base.name} ({ratios})"
        click.echo(line)
    resident = f", {report.resident_mb:.0f} MB resident" if report.resident_mb else ""
    click.echo(f"The service: {report.cold_start_ms:,.0f} ms to its first recall{resident}.")
    if report.soaked_mb:
        click.echo(f"MB after each {soak // 4:,} further queries: {', '.join(f'{mb:.0f}' for mb in report.soaked_mb)}.")
    return click.echo(f"Hooks that gave up waiting: {report.unanswered}.")
