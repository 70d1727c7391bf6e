"""Commands that move records in and out."""

import gc
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from harkback.service.cli import render
from harkback.service.cli.context import Context, json_option, pass_context

if TYPE_CHECKING:
    from harkback.store import Store

_FORMATS = {".md": "markdown", ".markdown": "markdown", ".csv": "csv"}
_NOT_WRITTEN = (".tsv", ".xls", ".xlsx", ".ods", ".zip", ".gz", ".xz", ".zst", ".html", ".pdf")


@click.command("import")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--project", metavar="PATH|NAME", help="For an export, and records that name none (default for those: this folder)."
)
@click.option("--user", "user_wide", is_flag=True, help="Make memories that name no project your own, seen everywhere.")
@click.option("--encoding", metavar="NAME", help="Of a file that is not UTF-8, such as gbk or cp1252.")
@click.option("--dry-run", is_flag=True, help="Count what would happen, and change nothing.")
@click.option("--no-wait", is_flag=True, help="Return once keywords are searchable. `reindex` or the service embeds.")
@json_option
@pass_context
def import_(
    context: Context,
    /,
    path: Path,
    project: str | None,
    user_wide: bool,
    encoding: str | None,
    dry_run: bool,
    no_wait: bool,
    as_json: bool,
) -> None:
    """Import session logs, another plugin's store, Markdown, CSV or JSON Lines."""
    yield_to_agents()
    started = time.monotonic()
    with render.progress_bar("Reading") as update:
        default = None if user_wide else context.project(project)
        with _store(context, dry_run=dry_run) as store:
            done = store.import_path(
                path, project=default, keep_projects=not project, encoding=encoding, dry_run=dry_run, progress=update
            )
            report = asdict(done)
    if as_json:
        render.as_json(report)
    else:
        show_import(report, time.monotonic() - started, dry_run=dry_run)
    if not (dry_run or no_wait):
        embed(context)
    if report["examples"] and not any(report[name] for name in ("memories", "turns", "updated", "known")):
        raise SystemExit(1)


@click.command()
@click.argument("path", required=False, type=click.Path(dir_okay=False, allow_dash=True))
@click.option("--project", metavar="PATH|NAME", help="Only this project. Default: the whole store.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "markdown", "csv", "agents-md"]),
    help="Default: by PATH's ending, else jsonl.",
)
@pass_context
def export(context: Context, /, path: str | None, project: str | None, form: Any) -> None:
    """Write every record as JSON Lines, or the memories as Markdown or CSV, to PATH or standard output.

    With --format agents-md, the project's approved rules go in a marked section of PATH, by default its AGENTS.md.
    """
    from harkback.indexing.storage.files import replacing
    from harkback.memory.projects import working_tree

    if not form and path and Path(path).name.lower() == "agents.md":
        form = "agents-md"
    store, project = context.store, context.project(project) if project or form == "agents-md" else None
    if project and form == "agents-md" and path != "-":
        path = path or str(Path(working_tree(project) or ".", "AGENTS.md"))
        click.echo(f"{path} now has {render.plural(store.export_rules(path, project=project), 'rule')} from Harkback.")
        return
    path = path or "-"
    if not form and (ending := Path(path).suffix.lower()) in _NOT_WRITTEN:
        raise click.UsageError(f"Harkback writes no {ending} files. End PATH in .jsonl, .md or .csv, or give --format.")
    form = form or _FORMATS.get(Path(path).suffix.lower(), "jsonl")
    if path != "-" and Path(path).resolve().parent == store.home.resolve():
        raise click.UsageError("Export to a place outside the store's folder.")
    try:
        with click.open_file("-", "wb") if path == "-" else replacing(Path(path)) as file:
            count = store.export(lambda line: _write(file, line, path), project=project, format=form)
    except OSError as error:
        raise _unwritable(path, error) from None
    if path != "-":
        click.echo(f"Exported {render.plural(count, 'record')} to {path}.")


@contextmanager
def _store(context: Context, *, dry_run: bool) -> Iterator["Store"]:
    """A dry run does not even make the store."""
    from harkback.indexing.storage.database import FILE_NAME
    from harkback.store import open as open_store

    if not dry_run or Path(context.home, FILE_NAME).exists():
        yield context.store
        return
    from harkback.core.settings import LiveSettings

    settings = dict(LiveSettings(Path(context.home), {})())
    with TemporaryDirectory(prefix="harkback-") as folder, open_store(folder, **settings) as store:
        yield store


def show_import(report: dict[str, Any], seconds: float, *, dry_run: bool) -> None:
    new = f"{render.plural(report['memories'], 'memory', 'memories')} and {render.plural(report['turns'], 'turn')}"
    click.echo(f"Would import {new}." if dry_run else f"Imported {new} in {seconds:.1f} s.")
    notes = {
        "updated": "updated",
        "archived": "archived, as their lines are gone",
        "known": "already there",
        "pending": "waiting for approval (`harkback pending`)",
    }
    for name, note in notes.items():
        if report[name]:
            click.echo(f"{report[name]:,} {note}.")
    for reason, count in report["skipped"].items():
        click.echo(f"{count:,} skipped: {reason}.")
    if report["run"]:
        click.echo(f"`harkback rollback {report['run']}` undoes it.")
    for example in report["examples"]:
        click.echo(f"  {render.one_line(example)}", err=True)


def yield_to_agents() -> None:
    """Let this process have only the CPU time that recall leaves, and spend little of it on the cycle collector."""
    # It would take a quarter of an import.
    gc.set_threshold(100_000)
    if sys.platform != "win32":
        os.nice(10)


def embed(context: Context) -> None:
    with render.progress_bar("Embedding (safe to interrupt)") as update:
        context.store.wait_indexed(update)


def _write(file: Any, line: str, path: str) -> None:
    """A failure here is the target's, and must not be reported as the store's."""
    try:
        file.write(line.encode())
    except BrokenPipeError:
        raise SystemExit(0) from None
    except OSError as error:
        raise _unwritable(path, error) from None


def _unwritable(path: str, error: OSError) -> click.ClickException:
    return click.ClickException(f"{'Standard output' if path == '-' else path} cannot be written: {error.strerror}.")
