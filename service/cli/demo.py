"""A first look, in a scratch store."""

import tempfile
import time

import click

from harkback.service.cli import render

_MEMORIES = [
    ("fact", "Staging deploys only work from inside the VPN."),
    ("decision", "We keep prices as integer cents, because floats caused rounding errors on invoices."),
    ("lesson", "If the checkout tests hang, a Redis container from an earlier run is still holding port 6379."),
    ("preference", "Commit messages should be short and imperative."),
    ("fact", "订单数据库每天凌晨三点自动备份，备份保留三十天。"),
    ("lesson", "连接池泄漏是因为导出任务出错时没有关闭连接。"),
    ("todo", "Move the product images to the new CDN before March."),
]
_PROMPTS = [
    ("A paraphrase", "what data type do we use for money amounts?"),
    ("Across languages", "how long are the order database backups kept?"),
    ("Nothing to say", "write a haiku about autumn"),
]


@click.command()
def demo() -> None:
    """Fill a scratch store with a small example, and recall from it."""
    import harkback

    with tempfile.TemporaryDirectory() as folder, harkback.open(folder) as store:
        for kind, text in _MEMORIES:
            store.remember(text, kind=kind, project="shop")  # type: ignore[arg-type]
        click.echo(f"A scratch store holds {len(_MEMORIES)} memories, in English and Chinese.")
        # A service loads its parts once, when it starts. Here that is done before the clock runs.
        for _, text in _MEMORIES:
            store.recall(text, project="shop")
        for title, prompt in _PROMPTS:
            started = time.perf_counter()
            block = store.recall(prompt, project="shop")
            took = (time.perf_counter() - started) * 1000
            click.echo(f"\n{click.style(title, bold=True)}: {prompt}  {render.dim(f'({took:.1f} ms)')}")
            click.echo(block.text or "(silence)")
