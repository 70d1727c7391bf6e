"""Commands for what was learned from tool calls."""

from pathlib import Path
from typing import Any

import click

from harkback.service.cli import render
from harkback.service.cli.consent import require_user, yes_option
from harkback.service.cli.context import Context, json_option, pass_context, project_option
from harkback.service.cli.default_group import Defaulting

_all_projects = click.option("--all-projects", is_flag=True, help="Look in every project.")
_limit = click.option("--limit", type=int, help="Most to show. Default 50.")


@click.group(cls=Defaulting, default="list")
def experiences() -> None:
    """List, show and edit what was learned from tool calls."""


@experiences.command("list")
@click.option("--type", help="fix, correction, procedure, failure or fact.")
@click.option("--status", help="Default: active.")
@project_option
@_all_projects
@_limit
@json_option
@pass_context
def list_(context: Context, /, project: str | None, as_json: bool, **options: Any) -> None:
    """List experiences, the best supported first."""
    records = context.call("experiences", project=context.project(project), **options)
    if as_json:
        render.as_json(records)
        return
    for record in records:
        details = record["details"]
        where = f"  {record['project']}" if options["all_projects"] and record["project"] else ""
        label = f"{record['id']}  {details.get('type', 'experience')}  {record['confidence']:.2f}  {_seen(details)}"
        click.echo(f"{render.dim(render.one_line(label + where))}\n  {render.one_line(record['text'], 600)}")
    if not records:
        click.echo("No experiences. --all-projects looks beyond this project.", err=True)


@experiences.command()
@click.argument("id")
@json_option
@pass_context
def show(context: Context, id: str, as_json: bool) -> None:
    """Show an experience with its evidence."""
    record = context.call("experience", id=id)
    if as_json:
        render.as_json(record)
        return
    details = record["details"]
    click.echo(f"{render.safe(record['text'])}\n")
    shown = {name: record[name] for name in ("id", "status", "author", "project", "confidence", "compatibility")}
    evidence = {"evidence": _seen(details), "last seen": render.day(record["at"]), "sessions": details.get("sessions")}
    expires = record["expires"] and render.day(record["expires"])
    render.fields({"type": details.get("type")} | shown | evidence | {"turns": record["cites"], "expires": expires})


@experiences.command()
@click.argument("id")
@click.argument("text")
@yes_option
@json_option
@pass_context
def edit(context: Context, id: str, text: str, yes: bool, as_json: bool) -> None:
    """Put an experience in your own words, which learning then leaves alone."""
    require_user(context, yes)
    record = context.call("edit_experience", id=id, text=text, source=context.source)
    if as_json:
        render.as_json(record)
        return
    click.echo(f"Saved as {record['id']}.")


@experiences.command()
@click.option("--full", is_flag=True, help="Read every session again, not only those with new calls.")
@json_option
@pass_context
def mine(context: Context, full: bool, as_json: bool) -> None:
    """Learn from the captured tool calls now."""
    report = context.call("mine_experiences", full=full)
    if as_json:
        render.as_json(report)
        return
    counts = ", ".join(f"{report[name]:,} {name}" for name in ("added", "updated", "refused"))
    click.echo(f"Read {render.plural(report['sessions'], 'session')}: {counts}.")


@click.command()
@project_option
@_all_projects
@click.option("--since", metavar="DATE", help="From this date or time on.")
@click.option("--min-count", type=int, help="Leave out errors that were seen less often. Default 2.")
@_limit
@json_option
@pass_context
def failures(context: Context, /, project: str | None, as_json: bool, **options: Any) -> None:
    """Sum up the errors that keep coming back."""
    found = context.call("failures", project=context.project(project), **options)
    if as_json:
        render.as_json(found)
        return
    for failure in found:
        facts = [
            f"in {render.plural(failure['sessions'], 'session')}, last on {render.day(failure['last'])}",
            f"fix {failure['fix']}" if failure["fix"] else "no fix known",
            *([failure["project"]] if options["all_projects"] else []),
            f"from {render.one_line(failure['command'], 80)}",
        ]
        click.echo(f"{failure['count']:>4}×  {render.one_line(failure['error'])}")
        click.echo(render.dim(f"       {render.one_line('; '.join(facts))}"))
    if not found:
        click.echo("No recurring failures. --all-projects looks beyond this project.", err=True)


@click.command()
@click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder with labelled.jsonl and openhands.jsonl.",
)
@json_option
def stuck(data: Path, as_json: bool) -> None:
    """Replay recorded runs, and count those that get a reset."""
    from dataclasses import asdict

    from harkback.benchmarks.stuck import measure

    with render.progress_bar("Replaying") as update:
        report = measure(data, update)
    if as_json:
        render.as_json(asdict(report))
        return
    table = [("Fires in", "runs", "loops", "loops, in time", "resolved", "unresolved")] + [
        (row.system, row.runs, *map(_share, (row.loops, row.in_time, row.resolved, row.unresolved)))
        for row in report.rows
    ]
    for line in table:
        click.echo("".join(cell.ljust(10 if place < 2 else 18) for place, cell in enumerate(line)).rstrip())
    click.echo(f"\nobserve, {report.steps:,} steps: p50 {report.p50_ms:.2f} ms, p95 {report.p95_ms:.2f} ms")
    if report.failed_p50_ms is not None:
        click.echo(f"Steps that failed, and so are looked up: p50 {report.failed_p50_ms:.2f} ms")


def _seen(details: dict[str, Any]) -> str:
    times, sessions = details.get("occurrences"), details.get("sessions")
    if not (isinstance(times, int) and isinstance(sessions, list)):
        return ""
    return f"{render.plural(times, 'time')} in {render.plural(len(sessions), 'session')}"


def _share(counts: tuple[int, int]) -> str:
    return f"{counts[0]}/{counts[1]} ({counts[0] / counts[1]:.1%})" if counts[1] else "-"
