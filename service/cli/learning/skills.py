"""Commands for skills and their curator."""

from collections.abc import Callable
from pathlib import Path
from textwrap import indent
from typing import Any

import click

from harkback.core.errors import HarkbackError
from harkback.service.cli import render
from harkback.service.cli.consent import author, require_user, yes_option
from harkback.service.cli.context import Context, json_option, pass_context, project_option
from harkback.service.cli.default_group import Defaulting

_file_option = click.option(
    "--file", type=click.Path(exists=True, path_type=Path), help="A SKILL.md, or a skill's folder with its files."
)


@click.group(cls=Defaulting, default="list")
def skills() -> None:
    """List, write and look after skills. NAME may also be an id."""


@skills.command("list")
@project_option
@click.option("--all-projects", is_flag=True, help="Look in every project.")
@json_option
@pass_context
def list_(context: Context, /, project: str | None, all_projects: bool, as_json: bool) -> None:
    """List skills with their state and use."""
    found = context.call("skills", project=context.project(project), all_projects=all_projects)
    if as_json:
        return render.as_json(found)
    for skill in found:
        notes = [f"v{skill['version']}", skill["state"], render.plural(skill["loads"] + skill["recalls"], "use")]
        notes += ["has scripts"] if skill["scripts"] else []
        notes += [f"refinement {skill['refinement']} waits"] if skill["refinement"] else []
        notes += [render.one_line(skill["project"])] if all_projects and skill["project"] else []
        click.echo(f"{render.dim(skill['id'])}  {skill['name']}  {render.dim(', '.join(notes))}")
        click.echo(f"    {render.one_line(skill['description'], 200)}")
    if not found:
        click.echo("No skills here. --all-projects looks beyond this project.", err=True)
    return None


@skills.command()
@click.argument("name")
@click.option("--version", type=int, help="An earlier version.")
@project_option
@json_option
@pass_context
def show(context: Context, /, name: str, version: int | None, project: str | None, as_json: bool) -> None:
    """Show a skill with its files, and what a waiting refinement would change."""
    skill = context.call("skill", name=name, version=version, project=context.project(project))
    if as_json:
        return render.as_json(skill)
    versions = [f"{number} ({render.day(at)})" for number, at in skill["versions"].items()]
    render.fields(
        skill["summary"] | {name: skill[name] for name in ("description", "version")} | {"versions": versions}
    )
    _print_parts({"SKILL.md": skill["body"], **skill["files"], "The waiting refinement": skill["changes"]})
    return None


def print_proposed(context: Context, record: dict[str, Any]) -> None:
    """All that the user would approve with a pending skill: its text and files, or what a refinement changes."""
    details = record["details"]
    if record["kind"] == "skill" and "body" in details:
        changes = record["supersedes"] and context.call("skill", name=record["id"])["changes"]
        _print_parts({"Changes": changes} if changes else {"SKILL.md": details["body"], **details.get("files", {})})


def _print_parts(parts: dict[str, str]) -> None:
    for title, text in parts.items():
        if text:
            click.echo(render.dim(f"  ==> {render.one_line(title)} <=="))
            click.echo(indent(render.safe(text.rstrip()), "    "))


@skills.command()
@click.argument("name")
@_file_option
@click.option("--description", help="What it does and when to use it. Default: the file's.")
@project_option
@click.option("--scope", type=click.Choice(["project", "user"]), default="project", help="user: in every project.")
@yes_option
@pass_context
def add(context: Context, /, name: str, project: str | None, scope: str, yes: bool, **given: Any) -> None:
    """Write a new skill, in your editor or from a file."""
    place = context.project(project) if scope == "project" else None

    def save(content: dict[str, Any]) -> None:
        content["description"] = given["description"] or content["description"]
        _say_saved(context.call("add_skill", name=name, project=place, **content, **_writer(context, yes)))

    _compose(context, {"description": given["description"] or "", "body": ""}, given["file"], save)


@skills.command()
@click.argument("name")
@_file_option
@click.option("--description", help="Change the description.")
@click.option("--remove", multiple=True, metavar="PATH", help="Remove one of its files. Repeatable.")
@project_option
@yes_option
@pass_context
def edit(context: Context, /, name: str, project: str | None, yes: bool, **given: Any) -> None:
    """Write a skill's next version, in your editor or from a file. Harkback then leaves it to you."""
    named = {"name": name, "project": context.project(project)}

    def save(changes: dict[str, Any]) -> None:
        changes["files"] = changes.get("files", {}) | dict.fromkeys(given["remove"])
        changes["description"] = given["description"] or changes.get("description") or None
        _say_saved(context.call("edit_skill", **named, **changes, **_writer(context, yes)))

    if given["file"] or not (given["description"] or given["remove"]):
        _compose(context, context.call("skill", **named), given["file"], save)
    else:
        save({})


@skills.command()
@click.argument("name")
@project_option
@yes_option
@pass_context
def archive(context: Context, /, **given: Any) -> None:
    """Take a skill out of use. Nothing is deleted."""
    _change(context, "archive_skill", **given)


@skills.command()
@click.argument("name")
@project_option
@yes_option
@pass_context
def restore(context: Context, /, **given: Any) -> None:
    """Make a stale, archived or forgotten skill active again."""
    _change(context, "restore_skill", **given)


@skills.command()
@click.argument("name")
@click.option("--version", type=int, help="Default: one further back each time.")
@project_option
@yes_option
@pass_context
def rollback(context: Context, /, **given: Any) -> None:
    """Bring back an earlier version's text, as a new version."""
    _change(context, "rollback_skill", **given)


@skills.command()
@click.argument("name")
@click.argument("others", nargs=-1, required=True)
@project_option
@yes_option
@pass_context
def merge(context: Context, /, **given: Any) -> None:
    """Add the text and files of OTHERS to a skill, and archive them."""
    _change(context, "merge_skills", **given)


@skills.command()
@click.argument("name")
@project_option
@yes_option
@pass_context
def fold(context: Context, /, **given: Any) -> None:
    """Move what refinements added under dated headings into the main list."""
    _change(context, "fold_skill", **given)


@skills.command()
@json_option
@pass_context
def crystallise(context: Context, /, as_json: bool) -> None:
    """Propose skills and refinements from what recurs. `evolve` does this too."""
    report = context.call("crystallise_skills")
    if as_json:
        return render.as_json(report)
    for verb in ("created", "refined"):
        for name in report[verb]:
            click.echo(f"{verb.capitalize()} {name}{', which waits for approval' * (name in report['pending'])}.")
    for name, reason in report["refused"].items():
        click.echo(f"{name}: {render.one_line(reason)}")
    if not any(report.values()):
        click.echo("Nothing new recurs.")
    return None


@skills.command()
@json_option
@pass_context
def publish(context: Context, /, as_json: bool) -> None:
    """Bring the hosts' skills folders up to date, and say what was left alone and why."""
    report = context.call("publish_skills")
    if as_json:
        return render.as_json(report)
    for verb, key in (("Wrote", "written"), ("Moved aside", "archived")):
        for place in report[key]:
            click.echo(f"{verb} {render.one_line(place)}")
    for place, reason in report["skipped"].items():
        click.echo(render.one_line(f"Left {place}: {reason}", 600))
    if not any(report.values()):
        click.echo("Nothing to change.")
    return None


def _change(context: Context, operation: str, *, project: str | None, yes: bool, **arguments: Any) -> None:
    require_user(context, yes)
    _say_saved(context.call(operation, project=context.project(project), source=context.source, **arguments))


def _writer(context: Context, yes: bool) -> dict[str, str]:
    return {"author": author(context, yes), "source": context.source}


def _say_saved(record: dict[str, Any]) -> None:
    details = record["details"]
    state = f"waits for approval ({record['waiting']})" if record["status"] == "pending" else f"is {record['status']}"
    click.echo(render.one_line(f"{record['id']}: version {details.get('version', 1)} of {details['name']} {state}."))


def _compose(context: Context, old: dict[str, Any], file: Path | None, save: Callable[[dict[str, Any]], None]) -> None:
    """Save a description, a body and files from a file, a folder or the user's editor."""
    from harkback.memory.formats.skills import read_bundle, split_header

    if file:
        return save(read_bundle(file))
    if not context.interactive or context.source != "cli":
        raise click.UsageError("Without a terminal there is no editor. Give --file.")
    text: str | None = f"---\ndescription: >-\n  {old['description']}\n---\n\n{old['body']}\n"
    while (text := click.edit(text, extension=".md")) is not None:
        try:
            return save(split_header(text))
        except HarkbackError as error:
            click.confirm(f"{render.safe(str(error))}\nGo back to your text?", default=True, abort=True)
    raise click.ClickException("The file was not saved, so nothing has changed.")
