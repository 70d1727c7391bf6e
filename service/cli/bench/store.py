"""Commands that take their times on a copy of a given store."""

from dataclasses import asdict
from pathlib import Path

import click

from harkback.service.cli import render
from harkback.service.cli.bench.report import compare_option, note, out_option, reported
from harkback.service.cli.context import json_option

_store_option = click.option(
    "--store",
    "home",
    required=True,
    metavar="FOLDER",
    callback=lambda _context, _option, text: Path(text).expanduser().absolute(),
    help="The store. A copy of it is written to.",
)


@click.command()
@_store_option
@click.option("--rounds", default=200, type=click.IntRange(min=5), help="Prompts through each interface.")
@click.option("--imported", default=20_000, type=click.IntRange(min=1), help="Records in the bulk import.")
@click.option("--soak", default=0, type=click.IntRange(min=0), help="Further queries, to see if memory stays level.")
@out_option
@compare_option
@json_option
def interfaces(
    home: Path, rounds: int, imported: int, soak: int, out: Path | None, compare: Path | None, as_json: bool
) -> None:
    """Time the hook, HTTP, MCP, the plugin and the CLI.

    The baseline of a hook or a command is `python -c pass`, and that of the others is the library.
    """
    from harkback.benchmarks.speed.interfaces import measure

    with reported(out, compare, shown=not as_json) as figures:
        report = measure(home, rounds=rounds, imported=imported, soak=soak)
        figures += report.figures()
        if as_json:
            render.as_json(asdict(report))


@click.command()
@_store_option
@click.option("--rounds", default=200, type=click.IntRange(min=5), help="Writes of each kind.")
@out_option
@compare_option
def writes(home: Path, rounds: int, out: Path | None, compare: Path | None) -> None:
    """Time `remember`, with all its checks, against `search`."""
    from harkback.benchmarks.speed.writes import measure

    with reported(out, compare) as figures:
        figures += measure(home, rounds=rounds)


@click.command()
@_store_option
@click.option("--rounds", default=20, type=click.IntRange(min=1), help="Calls of each everyday verb.")
@click.option("--without", multiple=True, metavar="TEXT", help="Skip the whole-store verbs so named. Repeatable.")
@out_option
@compare_option
def verbs(home: Path, rounds: int, without: tuple[str, ...], out: Path | None, compare: Path | None) -> None:
    """Time the library's other verbs, from `capture` to `purge`."""
    from harkback.benchmarks.speed.verbs import measure

    with reported(out, compare) as figures:
        figures += measure(home, rounds=rounds, without=without, note=note)


@click.command()
@_store_option
@click.option("--rounds", default=10, type=click.IntRange(min=1), help="Visits to each page.")
@out_option
def console(home: Path, rounds: int, out: Path | None) -> None:
    """Time each page of the console in Chromium."""
    from harkback.benchmarks.speed.console import measure

    with reported(out, None) as figures:
        figures += measure(home, rounds=rounds)
