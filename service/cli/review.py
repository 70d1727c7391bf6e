"""Commands by which the user decides what is believed."""

from typing import Any

import click

from harkback.service.cli import consent, render
from harkback.service.cli.consent import reason_option, yes_option
from harkback.service.cli.context import Command, Context, json_option, pass_context
from harkback.service.cli.learning import skills

id_argument = click.argument("uid", metavar="ID")
only_project_option = click.option("--project", metavar="PATH|NAME", help="Only this project's. Default: all.")


def page_options(command: Command) -> Command:
    limit = click.option("--limit", type=int, help="Default 50.")
    return limit(click.option("--offset", type=int, help="How many to pass over.")(command))


def deciding(command: Command) -> Command:
    """The options of every command that changes records and prints them."""
    return reason_option(yes_option(json_option(pass_context(command))))  # type: ignore[return-value]


def show(result: Any, as_json: bool, done: str) -> None:
    """Print the record or records that a command changed, or that wait instead."""
    if as_json:
        return render.as_json(result)
    for record in result if isinstance(result, list) else [result]:
        if record["status"] == "pending" and record["waiting"]:
            click.echo(f"{record['id']} waits for approval: {record['waiting']}. See `harkback pending`.")
        else:
            click.echo(f"{done.format_map(record)} {render.record_line(record)}")
    return None


def listing(items: list[Any], as_json: bool, empty: str) -> list[Any]:
    """The items that are left for the command to print."""
    if as_json:
        render.as_json(items)
    elif not items:
        click.echo(empty)
    return [] if as_json else items


@click.command()
@only_project_option
@page_options
@json_option
@pass_context
def pending(context: Context, /, project: str | None, as_json: bool, **page: Any) -> None:
    """List the writes that wait for approval."""
    records = context.call("pending", project=project and context.project(project), **page)
    for record in listing(records, as_json, "Nothing waits for approval."):
        # All of the text is shown, as all of it is approved.
        click.echo(f"{render.record_line(record | {'text': ''})}{render.safe(' '.join(record['text'].split()))}")
        place = f"in {record['project']}" if record["project"] else "in every project"
        click.echo(render.dim(render.one_line(f"  {place}; waits because: {record['waiting'] or 'unknown'}")))
        replaced = [record["supersedes"]] if record["supersedes"] and not record["proposal"] else []
        for label, uids in (("replaces", replaced), ("contradicts", record["conflicts"])):
            for other in filter(None, (fetch(context, uid) for uid in uids)):
                click.echo(f"  {label} {render.record_line(other)}")
        skills.print_proposed(context, record)


def fetch(context: Context, uid: str) -> Any:
    """A record that another names, or None if it has been purged."""
    from harkback.core.errors import NotFoundError

    try:
        return context.call("get", id=uid)
    except NotFoundError:
        return None


def _verdict(name: str, done: str, summary: str) -> click.Command:
    @click.command(name, help=summary)
    @click.argument("ids", nargs=-1)
    @click.option("--all", "every", is_flag=True, help="All that waits.")
    @click.option("--project", metavar="PATH|NAME", help="With --all: only what is seen in this project.")
    @deciding
    def command(
        context: Context,
        /,
        ids: tuple[str, ...],
        every: bool,
        project: str | None,
        yes: bool,
        as_json: bool,
        reason: str | None,
    ) -> None:
        if bool(ids) == every:
            raise click.UsageError("Give ids or --all. `harkback pending` lists what waits.")
        consent.require_user(context, yes)
        if every:
            waiting = context.call("pending", project=project and context.project(project), limit=10_000)
            ids = tuple(record["id"] for record in listing(waiting, False, "[]" if as_json else "Nothing waits."))
        if ids:
            show(context.call(name, ids=ids, reason=reason, source=context.source), as_json, done)

    return command


approve = _verdict("approve", "Approved", "Approve pending writes, all of them or none.")
reject = _verdict("reject", "Rejected", "Reject pending writes, all of them or none.")


@click.command()
@id_argument
@click.argument("text")
@deciding
def correct(context: Context, /, uid: str, yes: bool, as_json: bool, **options: Any) -> None:
    """Write a new version of a memory. The old one stays in its chain."""
    record = context.call("correct", id=uid, author=consent.author(context, yes), source=context.source, **options)
    show(record, as_json, "Now")


@click.command()
@id_argument
@json_option
@pass_context
def versions(context: Context, /, uid: str, as_json: bool) -> None:
    """List every version of a memory, oldest first."""
    for record in listing(context.call("versions", id=uid), as_json, ""):
        click.echo(render.record_line(record))


@click.command()
@only_project_option
@page_options
@json_option
@pass_context
def conflicts(context: Context, /, project: str | None, as_json: bool, **page: Any) -> None:
    """List memories that may contradict each other."""
    pairs = context.call("conflicts", project=project and context.project(project), **page)
    for pair in listing(pairs, as_json, "There are no conflicts."):
        click.echo(f"newer  {render.record_line(pair['newer'])}\nolder  {render.record_line(pair['older'])}\n")
    if pairs and not as_json:
        click.echo("`harkback resolve ID` keeps one side. With --both, both stay.")


@click.command()
@id_argument
@click.argument("other", required=False)
@click.option("--both", is_flag=True, help="Keep both, as they do not contradict each other.")
@deciding
def resolve(context: Context, /, uid: str, yes: bool, as_json: bool, **options: Any) -> None:
    """Keep the memory ID, and supersede its rivals or just OTHER."""
    consent.require_user(context, yes)
    show(context.call("resolve", id=uid, source=context.source, **options), as_json, "Kept")


@click.command()
@id_argument
@click.argument("verdict", type=click.Choice(["helpful", "wrong"]))
@deciding
def feedback(context: Context, /, uid: str, yes: bool, as_json: bool, **options: Any) -> None:
    """Raise or lower a record's confidence. Your "wrong" also forgets it."""
    record = context.call("feedback", id=uid, author=consent.author(context, yes), source=context.source, **options)
    show(record, as_json, "Confidence {confidence:.2f}:")


@click.command()
@id_argument
@deciding
def pin(context: Context, /, uid: str, yes: bool, as_json: bool, reason: str | None) -> None:
    """Give a memory to every session, and keep it from decay."""
    consent.require_user(context, yes)
    show(context.call("pin", id=uid, reason=reason, source=context.source), as_json, "Pinned")


@click.command()
@id_argument
@deciding
def unpin(context: Context, /, uid: str, yes: bool, as_json: bool, reason: str | None) -> None:
    """Make a pinned memory an ordinary one."""
    consent.require_user(context, yes)
    show(context.call("unpin", id=uid, reason=reason, source=context.source), as_json, "Unpinned")


@click.command()
@id_argument
@click.option("--kind", help="Such as fact or preference.")
@click.option("--tag", "tags", multiple=True, help='All of its labels. Repeatable; "" removes them.')
@click.option("--applies-to", metavar="PATH|COMMAND", multiple=True, help='All it bears on. Repeatable; "" for none.')
@click.option("--importance", type=float, help="From 0 to 1.")
@click.option("--confidence", type=float, help="From 0 to 1.")
@click.option("--expires", metavar="DATE|never", help="When it stops being found.")
@click.option("--language", help='Inject it only in projects in this programming language; "" for any.')
@click.option("--framework", help='Inject it only in projects on this framework; "" for any.')
@click.option("--package-manager", help='Inject it only in projects with this package manager; "" for any.')
@deciding
def edit(context: Context, /, uid: str, yes: bool, as_json: bool, **options: Any) -> None:
    """Change a memory's fields. `correct` changes its text."""
    consent.require_user(context, yes)
    traits = {trait: options.pop(trait) for trait in ("language", "framework", "package_manager")}
    if traits := {trait: value for trait, value in traits.items() if value is not None}:
        stack = context.call("get", id=uid)["compatibility"] | traits
        options["compatibility"] = {trait: value for trait, value in stack.items() if value}
    options |= {name: list(filter(None, options[name])) for name in ("tags", "applies_to") if options[name]}
    show(context.call("edit", id=uid, source=context.source, **options), as_json, "Edited")


@click.command()
@id_argument
@click.option("--to", type=click.Choice(["project", "user"]), help="Default: one step wider.")
@click.option("--force", is_flag=True, help="Even if it names a local path or a session, or is there already.")
@deciding
def promote(context: Context, /, uid: str, yes: bool, as_json: bool, **options: Any) -> None:
    """Widen a memory from its session to its project, or to all projects."""
    record = context.call("promote", id=uid, author=consent.author(context, yes), source=context.source, **options)
    show(record, as_json, "Now in {scope} scope:")


@click.command()
@id_argument
@click.option("--project", metavar="PATH|NAME", help="Default: where it came from, else the working directory's.")
@click.option("--session", help="Keep it to this session.")
@deciding
def demote(context: Context, /, uid: str, project: str | None, yes: bool, as_json: bool, **options: Any) -> None:
    """Narrow a memory to a project or a session."""
    consent.require_user(context, yes)
    if project or not context.call("get", id=uid)["promoted_from"]:
        project = context.project(project)
    record = context.call("demote", id=uid, project=project, source=context.source, **options)
    show(record, as_json, "Now in {scope} scope:")
