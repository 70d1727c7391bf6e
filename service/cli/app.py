"""The command group, and the one place where errors become messages."""

import io
import logging
import sys
from importlib import import_module

import click

from harkback import __version__
from harkback.core.errors import HarkbackError
from harkback.service.cli.context import NOT_IN_A_CHAT, Context

# By section of the full help: each command, and the module and function behind it. Only the one that runs is loaded.
COMMANDS = {
    "Remember and find": {
        "remember": "records:remember",
        "search": "records:search",
        "recall": "records:recall",
        "list": "records:list_",
        "show": "records:show",
        "forget": "records:forget",
        "unforget": "records:unforget",
        "ui": "ui:ui",
    },
    "Plug into agents": {
        "connect": "hosts:connect",
        "disconnect": "hosts:disconnect",
        "profile": "hosts:profile",
        "serve": "hosts:serve",
        "stop": "hosts:stop",
        "mcp": "hosts:mcp",
        "hook": "hosts:hook",
        "slash": "slash:slash",
        "dsh-manifest": "hosts:dsh_manifest",
    },
    "Learn": {
        "evolve": "learning.evolve:evolve",
        "scenes": "learning.summaries:scenes",
        "persona": "learning.summaries:persona",
        "cases": "learning.summaries:cases",
    },
    "Experience": {
        "experiences": "learning.experiences:experiences",
        "failures": "learning.experiences:failures",
    },
    "Skills": {
        "skills": "learning.skills:skills",
        "curator": "learning.curator:curator",
    },
    "Decide what is believed": {
        "pending": "review:pending",
        "approve": "review:approve",
        "reject": "review:reject",
        "correct": "review:correct",
        "edit": "review:edit",
        "feedback": "review:feedback",
        "pin": "review:pin",
        "unpin": "review:unpin",
        "conflicts": "review:conflicts",
        "resolve": "review:resolve",
        "promote": "review:promote",
        "demote": "review:demote",
    },
    "Look back and undo": {
        "history": "history:history",
        "runs": "history:runs",
        "versions": "review:versions",
        "rollback": "history:rollback",
        "backup": "history:backup",
        "backups": "history:backups",
        "restore": "history:restore",
        "purge": "history:purge",
        "redact": "redact:redact",
    },
    "Move in and out": {
        "import": "import_export:import_",
        "export": "import_export:export",
        "sync": "sync:sync",
    },
    "Look after the store": {
        "status": "health:status",
        "doctor": "health:doctor",
        "reindex": "health:reindex",
        "config": "config:config",
        "upkeep": "upkeep:upkeep",
        "suggestions": "upkeep:suggestions",
        "accept": "upkeep:accept",
        "dismiss": "upkeep:dismiss",
    },
    "Try it": {
        "demo": "demo:demo",
        "bench": "bench:bench",
        "help": "app:help_",
    },
}
FIRST_WEEK = {
    "Get started": ("demo", "connect", "ui"),
    "Work with memories": ("remember", "search", "list", "forget", "pending", "approve"),
    "Check and adjust": ("status", "doctor", "config"),
}
"""What `--help` lists."""
_LIST_ALL = "harkback.list_all"


def _in_a_chat(ctx: click.Context) -> bool:
    return isinstance(ctx.obj, Context) and ctx.obj.typed_in_chat


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in COMMANDS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for section in COMMANDS.values():
            if cmd_name in section:
                module, function = section[cmd_name].split(":")
                command: click.Command = getattr(import_module(f"harkback.service.cli.{module}"), function)
                return command
        return None

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if _in_a_chat(ctx):
            self.format_commands(ctx, formatter)
        else:
            super().format_options(ctx, formatter)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        refused = NOT_IN_A_CHAT if _in_a_chat(ctx) else ()
        sections = COMMANDS if ctx.meta.get(_LIST_ALL) else FIRST_WEEK
        for title, section in sections.items():
            commands = {name: self.get_command(ctx, name) for name in section if name not in refused}
            shown = {name: found for name, found in commands.items() if found and not found.hidden}
            if shown:
                with formatter.section(title):
                    formatter.write_dl([(name, found.get_short_help_str(100)) for name, found in shown.items()])
        formatter.write_paragraph()
        every = "" if sections is COMMANDS else f"`{ctx.info_name} help --all` lists every command. "
        formatter.write_text(f"{every}`{ctx.info_name} help COMMAND` explains one.")

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except HarkbackError as error:
            raise click.ClickException(str(error)) from error


@click.group("harkback", cls=_Commands, context_settings={"max_content_width": 110})
@click.option("--home", metavar="FOLDER", help="The store. Default: $HARKBACK_HOME, else your data folder.")
@click.version_option(__version__)
@click.pass_context
def app(ctx: click.Context, home: str | None) -> None:
    """Long-term memory for coding agents."""
    if ctx.obj is None:
        ctx.obj = Context(home)
        ctx.call_on_close(ctx.obj.close)


@click.command("help")
@click.argument("words", metavar="[COMMAND]...", nargs=-1)
@click.option("--all", "list_all", is_flag=True, help="List every command.")
@click.pass_context
def help_(ctx: click.Context, /, words: tuple[str, ...], list_all: bool) -> None:
    """List the commands, or explain one."""
    ctx.meta[_LIST_ALL] = list_all
    asked = ctx.find_root()
    for word in words:
        if not (isinstance(asked.command, click.Group) and (command := asked.command.get_command(asked, word))):
            raise click.ClickException(f"`{asked.command_path}` has no command {word!r}.")
        asked = click.Context(command, asked, word)
    click.echo(asked.get_help())


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    log = logging.getLogger("harkback")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    app(prog_name="harkback", windows_expand_args=False)
