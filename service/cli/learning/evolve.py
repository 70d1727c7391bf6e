"""`harkback evolve` and its report."""

from collections.abc import Iterator
from typing import Any

import click

from harkback.service.cli import render
from harkback.service.cli.context import Context, json_option, pass_context

_LISTED = 10
_COUNTED = {
    "memories": ("Memories", {"added": "new", "replaced": "replaced", "reinforced": "reinforced",
                              "pending": "waiting for approval", "refused": "refused by the guard",
                              "deferred": "put off until the queue has room"}),
    "sessions": ("Session notes", {"promoted": "promoted", "proposed": "proposed for promotion",
                                   "archived": "archived"}),
    "scenes": ("Scenes", {"created": "new", "updated": "updated", "pending": "waiting for approval"}),
    "personas": ("Personas", {"created": "new", "updated": "updated", "pending": "waiting for approval"}),
    "experiences": ("Experiences", {"added": "new", "updated": "updated", "refused": "refused"}),
    "skills": ("Skills", {"created": "new", "refined": "refined", "pending": "waiting for approval",
                          "refused": "refused"}),
    "curated": ("Curator", {"stale": "now stale", "archived": "archived", "suggestions": "to merge or fold"}),
    "tended": ("Upkeep", {"expired": "expired", "decayed": "faded or recovered", "over_budget": "over the budget",
                          "stale": "naming a removed file", "conflicts": "in conflict", "suggestions": "suggested"}),
    "llm": ("LLM calls", {"calls": "made", "failures": "failed"}),
}  # fmt: skip


@click.command()
@click.option("--review", is_flag=True, help="Only read what is new: no upkeep and no skills.")
@json_option
@pass_context
def evolve(context: Context, /, review: bool, as_json: bool) -> None:
    """Learn from what was captured, now, and print a report."""
    from pydantic_core import to_jsonable_python

    with render.progress_bar("Reading") as update:
        done = context.store.evolve("review" if review else "full", source=context.source, progress=update)
    report = to_jsonable_python(done)
    if as_json:
        return render.as_json(report)
    if not report["enabled"]:
        raise click.ClickException("Learning is switched off. See the settings enabled and learning_enabled.")
    click.echo(f"Read {render.plural(report['memories']['turns'], 'new prompt')}.")
    for part, (title, labels) in _COUNTED.items():
        counts = {label: _count((report[part] or {}).get(name, 0)) for name, label in labels.items()}
        if said := ", ".join(f"{count:,} {label}" for label, count in counts.items() if count):
            click.echo(f"{title:<14} {said}")
        if part == "memories" and not report["gate"]["rolled_back"]:
            _list(context, [uid for uid in report[part]["added"] if uid not in report["gate"]["left_out"]])
    for line in _outcome(report):
        click.echo(render.safe(line))
    return None


def _count(value: Any) -> int:
    return value if isinstance(value, int) else len(value)


def _list(context: Context, uids: list[str]) -> None:
    for uid in uids[:_LISTED]:
        click.echo(f"  {render.record_line(context.call('get', id=uid))}")
    if len(uids) > _LISTED:
        click.echo(f"  and {len(uids) - _LISTED:,} more")


def _outcome(report: dict[str, Any]) -> Iterator[str]:
    gate = report["gate"]
    if trouble := report["llm"]["trouble"]:
        yield f"The rules stood in for the LLM: {trouble}."
    if gate["cases"]:
        yield f"{'Frozen cases':<14} {gate['passed_after']} of {gate['cases']} pass ({gate['passed_before']} before)"
    harmed = ", ".join(gate["worse"])
    if gate["left_out"]:
        yield f"Left out {render.plural(len(gate['left_out']), 'record')} that made these cases worse: {harmed}."
    if gate["rolled_back"]:
        yield f"Rolled back, as it made these cases worse: {harmed}. The next run leaves out what was at fault."
    elif report["run"]:
        yield f"`harkback rollback {report['run']}` undoes this run."
    else:
        yield "Nothing changed."
