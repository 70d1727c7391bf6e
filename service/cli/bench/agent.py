"""The command that measures what an agent is given."""

from importlib.util import find_spec
from pathlib import Path
from shutil import which

import click

from harkback.service.cli.bench.report import cache_option, compare_option, note, out_option, reported

_VARIANTS = ("default", "other-rules", "top-turns")


@click.command()
@click.option("--seen", is_flag=True, help="Leave out the projects that are kept unseen.")
@click.option("--variant", "variants", multiple=True, type=click.Choice(_VARIANTS), help="Only this. Repeatable.")
@click.option("--show", is_flag=True, help="Print each failed task of the seen projects, with what it was given.")
@click.option(
    "--reuse", is_flag=True, help="Keep the last run's stores. Right only if nothing that writes has changed."
)
@out_option
@compare_option
@cache_option
def agent(
    seen: bool,
    variants: tuple[str, ...],
    show: bool,
    reuse: bool,
    out: Path | None,
    compare: Path | None,
    cache: Path | None,
) -> None:
    """Replay made-up projects through Claude Code's hooks, and measure whether new tasks are given what applies.

    other-rules adds 200 unrelated rules to each project. top-turns is a baseline that always injects three turns.
    """
    if not (find_spec("time_machine") and which("git")):
        raise click.UsageError("This needs git and Harkback's bench extra.")
    from harkback.benchmarks.agent import projects, run
    from harkback.benchmarks.workbench import Workbench

    with reported(out, compare) as figures:
        chosen = [project for project in projects.load() if project.seen or not seen]
        asked = [variant for variant in _VARIANTS if variant in variants or not variants]
        figures += run.run(chosen, asked, Workbench(cache), reuse=reuse, note=note, show=click.echo if show else None)
