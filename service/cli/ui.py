"""`harkback ui`."""

import json
import time
from contextlib import closing
from typing import Any
from urllib.parse import urlencode

import click

from harkback.core.errors import InputError, StoreError
from harkback.service import client
from harkback.service.cli.context import Context, pass_context, project_option

_PATIENCE_S = 60


@click.command()
@project_option
@click.option("--no-browser", is_flag=True, help="Print the link instead of opening it.")
@pass_context
def ui(context: Context, /, project: str | None, no_browser: bool) -> None:
    """Open the console in your browser, signed in."""
    invitation = invite(context.home, context.project(project))
    if not no_browser and _opened(invitation["link"]):
        click.echo("The console is open in your browser.")
        return
    click.echo(f"Open this link within {invitation['lasts_s'] // 60} minutes. It works once.", err=True)
    click.echo(invitation["link"])


def invite(home: str, project: str) -> dict[str, Any]:
    """A sign-in link from the store's service, which is started if need be."""
    deadline = time.time() + _PATIENCE_S
    path = f"/console-link?{urlencode({'project': project}, errors='replace')}"
    try:
        with closing(client.reach(home, deadline)) as link:
            status, body = link.post(path, b"", client.OWNER_TOKEN, deadline)
    except OSError as error:
        raise StoreError(f"The console cannot be opened. {error}") from None
    answer: dict[str, Any] = json.loads(body)
    if status != 200:
        raise InputError(answer["message"])
    return answer


def _opened(link: str) -> bool:
    import webbrowser

    try:
        browser = webbrowser.get()
    except webbrowser.Error:
        return False
    # A terminal's browser runs no scripts.
    return browser.name not in ("www-browser", "links", "elinks", "lynx", "w3m") and webbrowser.open(link)
