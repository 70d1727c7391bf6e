"""Commands for scenes, personas and frozen cases."""

from typing import Any

import click

from harkback.service.cli import render
from harkback.service.cli.consent import require_user, yes_option
from harkback.service.cli.context import Context, json_option, pass_context, project_option, read_input
from harkback.service.cli.default_group import Defaulting

_user_option = click.option("--user", is_flag=True, help="The persona that holds in every project.")


@click.group(cls=Defaulting, default="list")
def scenes() -> None:
    """List, show and edit scenes: memories grouped by subject."""


@scenes.command("list")
@project_option
@click.option("--all-projects", is_flag=True, help="Look in every project.")
@json_option
@pass_context
def list_scenes(context: Context, /, project: str | None, all_projects: bool, as_json: bool) -> None:
    """List the scenes."""
    found = context.call("scenes", project=context.project(project), all_projects=all_projects)
    if as_json:
        return render.as_json(found)
    for scene in found:
        place = f", {render.one_line(scene['project'])}" if all_projects and scene["project"] else ""
        members = render.plural(len(scene["cites"]), "memory", "memories")
        title = render.one_line(scene["text"].partition("\n")[0], 80)
        click.echo(f"{render.dim(scene['id'])}  {title}  {render.dim(f'({members}{place})')}")
    if not found:
        click.echo("No scenes here. `harkback evolve` makes them; --all-projects looks further.", err=True)
    return None


@scenes.command("show")
@click.argument("uid", metavar="ID")
@json_option
@pass_context
def show_scene(context: Context, /, uid: str, as_json: bool) -> None:
    """Show a scene, with the ids of its memories."""
    scene = context.call("get", id=uid)
    if scene["kind"] != "scene":
        raise click.ClickException(f"{scene['id']} is no scene: its kind is {scene['kind']}.")
    (render.as_json if as_json else _show)(scene)


@scenes.command("edit")
@click.argument("uid", metavar="ID")
@click.argument("text", required=False)
@yes_option
@pass_context
def edit_scene(context: Context, /, yes: bool, uid: str, text: str | None) -> None:
    """Put a scene in your own words. Without TEXT your editor opens; - reads standard input."""
    require_user(context, yes)
    text = _new_text(context, text, old := context.call("get", id=uid))
    _show_edit(context, old, context.call("edit_scene", id=uid, text=text, source=context.source))


@click.group(cls=Defaulting, default="show")
def persona() -> None:
    """Show and edit the persona: how you want work done."""


@persona.command("show")
@project_option
@_user_option
@json_option
@pass_context
def show_persona(context: Context, /, project: str | None, user: bool, as_json: bool) -> None:
    """Show your own persona, and this project's."""
    places = [None] if user else [None, context.project(project)]
    found = [record for place in places if (record := context.call("persona", project=place))]
    if as_json:
        return render.as_json(found)
    for record in found:
        _show(record)
    if not found:
        click.echo("No persona here. `harkback evolve` makes one from your preferences.", err=True)
    return None


@persona.command("edit")
@click.argument("text", required=False)
@project_option
@_user_option
@yes_option
@pass_context
def edit_persona(context: Context, /, yes: bool, text: str | None, project: str | None, user: bool) -> None:
    """Put this project's persona in your own words. Without TEXT your editor opens; - reads standard input."""
    require_user(context, yes)
    place = None if user else context.project(project)
    text = _new_text(context, text, old := context.call("persona", project=place))
    _show_edit(context, old, context.call("edit_persona", text=text, project=place, source=context.source))


@persona.command("reset")
@project_option
@_user_option
@yes_option
@pass_context
def reset_persona(context: Context, /, yes: bool, project: str | None, user: bool) -> None:
    """Drop your edits, and let learning write the persona again."""
    require_user(context, yes)
    if record := context.call(
        "reset_persona", project=None if user else context.project(project), source=context.source
    ):
        _show(record)
    else:
        click.echo("Reset. Learning writes the next version.")


@click.group(cls=Defaulting, default="list")
def cases() -> None:
    """Keep frozen cases, which no learning run may make worse."""


@cases.command("list")
@json_option
@pass_context
def list_cases(context: Context, /, as_json: bool) -> None:
    """List the cases of every project."""
    found = context.call("cases")
    if as_json:
        return render.as_json(found)
    for case in found:
        click.echo(f"{render.one_line(case['name'])}  {render.dim(render.one_line(case['prompt'], 100))}")
    if not found:
        click.echo("No cases. `harkback cases add` makes one.", err=True)
    return None


@cases.command("show")
@click.argument("name")
@click.option("--rubric", is_flag=True, help="Decrypt the rubric.")
@yes_option
@json_option
@pass_context
def show_case(context: Context, /, name: str, rubric: bool, yes: bool, as_json: bool) -> None:
    """Show a case."""
    if rubric:
        require_user(context, yes)
    (render.as_json if as_json else render.fields)(context.call("case", name=name, rubric=rubric))


def _case_options(command: Any) -> Any:
    options = [
        click.option("--must", multiple=True, metavar="ID|TEXT", help="What must be recalled. Repeatable."),
        click.option("--must-not", multiple=True, metavar="ID|TEXT", help="What must not be. Repeatable."),
        click.option("--rubric", help="What an LLM judges the recalled notes by. - reads standard input."),
        project_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@cases.command("add")
@click.argument("name")
@click.argument("prompt")
@_case_options
@yes_option
@pass_context
def add_case(context: Context, /, yes: bool, name: str, project: str | None, **fields: Any) -> None:
    """Freeze a prompt, with what must and must not be recalled for it."""
    require_user(context, yes)
    if any(case["name"] == name for case in context.call("cases")):
        raise click.ClickException("A case has that name already. `harkback cases edit` changes it.")
    _freeze(context, name, context.project(project), fields)


@cases.command("edit")
@click.argument("name")
@click.option("--prompt", help="What the user says.")
@_case_options
@yes_option
@pass_context
def edit_case(context: Context, /, yes: bool, name: str, project: str | None, **fields: Any) -> None:
    """Replace the given parts of a case. An empty value clears one."""
    require_user(context, yes)
    context.call("case", name=name)
    _freeze(context, name, project and context.project(project), fields)


@cases.command("remove")
@click.argument("name")
@yes_option
@pass_context
def remove_case(context: Context, /, yes: bool, name: str) -> None:
    """Remove a case."""
    require_user(context, yes)
    context.call("remove_case", name=name)
    click.echo(f"Removed {render.one_line(name)}.")


@cases.command("check")
@click.argument("name", required=False)
@json_option
@pass_context
def check_cases(context: Context, /, name: str | None, as_json: bool) -> None:
    """Score the cases now. The exit status is 1 if one fails."""
    scores = context.call("check_cases", name=name)
    if as_json:
        render.as_json(scores)
    else:
        click.echo("\n".join(map(_score_line, scores)) or "No cases.")
    if any(map(_faults, scores)):
        raise click.exceptions.Exit(1)


def _freeze(context: Context, name: str, project: str | None, fields: dict[str, Any]) -> None:
    lists = {key: list(filter(None, fields[key])) for key in ("must", "must_not") if fields[key]}
    rubric = read_input() if fields["rubric"] == "-" else fields["rubric"]
    context.call("freeze_case", name=name, project=project, prompt=fields["prompt"], rubric=rubric, **lists)
    click.echo(_score_line(context.call("check_cases", name=name)[0]))


def _faults(score: dict[str, Any]) -> list[str]:
    return [
        *(f"missing {piece!r}" for piece in score["missing"]),
        *(f"recalled {piece!r}" for piece in score["forbidden"]),
        *["the rubric is not met"] * (score["rubric"] == "not met"),
    ]


def _score_line(score: dict[str, Any]) -> str:
    verdict = f"fails: {'; '.join(faults)}" if (faults := _faults(score)) else "passes"
    unjudged = " (no LLM judged its rubric)" if score["rubric"] == "not judged" else ""
    return render.one_line(f"{score['name']} {verdict}{unjudged}", 1000)


def _show_edit(context: Context, old: dict[str, Any] | None, new: dict[str, Any]) -> None:
    _show(new)
    for uid in old["cites"] if old else ():
        if uid not in new["cites"]:
            click.echo(f"Your words replace {render.record_line(context.call('get', id=uid))}")


def _show(summary: dict[str, Any]) -> None:
    notes = [summary["id"], summary["project"] or "every project", f"version {summary['details'].get('version', 1)}"]
    notes += ["edited by you"] * (summary["author"] == "user") + [summary["status"]] * (summary["status"] != "active")
    click.echo(f"{render.dim(render.one_line(', '.join(notes)))}\n{render.safe(summary['text'])}")
    if summary["cites"]:
        click.echo(render.dim(f"from {' '.join(summary['cites'])}"))


def _new_text(context: Context, given: str | None, current: dict[str, Any] | None) -> str:
    if given is not None:
        return read_input() if given == "-" else given
    if not context.interactive:
        raise click.UsageError("Give the new text, or - to read it from standard input.")
    if (edited := context.edit(current["text"] if current else "")) is None:
        raise click.ClickException("Nothing was saved, so nothing changed.")
    return str(edited)
