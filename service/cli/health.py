"""Commands that look after the store."""

from dataclasses import asdict

import click

from harkback.service.cli import render
from harkback.service.cli.context import Context, json_option, pass_context
from harkback.service.cli.import_export import embed, yield_to_agents


@click.command()
@json_option
@pass_context
def status(context: Context, /, as_json: bool) -> None:
    """Show what the store holds."""
    found = context.call("status")
    if as_json:
        return render.as_json(found)
    if link := context.service():
        link.close()
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in found["kinds"].items() if kind != "turn")
    return render.fields(
        {
            "store": f"{found['home']} ({found['bytes'] / 1e6:,.1f} MB)",
            "memories": f"{found['memories']:,} ({kinds})" if kinds else "0",
            "turns": f"{found['turns']:,}",
            **{name: f"{count:,}" for name, count in found["statuses"].items() if name != "active"},
            "projects": len(found["projects"]),
            "hosts": ", ".join(found["hosts"]) or "none connected",
            "capture": found["capture_trouble"] and f"off. {found['capture_trouble']}",
            "service": f"http://127.0.0.1:{link.port} (process {link.pid})" if link else "not running",
            "encoder": found["encoder_trouble"] or found["encoder"],
            "unembedded": (found["unembedded"] and f"{found['unembedded']:,} (`harkback reindex` embeds them)") or None,
        }
    )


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
