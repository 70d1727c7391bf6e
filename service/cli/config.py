"""Commands that show and change settings."""

import json
import re
import sys
from dataclasses import asdict
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import click

from harkback.core.errors import SettingsError
from harkback.service.cli import consent, render
from harkback.service.cli.consent import yes_option
from harkback.service.cli.context import Context, json_option, pass_context

MAIN_SETTINGS = (
    "enabled",
    "language",
    "capture_excluded_projects",
    "approval_mode",
    "recall_min_relevance",
    "llm_provider",
)


@click.group(invoke_without_command=True)
@click.option("--all", "list_all", is_flag=True, help="List every setting. That is the default in a pipe.")
@json_option
@click.pass_context
def config(ctx: click.Context, /, list_all: bool, as_json: bool) -> None:
    """Show and change settings. It lists the main ones, and those that you have changed."""
    if ctx.invoked_subcommand:
        return
    settings = {setting["name"]: setting for setting in _call(ctx.obj, "config")}
    if as_json:
        render.as_json([*settings.values()])
        return
    for setting in map(settings.pop, MAIN_SETTINGS):
        choices = f" One of {', '.join(setting['choices'])}." if setting["choices"] else ""
        click.echo(f"{_line(setting, 0)}\n    {render.dim(setting['explanation'] + choices)}")
    list_all = list_all or not (sys.stdout.isatty() or ctx.obj.typed_in_chat)
    others = [setting for setting in settings.values() if list_all or setting["source"] != "default"]
    for group, members in groupby(others, itemgetter("group")):
        click.echo(f"\n[{group}]")
        for setting in members:
            click.echo(_line(setting, max(map(len, settings))))
    if hidden := len(settings) - len(others):
        click.echo(f"\n`harkback config set NAME VALUE` changes one. `harkback config --all` lists {hidden} more.")


@config.command()
@click.argument("name")
@click.option("--explain", is_flag=True, help="Also its source, default and meaning.")
@json_option
@pass_context
def get(context: Context, /, name: str, explain: bool, as_json: bool) -> None:
    """Print a setting's value."""
    setting = _call(context, "config_get", name=name)
    if as_json:
        render.as_json(setting)
    elif explain:
        render.fields(setting | {"value": _spelled(setting["value"]), "default": _spelled(setting["default"])})
    else:
        click.echo(render.safe(setting["value"] if isinstance(setting["value"], str) else _spelled(setting["value"])))


@config.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("name")
@click.argument("value")
@yes_option
@json_option
@pass_context
def set_(context: Context, /, name: str, value: str, yes: bool, as_json: bool) -> None:
    """Change a setting, without a restart. Separate a list's items with commas."""
    consent.require_user(context, yes)
    if re.sub(r"[-.]", "_", name.strip().lower()) == "capture_excluded_projects":
        value = ",".join(context.project(entry.strip()) for entry in value.split(",") if entry.strip())
    _report(_call(context, "config_set", name=name, value=value), as_json)


@config.command()
@click.argument("name")
@yes_option
@json_option
@pass_context
def reset(context: Context, /, name: str, yes: bool, as_json: bool) -> None:
    """Give a setting its default again."""
    consent.require_user(context, yes)
    if setting := _call(context, "config_reset", name=name):
        _report(setting, as_json)
    else:
        click.echo(f"Removed {render.one_line(name)}, which is not a setting.")


def _call(context: Context, operation: str, **arguments: str) -> Any:
    """If the settings keep the store from opening, work on their file alone."""
    from harkback.core.settings import LiveSettings
    from harkback.memory.admin import config as configuration

    home = Path(context.home)
    try:
        LiveSettings(home, {})
    except SettingsError as error:
        if operation == "config":
            click.echo(f"Warning: {error}", err=True)
    else:
        return context.call(operation, **arguments)
    if operation == "config":
        return [asdict(setting) for setting in configuration.describe_all(home, {})]
    if operation == "config_set":
        configuration.assign(home, **arguments)
    if operation == "config_reset" and not configuration.reset(home, **arguments):
        return None
    return asdict(configuration.describe_one(home, {}, arguments["name"]))


def _report(setting: dict[str, Any], as_json: bool) -> None:
    if as_json:
        render.as_json(setting)
        return
    click.echo(_line(setting, 0))
    if setting["source"] == "environment":
        click.echo(f"The file was changed, but HARKBACK_{setting['name'].upper()} overrides it.", err=True)


def _line(setting: dict[str, Any], width: int) -> str:
    source = setting["source"] + (f"; not usable: {setting['fault']}" if setting["fault"] else "")
    return f"{setting['name'].ljust(width)} = {render.safe(_spelled(setting['value']))}  {render.dim(f'({source})')}"


def _spelled(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
