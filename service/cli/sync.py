"""Commands that share memories. They run in this process, which has the shell's PGPASSWORD."""

from collections import Counter
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from harkback.service.cli import consent, render
from harkback.service.cli.context import Context, json_option, pass_context, project_option
from harkback.service.cli.default_group import Defaulting
from harkback.service.cli.import_export import embed

if TYPE_CHECKING:
    from harkback.memory.sync.sharing import Sharing
    from harkback.memory.sync.state import SyncReport

_SHOWN = 20
_USER_WIDE = "your user-wide memories"
_user_option = click.option("--user", "user_wide", is_flag=True, help="Your user-wide memories, between your machines.")
_wait_option = click.option("--no-wait", is_flag=True, help="Return once keywords are searchable.")


@click.group(cls=Defaulting, default="now")
def sync() -> None:
    """Share memories between machines and teammates, through PostgreSQL."""


@sync.command()
@_wait_option
@json_option
@pass_context
def now(context: Context, /, no_wait: bool, as_json: bool) -> None:
    """Exchange changes now. This is what `harkback sync` does."""
    report = context.store.sync()
    if as_json:
        render.as_json(_plain(report))
    else:
        _show(report)
    if report.received and not no_wait:
        embed(context)


@sync.command()
@click.argument("url")
@consent.yes_option
@pass_context
def join(context: Context, /, url: str, yes: bool) -> None:
    """Remember a server, such as postgresql://ROLE@HOST/DATABASE, and set it up if need be."""
    consent.require_user(context, yes)
    joined = context.store.sync_join(url)
    click.echo(f"Joined {render.one_line(str(joined.server))}. `harkback sync add` shares a project.")


@sync.command()
@project_option
@_user_option
@click.option("--dry-run", is_flag=True, help="List all that would leave, and change nothing.")
@_wait_option
@consent.yes_option
@pass_context
def add(context: Context, /, project: str | None, user_wide: bool, dry_run: bool, no_wait: bool, yes: bool) -> None:
    """Share a project, after showing what will leave."""
    store, place = context.store, _place(context, project, user_wide)
    _preview(store.sync_add(place, user_wide=user_wide, dry_run=True), whole=dry_run)
    if not dry_run:
        consent.confirm(context, yes, "Share these, and all later ones?")
        store.sync_add(place, user_wide=user_wide)
        _show(store.sync())
        if not no_wait:
            embed(context)


@sync.command()
@json_option
@pass_context
def status(context: Context, /, as_json: bool) -> None:
    """Show what is shared, and what waits to be sent."""
    found = context.call("sync_status")
    if as_json:
        return render.as_json(found)
    if not found["server"]:
        return click.echo(render.safe(found["trouble"] or "No server is joined. `harkback sync join URL` does that."))
    last = found["last"] and f"{datetime.fromisoformat(found['last']).astimezone():%Y-%m-%d %H:%M}"
    render.fields(
        {"server": found["server"], "last sync": last, "trouble": found["trouble"], "trusted": found["trusted"]}
    )
    for share in found["shares"]:
        unsent = render.plural(share["unsent"], "change")
        click.echo(f"Shares {render.one_line(share['remote'] or _USER_WIDE)}, with {unsent} to send.")
    return None


@sync.command()
@project_option
@_user_option
@consent.yes_option
@pass_context
def remove(context: Context, /, project: str | None, user_wide: bool, yes: bool) -> None:
    """Stop sharing a project. This store and the server keep what they have."""
    _confirm_stop(context, yes)
    context.store.sync_remove(_place(context, project, user_wide), user_wide=user_wide)
    click.echo("It is no longer shared. This store and the server keep what they have.")


@sync.command()
@consent.yes_option
@pass_context
def leave(context: Context, /, yes: bool) -> None:
    """Stop sharing anything, and forget the server."""
    _confirm_stop(context, yes)
    context.store.sync_leave()
    click.echo("Left the server. This store and the server keep what they have.")


def _granting(name: str, summary: str) -> None:
    @sync.command(name, help=summary)
    @click.argument("role")
    @project_option
    @consent.yes_option
    @pass_context
    def command(context: Context, /, role: str, project: str | None, yes: bool) -> None:
        consent.require_user(context, yes)
        shared = getattr(context.store, f"sync_{name}")(role, project=context.project(project))
        click.echo(render.one_line(f"{shared.remote} is seen by {', '.join(shared.readers)}.", 2000))


def _trusting(name: str, summary: str, done: str) -> None:
    @sync.command(name, help=summary)
    @click.argument("role")
    @consent.yes_option
    @pass_context
    def command(context: Context, /, role: str, yes: bool) -> None:
        consent.require_user(context, yes)
        getattr(context.store, f"sync_{name}")(role)
        click.echo(render.one_line(f"From now on, instructions and skills from {role} {done}."))


_granting("grant", "Let a role read and change the project.")
_granting("revoke", "Take a role's grant back.")
_trusting("trust", "Let a person's instructions and skills in without approval.", "need no approval")
_trusting("untrust", "Make a person's instructions and skills wait again.", "wait for approval")


def _place(context: Context, project: str | None, user_wide: bool) -> str | None:
    return None if user_wide and not project else context.project(project)


def _plain(value: object) -> Any:
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value)


def _preview(shared: "Sharing", *, whole: bool) -> None:
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in Counter(each.kind for each in shared.leaving).items())
    count = render.plural(len(shared.leaving), "memory", "memories") + f" ({kinds})" * bool(kinds)
    click.echo(render.safe(f"From {shared.remote or _USER_WIDE}, {count} will leave this machine."))
    for record in shared.leaving if whole else shared.leaving[:_SHOWN]:
        click.echo(f"  {render.record_line(_plain(record))}")
    if not whole and (rest := shared.leaving[_SHOWN:]):
        click.echo(f"  and {len(rest):,} more, which --dry-run lists")
    click.echo(render.safe(f"They are seen by {', '.join(shared.readers)}, and by the server's administrators."))


def _show(report: "SyncReport") -> None:
    click.echo(f"Sent {render.plural(report.sent, 'change')} and received {report.received:,}.")
    notes = {
        "waiting for approval (`harkback pending`)": report.pending,
        "refused by the guard, or not valid": report.refused,
        "purged": report.purged,
    }
    for note, count in notes.items():
        if count:
            click.echo(f"{count:,} {note}.")
    if report.run:
        click.echo(f"`harkback rollback {report.run}` undoes it in this store.")


def _confirm_stop(context: Context, yes: bool) -> None:
    consent.require_user(context, yes)
    if unsent := sum(share.unsent for share in context.store.sync_status().shares):
        click.echo(f"{render.plural(unsent, 'change')}, with any purges among them, did not reach the server yet.")
        consent.confirm(context, yes, "Stop sharing all the same?")
