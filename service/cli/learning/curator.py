"""Commands for the curator of skills."""

from typing import Any

import click

from harkback.service.cli import render
from harkback.service.cli.consent import require_user, yes_option
from harkback.service.cli.context import Context, json_option, pass_context
from harkback.service.cli.default_group import Defaulting


@click.group(cls=Defaulting, default="status")
def curator() -> None:
    """Run or pause the curator, which retires the unused skills that Harkback wrote."""


@curator.command()
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
@json_option
@pass_context
def run(context: Context, /, dry_run: bool, as_json: bool) -> None:
    """Run it now, even if it is paused."""
    report = context.call("curate", dry_run=dry_run)
    if as_json:
        return render.as_json(report)
    moves = [(name, state) for state in ("active", "stale", "archived") for name in report[state]]
    for name, state in moves:
        click.echo(f"{name} {'would be' if dry_run else 'is now'} {state}.")
    if not moves:
        click.echo("No skill changes its state.")
    elif not dry_run:
        click.echo(f"`harkback curator rollback {report['snapshot']}` undoes this.")
    return _suggest(report["suggestions"])


@curator.command()
@json_option
@pass_context
def status(context: Context, /, as_json: bool) -> None:
    """Show its snapshots, and the merges and folds that it proposes."""
    state = context.call("curator_status")
    if as_json:
        return render.as_json(state)
    click.echo("The curator is paused." if state["paused"] else "The curator runs with each full `evolve`.")
    for snapshot in state["snapshots"][:10]:
        click.echo(
            f"Snapshot {snapshot['id']}  {render.day(snapshot['at'])}  {render.plural(snapshot['skills'], 'skill')}"
        )
    return _suggest(state["suggestions"])


@curator.command()
@yes_option
@pass_context
def pause(context: Context, /, yes: bool) -> None:
    """Stop its scheduled runs."""
    require_user(context, yes)
    context.call("pause_curator", paused=True)
    click.echo("The curator is paused.")


@curator.command()
@yes_option
@pass_context
def resume(context: Context, /, yes: bool) -> None:
    """Let its scheduled runs go on."""
    require_user(context, yes)
    context.call("pause_curator", paused=False)
    off = context.call("curator_status")["paused"]
    click.echo("The setting curator_enabled or enabled still keeps it off." if off else "The curator is resumed.")


@curator.command()
@click.argument("snapshot", type=int, required=False)
@yes_option
@pass_context
def rollback(context: Context, /, snapshot: int | None, yes: bool) -> None:
    """Put its skills back as they were in a snapshot. Default: the newest that differs."""
    require_user(context, yes)
    names = context.call("rollback_curator", snapshot=snapshot, source=context.source)
    click.echo(f"Put back {', '.join(names)}." if names else "Nothing differs.")


def _suggest(suggestions: list[dict[str, Any]]) -> None:
    for each in suggestions:
        command = f"harkback skills {each['action']} {' '.join(each['ids'])}"
        click.echo(f"Proposed: {each['action']} {' and '.join(each['names'])}, as {each['reason']}: `{command}`")
