"""The command that removes the secrets that an earlier version stored."""

from typing import Any

import click

from harkback.service.cli import consent, render
from harkback.service.cli.context import Context, json_option, pass_context


@click.command()
@click.option("--dry-run", is_flag=True, help="Say what holds a secret, and change nothing.")
@consent.yes_option
@json_option
@pass_context
def redact(context: Context, /, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Remove stored secrets from every file, for good."""
    report = context.call("redact", dry_run=dry_run or not yes)
    if not (dry_run or yes) and _holds_any(report):
        if not as_json:
            _show(report, "Would redact")
        consent.confirm(context, yes, "This cannot be undone. Redact?")
        report = context.call("redact")
    if as_json:
        render.as_json(report)
    else:
        _show(report, "Would redact" if dry_run else "Redacted")


def _holds_any(report: dict[str, Any]) -> bool:
    return bool(report["ids"] or report["others"] or report["backups"])


def _show(report: dict[str, Any], verb: str) -> None:
    counts = {
        render.plural(len(report["ids"]), "record"): report["ids"],
        render.plural(report["others"], "entry of history or activity", "entries of history or activity"): report[
            "others"
        ],
        render.plural(len(report["backups"]), "backup"): report["backups"],
    }
    found = ", ".join(count for count, held in counts.items() if held)
    click.echo(f"{verb} {found}." if found else "No secrets were found in the store.")
    for uid, excerpt in report["excerpts"].items():
        click.echo(f"  {render.dim(uid)}  {render.one_line(excerpt)}")
    if more := len(report["ids"]) - len(report["excerpts"]):
        click.echo(f"  and {more:,} more, which --json lists")
    if report["elsewhere"]:
        click.echo(
            render.safe("\n  ".join(["These are left as they are, and may hold secrets:", *report["elsewhere"]]))
        )
