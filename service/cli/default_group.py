"""A group of commands that runs one of them when none is named."""

from typing import Any

import click


class Defaulting(click.Group):
    """So that `harkback scenes --json` is `harkback scenes list --json`."""

    def __init__(self, name: str | None = None, *, default: str, **options: Any) -> None:
        super().__init__(name, invoke_without_command=True, **options)
        self._default = default

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names):
            args = [self._default, *args]
        return super().parse_args(ctx, args)
