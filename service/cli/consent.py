"""Without a terminal a command may well be an agent's, so it acts as the user only with --yes.

- `remember`, `correct`, `forget`, `feedback`, `promote`, `skills add` and `skills edit` act as the agent without it.
- `purge`, `redact` and `restore` are refused without it. At a terminal they ask first.
- Other commands that decide for you, such as `approve`, `edit`, `pin`, `rollback`, `config set`, `sync add` and
  `upkeep --mode tidy`, are refused without it.
"""

import sys

import click

from harkback.service.cli.context import Context

yes_option = click.option("--yes", is_flag=True, help="Act as the user without a terminal, and ask nothing.")
reason_option = click.option("--reason", help="Kept in the history.")


def author(context: Context, yes: bool) -> str:
    return "user" if yes or context.interactive else "agent"


def require_user(context: Context, yes: bool) -> None:
    if author(context, yes) != "user":
        raise click.ClickException(
            "This is for the user to decide, and there is no terminal. If you are the user, add --yes."
        )


def confirm(context: Context, yes: bool, question: str) -> None:
    """For what is hard to undo: ask, or where nobody can be asked, insist on --yes."""
    if yes:
        return
    require_user(context, yes)
    if context.source != "cli" or not sys.stdin.isatty():
        raise click.ClickException("Nothing was changed. Add --yes to go ahead.")
    click.confirm(question, abort=True)
