"""How the benchmark commands show, save and compare their figures."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from harkback.benchmarks.figures import Figure

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)

out_option = click.option("--out", type=NEW_FILE, help="Write the figures to this JSON file.")
compare_option = click.option("--compare", type=FILE, metavar="OLD.json", help="Exit with 1 if a figure got worse.")
cache_option = click.option(
    "--cache", type=click.Path(file_okay=False, path_type=Path), help="Keeps vectors and stores for the next run."
)


@contextmanager
def reported(
    out: Path | None, compare: Path | None, plot: Path | None = None, *, shown: bool = True
) -> Iterator[list["Figure"]]:
    """What could fail is checked before the run, which may take an hour."""
    from harkback.benchmarks import figures

    if plot and not find_spec("matplotlib"):
        raise click.UsageError("--plot needs Harkback's bench extra.")
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise click.UsageError("--plot needs a name that ends in .png, .svg or .pdf.")
    for path in filter(None, (out, plot)):
        if not path.parent.is_dir():
            raise click.UsageError(f"The folder {path.parent} does not exist.")
    old = figures.load(compare) if compare else None
    found: list[Figure] = []
    yield found
    if shown:
        figures.show(found)
    if out:
        figures.save(found, out)
    if plot:
        import_module("harkback.benchmarks.quality.plot").draw(found, plot)
    if old is not None:
        if worse := figures.regressions(found, old):
            raise click.ClickException("\n".join([f"Worse than in {compare}:", *worse]))
        click.echo(f"Nothing is worse than in {compare}.", err=not shown)


def note(text: str) -> None:
    click.echo(f"... {text}", err=True)
