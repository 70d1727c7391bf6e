"""What `connect` learns from the session logs that it has imported."""

from datetime import datetime

import click

from harkback.core.kinds import STATEMENT_KINDS
from harkback.service.cli import render
from harkback.service.cli.context import Context

_LISTED = 10
_COUNTED = 10_000


def learn_from_history(context: Context, imported: datetime) -> None:
    """Learn now, and show the result. `imported` is when the import began."""
    store = context.store
    with render.progress_bar("Learning (safe to interrupt)") as update:
        report = store.evolve("review", source=context.source, progress=update)
    if not report.enabled:
        click.echo("\nNothing was learned from your history, as learning is switched off.")
        return
    # A running service may have read some of the prompts first, so the report does not hold everything.
    kinds, statuses = (*STATEMENT_KINDS, "experience"), ("active", "pending")
    records = store.records(all_projects=True, kinds=kinds, statuses=statuses, limit=_COUNTED)  # type: ignore[arg-type]
    new = [record for record in records if record.created >= imported]
    memories = [record for record in new if record.extracted]
    experiences = sum(record.kind == "experience" for record in new)
    if not (memories or experiences):
        click.echo("\nHarkback found nothing new to remember in your history. It learns as you work.")
        return
    found = render.plural(len(memories), "memory", "memories")
    found += f" and {render.plural(experiences, 'command or fix', 'commands and fixes')}" if experiences else ""
    click.echo(f"\nFrom your history, Harkback learned {found}{':' if memories else '.'}")
    memories.sort(key=lambda record: -(record.importance + (record.breadth or 0)))
    for record in memories[:_LISTED]:
        place = render.one_line(record.project or "all projects").replace("\\", "/").rpartition("/")[2]
        label = f"{record.id}  {place}{' (waits for approval)' * (record.status == 'pending')}"
        click.echo(f"  {render.dim(label)}  {render.one_line(record.text)}")
    if len(memories) > _LISTED:
        click.echo(f"  and {len(memories) - _LISTED:,} more")
    click.echo("`harkback list --all-projects` shows them, and `harkback forget ID` removes one that is wrong.")
