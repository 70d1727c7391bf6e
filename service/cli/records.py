"""Commands that write and find records."""

from typing import Any

import click

from harkback.memory.safety.left_out import left_out
from harkback.service.cli import consent, render, review
from harkback.service.cli.context import Context, filter_options, json_option, pass_context, project_option, read_input


@click.command()
@click.argument("text")
@click.option("--kind", help="fact, preference, decision, lesson, instruction, event, todo or note (the default).")
@project_option
@click.option("--scope", type=click.Choice(["user", "project", "session"]), help="user: seen in every project.")
@click.option("--session", help="Keep it to this session.")
@click.option("--tag", "tags", multiple=True, help="A label. Repeatable.")
@click.option("--applies-to", metavar="PATH|COMMAND", multiple=True, help="What it bears on, or a glob. Repeatable.")
@click.option("--ref", help="Your own key. Writing it again updates the memory.")
@click.option("--importance", type=float, help="From 0 to 1.")
@click.option("--confidence", type=float, help="From 0 to 1.")
@click.option("--at", metavar="DATE", help="When it became true. Default: now.")
@click.option("--expires", metavar="DATE", help="When it stops being found.")
@click.option("--pin", "pinned", is_flag=True, help="Give it to every session.")
@click.option("--language", help="Inject it only in projects in this programming language.")
@click.option("--framework", help="Inject it only in projects on this framework.")
@click.option("--package-manager", help="Inject it only in projects with this package manager.")
@consent.yes_option
@json_option
@pass_context
def remember(context: Context, /, text: str, project: str | None, yes: bool, as_json: bool, **options: Any) -> None:
    """Write a memory. With - for TEXT, it is read from standard input.

    Without a terminal or --yes it is written as the agent, and may have to wait for approval.
    """
    traits = {trait: options.pop(trait) for trait in ("language", "framework", "package_manager")}
    text = read_input() if text == "-" else text
    record = context.call(
        "remember",
        text=text,
        project=context.project(project),
        compatibility={trait: value for trait, value in traits.items() if value},
        author=consent.author(context, yes),
        source=context.source,
        **options,
    )
    for note in left_out(text, record["text"]):
        click.echo(note, err=as_json)
    if as_json:
        render.as_json(record)
    elif record["status"] == "pending":
        review.show(record, as_json, "Pending:")
    else:
        click.echo(f"{'Reinforced' if record['observations'] > 1 else 'Remembered'} {record['id']}.")
        if record["supersedes"]:
            click.echo(f"It replaces {record['supersedes']}.")
        for other in (review.fetch(context, uid) for uid in record["conflicts"]):
            if other and other["status"] == "active":
                click.echo(f"It may contradict {render.record_line(other)}")


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=int, help="Most hits to show. Default 10.")
@filter_options
@click.option("--as-of", metavar="DATE", help="Show what was believed then.")
@click.option("--min-relevance", type=float, help="From 0 to 1.")
@click.option("--min-confidence", type=float, help="From 0 to 1.")
@click.option("--deep", is_flag=True, help="Rerank: more accurate, and slower.")
@click.option("--explain", is_flag=True, help="Show each channel's rank and score, and each boost.")
@json_option
@pass_context
def search(
    context: Context, /, query: tuple[str, ...], project: str | None, explain: bool, as_json: bool, **options: Any
) -> None:
    """Rank memories and captured turns.

    Put -- before a query that begins with two dashes.
    """
    hits = context.call("search", query=_words(query), project=context.project(project), **options)
    if as_json:
        return render.as_json(hits)
    for hit in hits:
        click.echo(f"{hit['relevance']:.2f}  {render.record_line(hit)}")
        if explain:
            click.echo(render.dim(f"      {render.explanation(hit['why'])}; confidence {hit['confidence']:.2f}"))
    if not hits:
        click.echo("Nothing found. --all-projects looks beyond this project.", err=True)
    return None


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("prompt", nargs=-1, required=True)
@project_option
@click.option("--session", help="Nothing is given to one session twice.")
@click.option("--max-items", type=int, help="Default 3.")
@click.option("--max-chars", type=int, help="Default 1200.")
@json_option
@pass_context
def recall(context: Context, /, prompt: tuple[str, ...], project: str | None, as_json: bool, **options: Any) -> None:
    """Print the block that an agent would be given, or nothing."""
    block = context.call("recall", prompt=_words(prompt), project=context.project(project), **options)
    if as_json:
        render.as_json(block)
    elif block["text"]:
        click.echo(render.safe(block["text"]))


@click.command("list")
@filter_options
@click.option("--status", "statuses", multiple=True, help="Such as forgotten or pending. Default: active.")
@click.option("--session", help="This session's turns and memories.")
@click.option("--limit", type=int, help="Default 50.")
@click.option("--offset", type=int, help="How many to pass over.")
@json_option
@pass_context
def list_(context: Context, /, project: str | None, as_json: bool, **options: Any) -> None:
    """List memories, newest first."""
    records = context.call("list", project=context.project(project), **options)
    if as_json:
        return render.as_json(records)
    for record in records:
        click.echo(render.record_line(record))
    if not records:
        click.echo("Nothing here. --all-projects looks beyond this project.", err=True)
    return None


@click.command()
@click.argument("uid", metavar="ID")
@json_option
@pass_context
def show(context: Context, /, uid: str, as_json: bool) -> None:
    """Show a whole record."""
    record = context.call("get", id=uid)
    if as_json:
        render.as_json(record)
    else:
        click.echo(render.safe(record.pop("text")) + "\n")
        render.fields(record)


@click.command()
@click.argument("uid", metavar="ID")
@review.deciding
def forget(context: Context, /, uid: str, reason: str | None, yes: bool, as_json: bool) -> None:
    """Hide a memory or a turn. `unforget` brings it back.

    Without a terminal or --yes it is the agent that asks, and what you wrote or said stays until you approve.
    """
    record = context.call("forget", id=uid, author=consent.author(context, yes), reason=reason, source=context.source)
    review.show(record, as_json, "Forgot")


@click.command()
@click.argument("uid", metavar="ID")
@consent.yes_option
@json_option
@pass_context
def unforget(context: Context, /, uid: str, yes: bool, as_json: bool) -> None:
    """Bring back a forgotten or archived record."""
    consent.require_user(context, yes)
    review.show(context.call("unforget", id=uid, source=context.source), as_json, "Brought back")


def _words(words: tuple[str, ...]) -> str:
    """`-x` is text to look for. Beside other words, an unknown `--name` is a mistyped option."""
    if len(words) > 1 and (option := next((word for word in words if word.startswith("--")), None)):
        raise click.UsageError(f"No such option: {option}. To search for it, put the whole query in quotes.")
    return read_input() if words == ("-",) else " ".join(words)
