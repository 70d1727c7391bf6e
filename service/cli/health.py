"""Commands that look after the store."""

from dataclasses import asdict
from datetime import datetime
from itertools import groupby
from typing import Any

import click

from harkback.service.cli import render
from harkback.service.cli.context import Context, json_option, pass_context
from harkback.service.cli.import_export import embed, yield_to_agents

_SHOWN_EACH, _SHOWN_OCCASIONS = 5, 10
_OCCASIONS = {
    "profile": ("At its start", ""),
    "recall": ("For a prompt", 'For "{}"'),
    "call": ("Before a tool call", "Before a tool call that touched {}"),
    "fix": ("After a failure", ""),
}


@click.command()
@json_option
@pass_context
def status(context: Context, /, as_json: bool) -> None:
    """Show what the store holds, and what the last session was given."""
    found, helped = context.call("status"), context.call("helped")
    # Where several projects are worked on side by side, the working directory's session is the one that is meant.
    helped["last"] = context.call("helped", project=context.project(None))["last"] or helped["last"]
    if as_json:
        return render.as_json(found | {"helped": helped})
    if link := context.service():
        link.close()
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in found["kinds"].items() if kind != "turn")
    render.fields(
        {
            "store": f"{found['home']} ({found['bytes'] / 1e6:,.1f} MB)",
            "memories": f"{found['memories']:,} ({kinds})" if kinds else "0",
            "turns": f"{found['turns']:,}",
            **{name: f"{count:,}" for name, count in found["statuses"].items() if name != "active"},
            "projects": len(found["projects"]),
            "hosts": ", ".join(found["hosts"]) or "none connected",
            "capture": found["capture_trouble"] and f"off. {found['capture_trouble']}",
            "service": f"http://127.0.0.1:{link.port} (process {link.pid})" if link else "not running",
            "sync": found["sync"],
            "encoder": found["encoder_trouble"] or found["encoder"],
            "unembedded": (found["unembedded"] and f"{found['unembedded']:,} (`harkback reindex` embeds them)") or None,
            "last 7 days": _week(helped["week"]),
        }
    )
    return _show_session(helped["last"]) if helped["last"] else None


@click.command()
@json_option
@pass_context
def doctor(context: Context, /, as_json: bool) -> None:
    """Check that everything works, and say how to mend what does not."""
    from harkback.service.connecting import doctor as host_checks

    checks = [asdict(check) for check in (*context.store.doctor(), *host_checks.checks(context.store))]
    if as_json:
        render.as_json(checks)
    else:
        for check in checks:
            verdict = click.style("ok  ", fg="green") if check["ok"] else click.style("FAIL", fg="red")
            click.echo(f"{verdict}  {check['name']}: {render.safe(check['message'])}")
    if not all(check["ok"] for check in checks):
        raise SystemExit(1)


@click.command()
@click.option("--vectors", is_flag=True, help="Also embed every passage again.")
@pass_context
def reindex(context: Context, /, vectors: bool) -> None:
    """Rebuild the indexes from the database, and embed what has no vector yet."""
    yield_to_agents()
    context.store.reindex(vectors=vectors)
    embed(context)
    click.echo("The indexes are rebuilt.")


def _week(counts: dict[str, int]) -> str:
    if not any(counts.values()):
        return "nothing was asked"
    prompts = render.plural(counts["recall"] + counts["silence"], "prompt")
    return (
        f"{render.plural(counts['profile'], 'profile')}, recall for {counts['recall']:,} of {prompts}, "
        f"context for {render.plural(counts['call'], 'tool call')}, {render.plural(counts['fix'], 'fix', 'fixes')}"
    )


def _show_session(last: dict[str, Any]) -> None:
    when = f"{datetime.fromisoformat(last['at']).astimezone():%Y-%m-%d %H:%M}"
    place = f" in {render.one_line(last['project'])}" if last["project"] else ""
    click.echo(f"\nThe last session{place} ({when}) was given{':' if last['given'] else ' nothing.'}")
    occasions = [(why, [each["record"] for each in given]) for why, given in groupby(last["given"], _why)]
    for why, records in occasions[-_SHOWN_OCCASIONS:]:
        click.echo(f"  {why}")
        for record in records[:_SHOWN_EACH]:
            # An agent may run this command, and must not learn from it what has been taken back since.
            text = record["text"] if record["status"] == "active" else ""
            click.echo(f"    {render.record_line(record | {'text': text})}".rstrip())
        if records[_SHOWN_EACH:]:
            click.echo(f"    and {len(records) - _SHOWN_EACH:,} more")
    if earlier := occasions[:-_SHOWN_OCCASIONS]:
        click.echo(f"  And more on {render.plural(len(earlier), 'earlier occasion')}, which `harkback ui` shows.")


def _why(given: dict[str, Any]) -> str:
    plain, with_cause = _OCCASIONS[given["occasion"]]
    return with_cause.format(render.one_line(given["cause"], 80)) if given["cause"] else plain
