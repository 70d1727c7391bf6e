"""What every command shares: how it reaches the store, and its common options."""

import io
import json
import os
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from harkback.core import errors
from harkback.core.home import default_home
from harkback.service import client

if TYPE_CHECKING:
    from harkback.store import Store

Command = TypeVar("Command", bound=Callable[..., Any])

NOT_IN_A_CHAT = ("serve", "mcp", "hook", "ui", "bench", "demo", "slash", "dsh-manifest")
"""These run until they are stopped, or speak to a program."""

_HELLO_S = 1.5


class Context:
    def __init__(self, home: str | None) -> None:
        self.home = os.path.abspath(os.path.expanduser(home)) if home else default_home()
        self.source = "cli"
        self.typed_in_chat = False
        self._store: Store | None = None

    @property
    def store(self) -> "Store":
        """The store, opened in this process."""
        if self._store is None:
            from harkback.store import open as open_store

            self._store = open_store(self.home, background=False)
        return self._store

    @property
    def interactive(self) -> bool:
        """Is a person giving the command?"""
        return self.typed_in_chat or (sys.stdin is not None and sys.stdin.isatty())

    def edit(self, text: str) -> str | None:
        """What the user saves in their editor."""
        if self.typed_in_chat:
            raise click.UsageError("No editor can be opened from a chat. Give the new text, or use a terminal.")
        return click.edit(text, extension=".md")

    def project(self, given: str | None) -> str:
        """A --project value, or the working directory, in a form that means the same to another process."""
        if given is None:
            return os.getcwd()
        is_path = given in (".", "..", "~") or "/" in given or os.sep in given or os.path.isdir(given)
        return os.path.abspath(os.path.expanduser(given)) if is_path else given

    def call(self, operation: str, **arguments: Any) -> Any:
        """Run an operation, and return its result as JSON. An argument that is None or empty has its default."""
        given = {name: value for name, value in arguments.items() if value is not None and value != ()}
        if self._store is None and (link := self.service()):
            try:
                # Variables such as HARKBACK_ENCODER are this command's settings, which the service may not share.
                if link.environment == client.environment():
                    return _ask(link, operation, given)
            finally:
                link.close()
        from harkback.service.operations import OPERATIONS

        return OPERATIONS[operation](self.store, given)

    def service(self) -> client.Link | None:
        """A connection to the store's service, if it is up."""
        return client.find(self.home, time.time() + _HELLO_S)

    def close(self) -> None:
        if self._store is not None:
            self._store.close()


def _ask(link: client.Link, operation: str, arguments: dict[str, Any]) -> Any:
    try:
        status, body = link.post(f"/v1/{operation}", json.dumps(arguments, default=str).encode(), client.OWNER_TOKEN)
    except OSError as error:
        raise errors.StoreError(
            f"The service did not finish `{operation}`, which may or may not be done: {error}"
        ) from None
    answer = json.loads(body)
    if status != 200:
        raise getattr(errors, answer["error"], errors.HarkbackError)(answer["message"])
    return answer


pass_context = click.make_pass_decorator(Context)
project_option = click.option("--project", metavar="PATH|NAME", help="Default: the working directory's.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def filter_options(command: Command) -> Command:
    options = [
        project_option,
        click.option("--all-projects", is_flag=True, help="Look in every project."),
        click.option("--kind", "kinds", multiple=True, help="Only this kind, such as fact or turn. Repeatable."),
        click.option("--tag", "tags", multiple=True, help="Only with this tag. Repeatable."),
        click.option("--since", metavar="DATE", help="From this date or time on."),
        click.option("--until", metavar="DATE", help="Up to this time, or through this date."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def read_input() -> str:
    from harkback.core.requests.types import MAX_RECORD_CHARS

    reader = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", newline="")
    try:
        text = reader.read(MAX_RECORD_CHARS + 1)
    except UnicodeDecodeError:
        raise click.UsageError("Standard input is not UTF-8.") from None
    finally:
        reader.detach()
    if len(text) > MAX_RECORD_CHARS:
        raise click.UsageError(f"Standard input is too long: the limit is {MAX_RECORD_CHARS:,} characters.")
    return text.strip()
