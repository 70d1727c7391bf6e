"""Commands that measure the speed and the quality of recall."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from harkback.service.cli.bench.report import FILE, NEW_FILE, cache_option, compare_option, note, out_option, reported
from harkback.service.cli.context import Context, pass_context, project_option

if TYPE_CHECKING:
    from harkback.benchmarks.quality.run import Variant

_plot = click.option("--plot", type=NEW_FILE, help="Draw quality against latency in this PNG or SVG file.")
_ablations = click.option("--ablations", is_flag=True, help="Also each channel alone, RRF, and each boost off.")
_deep = click.option("--deep", is_flag=True, help="Also with the reranker.")


@click.command()
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path), help="A folder of sets.")
@click.option("--only", multiple=True, metavar="TEXT", help="Only the sets with this in their name. Repeatable.")
@click.option("--quick", is_flag=True, help="A sample of each set.")
@click.option("--untimed", is_flag=True, help="Keep the queries' vectors for the next run too, and report no times.")
@_ablations
@_deep
@out_option
@_plot
@compare_option
@cache_option
def quality(
    data: Path | None,
    only: tuple[str, ...],
    quick: bool,
    untimed: bool,
    ablations: bool,
    deep: bool,
    out: Path | None,
    plot: Path | None,
    compare: Path | None,
    cache: Path | None,
) -> None:
    """Measure ranking and silence on LoCoMo, LongMemEval, BEIR-layout sets and Harkback's own.

    Figures in brackets are on the part that the ranking was not fitted on.
    """
    from harkback.benchmarks import suites, workbench
    from harkback.benchmarks.quality import run as quality

    if untimed and plot:
        raise click.UsageError("--plot draws times, so it cannot go with --untimed.")
    with reported(out, compare, plot) as figures:
        try:
            chosen = [suite for suite in suites.discover(data) if not only or any(text in suite.name for text in only)]
            if not chosen:
                raise click.UsageError(f"No set has {' or '.join(only)} in its name.")
            bench = workbench.Workbench(cache, cache_queries=untimed)
            found = quality.run(chosen, _variants(ablations, deep), bench, quick=quick, note=note)
            figures += [figure for figure in found if not untimed or figure.sort in ("share", "error")]
        except KeyError as error:
            raise click.ClickException(f"A set in {data} lacks the field {error} of its upstream format.") from None


@click.command()
@click.argument("questions", type=FILE)
@project_option
@_ablations
@_deep
@out_option
@_plot
@compare_option
@pass_context
def mine(
    context: Context,
    /,
    questions: Path,
    project: str | None,
    ablations: bool,
    deep: bool,
    out: Path | None,
    plot: Path | None,
    compare: Path | None,
) -> None:
    """Measure your own store.

    QUESTIONS is JSON Lines: {"query": "...", "expected": [ids or refs]}. An empty list means that recall should stay
    silent.
    """
    from harkback.benchmarks.quality import mine

    with reported(out, compare, plot) as figures:
        figures += mine.run(context.home, questions, context.project(project), _variants(ablations, deep))


@click.command()
@click.option("--corpus", type=FILE, help='JSON Lines with "text". Default: the standard library\'s docstrings.')
@click.option("--queries", type=FILE, help='JSON Lines with "text": the short queries.')
@click.option("--records", type=click.IntRange(100), default=100_000, show_default=True, help="The most to store.")
@click.option("--asked", type=click.IntRange(5), default=300, show_default=True, help="Queries of each sort.")
@click.option("--peers/--no-peers", default=True, help="Run the peers too, if their extra is installed.")
@click.option(
    "--without",
    multiple=True,
    type=click.Choice(["search", "conditions", "exactness", "service", "import"]),
    help="Skip this part. Repeatable.",
)
@out_option
@compare_option
@cache_option
def latency(
    corpus: Path | None,
    queries: Path | None,
    records: int,
    asked: int,
    peers: bool,
    without: tuple[str, ...],
    out: Path | None,
    compare: Path | None,
    cache: Path | None,
) -> None:
    """Time search, import and start beside zvec and SQLite, and the hooks and jobs of the service."""
    from harkback.benchmarks import workbench
    from harkback.benchmarks.speed import corpus as corpora
    from harkback.benchmarks.speed import latency

    if peers and not (peers := all(map(find_spec, ("zvec", "sentence_transformers")))):
        note("The peers are left out. Install Harkback's peers extra to run them.")
    with reported(out, compare) as figures:
        bench = workbench.Workbench(cache)
        note("embedding the corpus")
        texts = corpora.load(corpus, queries, bench.encoder, records=records, asked=asked)
        if texts.derived:
            note(f"{texts.derived:,} of the records and their vectors are derived from real ones.")
        figures += latency.Latency(
            texts, bench.cache, import_module("harkback.benchmarks.speed.peers") if peers else None
        ).run(note, without)


def _variants(ablations: bool, deep: bool) -> list["Variant"]:
    from harkback.benchmarks.quality.run import ABLATIONS, DEEP, DEFAULT

    return [DEFAULT, *[DEEP] * deep, *ABLATIONS * ablations]
