"""Commands that plug Harkback into agents."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from harkback.core import clock
from harkback.core.errors import InputError, ModelError
from harkback.core.hosts import HOOKED, HOSTS
from harkback.service import client
from harkback.service.cli import render
from harkback.service.cli.context import Context, json_option, pass_context, project_option
from harkback.service.cli.import_export import show_import
from harkback.service.cli.learning.history import learn_from_history

if TYPE_CHECKING:
    from harkback.service.connecting.hosts import Installation

host_argument = click.argument("name", metavar="HOST", type=click.Choice(list(HOSTS)))
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")


@click.command(
    help=f"Give an agent memory. HOST is one of {', '.join(HOSTS)}. Without it, all that are installed are offered."
)
@click.argument("name", metavar="[HOST]", type=click.Choice(list(HOSTS)), required=False)
@dry_run_option
@click.option("--yes", is_flag=True, help="Without HOST, connect all that are installed instead of asking.")
@click.option("--import-history/--no-import-history", default=None, help="Import the host's logs. Default: ask.")
@pass_context
def connect(context: Context, /, name: str | None, dry_run: bool, yes: bool, import_history: bool | None) -> None:
    connected, failed = [], False
    for each in [name] if name else _offer_hosts(context, take_all=yes or dry_run):
        try:
            connected.append(_change(context, each, dry_run=dry_run, connect=True))
        except InputError as error:
            if name:
                raise
            click.echo(f"{HOSTS[each].title} is not connected: {error}", err=True)
            failed = True
    if any(connected):
        _fetch_models(context)
        began, imported = clock.now(), False
        for found in filter(None, connected):
            imported |= _offer_history(context, found, import_history)
            _offer_model(context, found)
            click.echo(f"{found.host.title} is connected. {found.host.next_step}")
        click.echo(render.dim("What is recalled goes to the host's model provider with your prompt."))
        if imported:
            try:
                learn_from_history(context, began)
            finally:
                # It makes the vectors, and finishes learning that was interrupted.
                client.ensure(context.home)
    if failed:
        raise SystemExit(1)


@click.command()
@host_argument
@dry_run_option
@pass_context
def disconnect(context: Context, /, name: str, dry_run: bool) -> None:
    """Take Harkback out of a host's settings. The memories stay. With the last host, the service stops."""
    from harkback.service import daemon
    from harkback.service.connecting import hosts

    if found := _change(context, name, dry_run=dry_run, connect=False):
        click.echo(f"{found.host.title} is disconnected.")
        if not hosts.connected(context.store):
            stopped = ", so the service has stopped" if daemon.stop(Path(context.home)) else ""
            click.echo(f"No host is left{stopped}. The memories stay in {context.home}.")


@click.command()
@project_option
@click.option("--session", help="A session gets it only once.")
@json_option
@pass_context
def profile(context: Context, /, project: str | None, session: str | None, as_json: bool) -> None:
    """Print what each session is told at its start."""
    block = context.call("profile", project=context.project(project), session=session)
    if as_json:
        render.as_json(block)
    elif block["text"]:
        click.echo(render.safe(block["text"]))


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="Default: the setting service_port.")
@pass_context
def serve(context: Context, /, port: int | None) -> None:
    """Run the service in the foreground. Adapters start it themselves."""
    from harkback.service import daemon

    daemon.serve(Path(context.home), port, click.echo)


@click.command()
@pass_context
def stop(context: Context, /) -> None:
    """Stop the service. The next event from a host starts it again."""
    from harkback.service import daemon

    click.echo("The service has stopped." if daemon.stop(Path(context.home)) else "The service is not running.")


@click.command()
@project_option
@click.option("--handshake", is_flag=True, help="Speak only the versions of MCP that start with `initialize`.")
@pass_context
def mcp(context: Context, /, project: str | None, handshake: bool) -> None:
    """Serve the model's tools over MCP, on standard input and output."""
    from harkback.service.mcp import serve_stdio

    serve_stdio(context.home, project and context.project(project), handshake=handshake)


@click.command(help=f"Answer a hook event on standard input. HOST is one of {', '.join(HOOKED)}.")
@click.argument("host")
@pass_context
def hook(context: Context, /, host: str) -> None:
    from harkback.service.hook import run_hook

    run_hook(context.home, host)


@click.command("dsh-manifest", hidden=True)
@pass_context
def dsh_manifest(context: Context, /) -> None:
    """Print what the DeepSeek Harness plugin needs when it is installed as a bundle."""
    from harkback.service.connecting import dsh

    click.echo(dsh.manifest(context.home))


def _offer_hosts(context: Context, *, take_all: bool) -> list[str]:
    from harkback.service.connecting import hosts

    if not (found := [each.host for each in hosts.installed()]):
        raise click.ClickException(f"No host was found on this machine. Name one of {', '.join(HOSTS)}.")
    click.echo(f"Found {', '.join(host.title for host in found)}.")
    if not (take_all or context.interactive):
        names = ", ".join(host.name for host in found)
        raise click.ClickException(f"Nothing was changed. Add --yes to connect them all, or name one of {names}.")
    return [host.name for host in found if take_all or click.confirm(f"Connect {host.title}?", default=True)]


def _change(context: Context, name: str, *, dry_run: bool, connect: bool) -> "Installation | None":
    from harkback.service.connecting import hosts

    found = hosts.Installation(HOSTS[name]) if connect else hosts.located(name, context.store)
    planned = hosts.plan(found, context.home, connect=connect)
    if dry_run:
        click.echo(render.safe("".join(edit.diff() for edit in planned).rstrip() or "Nothing would change."))
        return None
    hosts.carry_out(context.store, found, planned, connect=connect)
    if not (connect or planned):
        click.echo(f"{found.host.title} was not connected: its settings in {found.folder} do not mention Harkback.")
        return None
    for edit in planned:
        backup = f" (backup: {edit.file.backup.name})" if edit.keep_backup else ""
        click.echo(f"{'Removed' if edit.new is None else 'Wrote'} {edit.file.path}{backup}")
    return found


def _fetch_models(context: Context) -> None:
    """So that no prompt waits for a download."""
    from harkback.models.reranker import load_reranker

    if context.store.serving.load_encoder():
        context.store.serving.load_reader()
        try:
            load_reranker(context.store.settings.model_folder)
        except ModelError as error:
            click.echo(f"Search works without the reranker, which could not be had: {error}", err=True)


def _offer_history(context: Context, found: "Installation", wanted: bool | None) -> bool:
    """Return whether it was imported."""
    if wanted is False or not (history := found.history()):
        return False
    logs = f"{found.host.title} has {render.plural(sum(history.values()), 'session log')} on this machine."
    if wanted is None and not context.interactive:
        click.echo(f"{logs} `harkback connect {found.host.name} --import-history` imports them.")
    elif wanted or click.confirm(f"{logs} Import them?", default=True):
        for folder in history:
            started = time.monotonic()
            with render.progress_bar("Reading") as update:
                report = context.store.import_path(folder, progress=update)
            show_import(asdict(report), time.monotonic() - started, dry_run=False)
        click.echo("They are found by keyword now, and by meaning as the service works through them.")
        return True
    return False


def _offer_model(context: Context, found: "Installation") -> None:
    from harkback.learning.llm.host_programs import LENDERS

    settings = context.store.settings
    if settings.llm_provider != "none" or found.host.name not in ("dsh", *LENDERS):
        return
    click.echo(
        f"{found.host.title}'s own model can help to find what is worth remembering, with no further key. It is sent "
        f"your prompts again, redacted, in up to {settings.llm_max_calls} calls of a few thousand tokens each time "
        "that Harkback learns. They count against your plan or your bill."
    )
    if context.typed_in_chat or not context.interactive:
        click.echo("That is off. `harkback config set llm_provider host` turns it on.")
    elif click.confirm("Turn that on?", default=False):
        context.call("config_set", name="llm_provider", value="host")
