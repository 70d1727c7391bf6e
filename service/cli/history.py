"""Commands that look back, go back, and destroy."""

import os
from dataclasses import asdict
from datetime import datetime
from typing import Any

import click

from harkback.core.errors import StoreDamagedError
from harkback.service.cli import consent, render
from harkback.service.cli.consent import yes_option
from harkback.service.cli.context import Context, json_option, pass_context
from harkback.service.cli.review import deciding, listing, page_options


@click.command()
@click.argument("uid", metavar="[ID]", required=False)
@click.option("--run", type=int, help="Only this run's changes.")
@click.option("--author", type=click.Choice(["user", "agent"]), help="Only these changes.")
@page_options
@json_option
@pass_context
def history(context: Context, /, uid: str | None, as_json: bool, **options: Any) -> None:
    """List changes, newest first, of one record or of all."""
    for change in listing(context.call("history", id=uid, **options), as_json, "Nothing has been changed."):
        before, after = change["before"], change["after"]
        head = f"run {change['run']}, change {change['id']}  {_minute(change['at'])}"
        by = "from another store" if change["action"] == "sync" else f"by the {change['author']}"
        who = render.one_line(f"{change['action']} {by} through {change['source']}")
        click.echo(f"{render.dim(head)}  {who}\n  {render.record_line(after or before)}")
        for name in before if before and after else ():
            if name not in ("updated", "ended") and before[name] != after[name]:
                click.echo(f"  {name}: {_brief(before[name])} → {_brief(after[name])}")
        if not before and after["cites"]:
            click.echo(f"  from: {_brief(', '.join(after['cites']))}")
        if change["reason"]:
            click.echo(f"  reason: {render.one_line(change['reason'])}")


@click.command()
@click.option("--captures", is_flag=True, help="Also those that only captured turns.")
@page_options
@json_option
@pass_context
def runs(context: Context, /, as_json: bool, **options: Any) -> None:
    """List what was done, a line for each write, import or upkeep."""
    for run in listing(context.call("runs", **options), as_json, "Nothing has been changed."):
        what = f"{run['action']} through {run['source']}: {render.plural(run['changes'], 'change')}"
        click.echo(f"run {run['id']}  {render.dim(_minute(run['at']))}  {render.one_line(what)}")


@click.command()
@click.argument("run", type=int, required=False)
@click.option("--change", type=int, help="Undo this one change, and not a whole run.")
@click.option("--force", is_flag=True, help="Even if later changes are lost with it.")
@deciding
def rollback(context: Context, /, yes: bool, as_json: bool, **options: Any) -> None:
    """Undo a run or one change. `history` gives their numbers."""
    consent.require_user(context, yes)
    done = context.call("rollback", source=context.source, **options)
    if as_json:
        render.as_json(done)
    elif done["run"] is None:
        click.echo("That was undone already.")
    else:
        count = render.plural(len(done["records"]), "record")
        click.echo(f"Rolled back {count}. `harkback rollback {done['run']}` undoes this in turn.")


@click.command()
@click.argument("path", required=False)
@json_option
@pass_context
def backup(context: Context, /, path: str | None, as_json: bool) -> None:
    """Copy the database to PATH, or into the store's folder."""
    made = context.call("backup", path=path and _absolute(context, path))
    if as_json:
        return render.as_json(made)
    return click.echo(f"Backed up to {made['path']} ({made['bytes'] / 1e6:,.1f} MB).")


@click.command()
@page_options
@json_option
@pass_context
def backups(context: Context, /, as_json: bool, **page: Any) -> None:
    """List the backups, newest first."""
    try:
        found = context.call("backups", **page)
    except StoreDamagedError:
        from pathlib import Path

        from harkback.memory.admin.backup import listed

        found = [asdict(copy) | {"at": copy.at.isoformat()} for copy in listed(Path(context.home))]
    for copy in listing(found, as_json, "There are no backups. `harkback backup` makes one."):
        click.echo(f"{render.dim(_minute(copy['at']))}  {copy['bytes'] / 1e6:8,.1f} MB  {copy['path']}")


@click.command()
@click.argument("path")
@yes_option
@json_option
@pass_context
def restore(context: Context, /, path: str, yes: bool, as_json: bool) -> None:
    """Go back to a backup. The present database is kept beside it."""
    consent.confirm(context, yes, f"Replace what the store holds with {path}?")
    try:
        report = context.call("restore", path=_absolute(context, path))
    except StoreDamagedError:
        from harkback.admin import restore as restore_unopened

        report = asdict(restore_unopened(_absolute(context, path), context.home))
    if as_json:
        return render.as_json(report)
    click.echo(f"Restored {render.plural(report['records'], 'record')}.")
    if report["purged"]:
        click.echo(f"{report['purged']:,} that had been purged stayed out.")
    if report["previous"]:
        click.echo(f"The {'damaged' if report['damaged'] else 'previous'} database is kept as {report['previous']}.")
    return None


@click.command()
@click.argument("uid", metavar="[ID]", required=False)
@click.option("--session", help="A whole session, with those of its subagents.")
@click.option("--project", metavar="PATH|NAME", help="A whole project, or the one that has the session.")
@click.option("--dry-run", is_flag=True, help="Say what would go, and change nothing.")
@yes_option
@json_option
@pass_context
def purge(
    context: Context,
    /,
    uid: str | None,
    session: str | None,
    project: str | None,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Destroy a record, session or project in every file, for good."""
    target = {"id": uid, "session": session, "project": project and context.project(project)}
    if dry_run or not yes:
        report = context.call("purge", dry_run=True, **target)
        if not as_json:
            _preview(report)
    if not dry_run:
        consent.confirm(context, yes, "This cannot be undone. Purge?")
        report = context.call("purge", **target)
    if as_json:
        return render.as_json(report)
    if not dry_run:
        click.echo(f"Purged {_counted(report)}.")
    notes = {
        "quoted_in": "These stay, and hold the same words",
        "backups": "These backups still hold it. Delete them to be rid of it",
        "elsewhere": "These copies of skills were left as they are",
    }
    for name, note in notes.items():
        if report[name]:
            click.echo(render.safe("\n  ".join([f"{note}:", *report[name]])))
    return None


def _preview(report: dict[str, Any]) -> None:
    click.echo(f"Would purge {_counted(report)}:")
    for loss in report["preview"]:
        label = "  ".join(filter(None, (loss["id"], loss["kind"], loss["project"])))
        click.echo(f"  {render.dim(render.one_line(label))}  {render.one_line(loss['text'])}")
    if rest := len(set(report["ids"]) - {loss["id"] for loss in report["preview"]}):
        click.echo(f"  all {render.plural(rest, 'turn')} of what you named")
    for name in report["cases"]:
        click.echo(f"  the case {render.one_line(name)}")
    if report["shared"]:
        click.echo(f"Shared, and so also purged from the server and from every teammate's store: {report['shared']:,}.")


def _counted(report: dict[str, Any]) -> str:
    return f"{render.plural(report['memories'], 'memory', 'memories')} and {render.plural(report['turns'], 'turn')}"


def _absolute(context: Context, path: str) -> str:
    return os.path.join(context.project(None), os.path.expanduser(path))  # noqa: PTH111, PTH118


def _minute(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"


def _brief(value: object) -> str:
    return render.one_line(str(value), 120) if value not in (None, [], {}) else "none"
