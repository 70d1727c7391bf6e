"""Commands that keep the store small and true."""

from typing import Any

import click

from harkback.service.cli import consent, render
from harkback.service.cli.consent import yes_option
from harkback.service.cli.context import Context, json_option, pass_context
from harkback.service.cli.review import listing, page_options, show

_COUNTS = {
    "expired": "expired and archived",
    "decayed": "changed in confidence, following their use",
    "over_budget": "archived, as they were over the budget",
    "old_turns": "old turns archived",
    "stale": "marked as naming a removed file",
    "conflicts": "conflicts flagged (`harkback conflicts`)",
    "muted": "retired memories whose turns are no longer injected",
    "suggestions": "suggestions (`harkback suggestions`)",
}


@click.command()
@click.option("--mode", type=click.Choice(["manual", "suggest", "tidy"]), help="Default: the setting upkeep_mode.")
@click.option("--dry-run", is_flag=True, help="Say what would be done, and change nothing.")
@yes_option
@json_option
@pass_context
def upkeep(context: Context, /, mode: str | None, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Let memories decay and expire, and find duplicates and conflicts."""
    if mode == "tidy" and not dry_run:
        consent.require_user(context, yes)
    report = context.call("upkeep", mode=mode, dry_run=dry_run, source=context.source)
    if as_json:
        return render.as_json(report)
    if not report["enabled"]:
        return click.echo("Upkeep is switched off. See the settings enabled and upkeep_enabled.")
    lines = [f"{note}: {report[name]:,}" for name, note in _COUNTS.items() if report[name]]
    lines += [f"tidied ({action}): {count:,}" for action, count in report["tidied"].items()]
    if lines and dry_run:
        lines.append("This was a dry run, and changed nothing.")
    if report["run"]:
        lines.append(f"`harkback history --run {report['run']}` lists the changes, and `rollback` undoes them.")
    return click.echo("\n".join(lines) or "There is nothing to do.")


@click.command()
@page_options
@json_option
@pass_context
def suggestions(context: Context, /, as_json: bool, **page: Any) -> None:
    """List what the last upkeep would do if you agreed."""
    for found in listing(
        context.call("suggestions", **page), as_json, "There are none. `harkback upkeep` looks again."
    ):
        click.echo(f"{found['id']}  {found['action']}, as {found['reason']}\n  {render.record_line(found['record'])}")
        if found["other"]:
            click.echo(f"  other: {render.record_line(found['other'])}")


@click.command()
@click.argument("ids", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every suggestion.")
@yes_option
@json_option
@pass_context
def accept(context: Context, /, ids: tuple[str, ...], every: bool, yes: bool, as_json: bool) -> None:
    """Carry out suggestions."""
    consent.require_user(context, yes)
    records = context.call("accept", ids=_chosen(context, ids, every), source=context.source)
    show(records, as_json, "Done:")


@click.command()
@click.argument("ids", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every suggestion.")
@yes_option
@pass_context
def dismiss(context: Context, /, ids: tuple[str, ...], every: bool, yes: bool) -> None:
    """Keep suggestions from being made again."""
    consent.require_user(context, yes)
    context.call("dismiss", ids=(chosen := _chosen(context, ids, every)))
    click.echo(f"Dismissed {render.plural(len(chosen), 'suggestion')}.")


def _chosen(context: Context, ids: tuple[str, ...], every: bool) -> list[str]:
    if bool(ids) == every:
        raise click.UsageError("Give ids or --all. `harkback suggestions` lists them.")
    return list(ids) or [found["id"] for found in context.call("suggestions", limit=10_000)]
