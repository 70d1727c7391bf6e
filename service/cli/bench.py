"""Commands that measure Harkback."""

import click


@click.group()
def bench() -> None:
    """Measure speed and quality."""
