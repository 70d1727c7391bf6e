"""Prints operations' results for people. Stored text never reaches the terminal as control codes or markup."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import click

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LINE_CHARS = 300


def as_json(value: Any) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, indent=2).encode())


def safe(text: str) -> str:
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, width: int = _LINE_CHARS) -> str:
    text = safe(" ".join(text.split()))
    return text if len(text) <= width else f"{text[: width - 1]}…"


def dim(text: str) -> str:
    return click.style(text, dim=True)


def day(moment: str) -> str:
    return datetime.fromisoformat(moment).astimezone().date().isoformat()


def plural(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def record_line(record: dict[str, Any]) -> str:
    """Serves a hit as well."""
    status = "" if record["status"] == "active" else f" ({record['status']})"
    label = f"{record['id']}  {day(record['at'])}  {record['role'] or record['kind']}{status}"
    label += f"  from {one_line(record['written_by'], 63)}" if record.get("written_by") else ""
    return f"{dim(label)}  {one_line(record['text'])}"


def explanation(why: dict[str, Any]) -> str:
    channels = [
        f"{name} #{why[name]['rank']} ({why[name]['score']:.2f})" if name in why else f"{name} -"
        for name in ("keyword", "bigram", "vector")
    ]
    boosts = [f"{name} {value:+.2f}" for name, value in why["boosts"].items()]
    outdated = [f"outdated by {why['outdated_by']}"] if "outdated_by" in why else []
    return ", ".join([*channels, f"rrf {why['rrf']:.2f}", *boosts, *outdated])


def fields(values: dict[str, Any]) -> None:
    """Names and values in two columns, without the empty ones."""
    shown = {name: value for name, value in values.items() if value not in (None, "", [], {})}
    width = max(map(len, shown), default=0)
    for name, value in shown.items():
        if isinstance(value, list):
            value = ", ".join(map(str, value))
        elif isinstance(value, dict):
            value = json.dumps(value, ensure_ascii=False)
        click.echo(f"{dim(name.ljust(width))}  {one_line(str(value), 2000)}")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[..., None]]:
    """Yields `update(done, total=None)`. The bar is drawn on standard error, if that is a terminal."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total=None: bar.update(task, completed=done, total=total)
