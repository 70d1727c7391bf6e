"""What every command shares: how it reaches the store, and its common options."""

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from harkback.core.home import default_home

if TYPE_CHECKING:
    from harkback.store import Store

Command = TypeVar("Command", bound=Callable[..., Any])


class Context:
    def __init__(self, home: str | None) -> None:
        self.home = os.path.abspath(os.path.expanduser(home)) if home else default_home()
        self.source = "cli"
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
        """Is there a person at a terminal?"""
        return sys.stdin is not None and sys.stdin.isatty()

    def project(self, given: str | None) -> str:
        """A --project value, or the working directory, in a form that means the same to another process."""
        if given is None:
            return os.getcwd()
        is_path = given in (".", "..", "~") or "/" in given or os.sep in given or os.path.isdir(given)
        return os.path.abspath(os.path.expanduser(given)) if is_path else given

    def call(self, operation: str, **arguments: Any) -> Any:
        """Run an operation, and return its result as JSON. An argument that is None or empty has its default."""
        from harkback.service.operations import OPERATIONS

        given = {name: value for name, value in arguments.items() if value is not None and value != ()}
        return OPERATIONS[operation](self.store, given)

    def close(self) -> None:
        if self._store is not None:
            self._store.close()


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
