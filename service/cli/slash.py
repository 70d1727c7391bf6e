"""`/memory ...` in DeepSeek Harness. The user types it, so it runs the real commands, as the user."""

import contextlib
import io
import re
import sys
from itertools import takewhile

import click

from harkback.service.cli.context import NOT_IN_A_CHAT, Context, pass_context
from harkback.service.client import MOST_BODY_BYTES

# An apostrophe within a word and a backslash are plain text, as this is no shell.
_WORD = re.compile(r""""([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S+)""")
_FREE_TEXT_FROM = {"remember": 1, "correct": 2}
_MOST_CHARS = 20_000


@click.command(hidden=True)
@pass_context
def slash(context: Context, /) -> None:
    """Run the words on standard input as a command that the user typed in a chat."""
    if len(typed := sys.stdin.buffer.read(MOST_BODY_BYTES + 1)) > MOST_BODY_BYTES:
        raise click.ClickException("The command is too long.")
    words = split(typed.decode("utf-8-sig", "replace"))
    root = click.get_current_context().find_root().command
    context.source, context.typed_in_chat = "dsh", True
    printed = io.TextIOWrapper(buffer := io.BytesIO(), "utf-8", "replace", write_through=True)
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        status = _run(root, words, context)
    text = buffer.getvalue().decode()
    if len(text) > _MOST_CHARS:
        text = f"{text[:_MOST_CHARS]}\n… The rest is cut. Run `harkback {words[0]}` in a terminal for all of it."
    click.echo(text.encode(), nl=False)
    raise SystemExit(status)


def split(line: str) -> list[str]:
    """Words, where the text of `remember` and `correct` needs no quotes and stays as it was typed."""
    found = list(_WORD.finditer(line))
    words = ["".join(match.groups("")) for match in found]
    if not words:
        return ["status"]
    if (start := _FREE_TEXT_FROM.get(words[0])) and not any(word.startswith("--") for word in words[:start]):
        text = list(takewhile(lambda match: not match[0].startswith("--"), found[start:]))
        if len(text) > 1:
            words[start : start + len(text)] = [line[text[0].start() : text[-1].end()]]
    return words


def _run(root: click.Command, words: list[str], context: Context) -> int:
    try:
        if words[0] in NOT_IN_A_CHAT or (words[0].startswith("-") and words[0] not in ("--help", "--version")):
            raise click.ClickException(f"`harkback {words[0]}` belongs in a terminal.")
        status = root.main(words, "/memory", standalone_mode=False, windows_expand_args=False, obj=context)
    except click.ClickException as error:
        error.show()
        if isinstance(error, click.NoSuchOption) and words[0] in _FREE_TEXT_FROM:
            click.echo("If it is part of the text, put the whole text in quotes.")
        return 1
    except click.Abort:
        click.echo("\nNothing was done. To confirm, repeat the command with --yes.")
        return 1
    except SystemExit as ending:
        return int(bool(ending.code))
    return status if isinstance(status, int) else 0
