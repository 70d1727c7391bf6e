"""A benchmark's results: printing, saving, and comparing with an earlier run.

`--compare` fails if a share is 0.01 worse, a size in MB is a tenth larger, or a ratio of times is a quarter worse (at
p95, three fifths). Plain times are not compared.
"""

import json
import os
import platform
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from rich import box
from rich.console import Console
from rich.markup import escape
from rich.table import Table

import harkback

Sort = Literal["share", "error", "speedup", "cost", "size", "plain"]
"""share and error lie in 0 to 1. speedup and cost are ratios of times in one run. size is in megabytes.
plain depends on the machine."""

_SHARE_SLACK, _SIZE_SLACK, _RATIO_SLACK, _TAIL_SLACK = 0.01, 1.1, 1.25, 1.6


@dataclass(frozen=True)
class Figure:
    subject: str
    variant: str
    measure: str
    value: float
    sort: Sort
    held_out: float | None = None
    """The same on the half that the ranking was not fitted on."""

    def __str__(self) -> str:
        if self.sort in ("share", "error"):
            return f"{self.value:.3f}" + ("" if self.held_out is None else f" ({self.held_out:.3f})")
        number = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.2f}"
        return number if self.sort in ("size", "plain") else f"{number}x"

    def is_worse_than(self, old: float) -> bool:
        slack = _TAIL_SLACK if "p95" in self.measure else _RATIO_SLACK
        return {
            "share": self.value < old - _SHARE_SLACK,
            "error": self.value > old + _SHARE_SLACK,
            "speedup": self.value < old / slack,
            "cost": self.value > old * slack,
            "size": self.value > old * _SIZE_SLACK,
            "plain": False,
        }[self.sort]


def show(figures: Sequence[Figure]) -> None:
    """A table for each subject, with a row for each variant."""
    console = Console(width=None if Console().is_terminal else 200)
    for subject in dict.fromkeys(figure.subject for figure in figures):
        cells = {(figure.variant, figure.measure): str(figure) for figure in figures if figure.subject == subject}
        measures = list(dict.fromkeys(measure for _, measure in cells))
        table = Table(escape(subject), *measures, box=box.SIMPLE_HEAD)
        for variant in dict.fromkeys(variant for variant, _ in cells):
            table.add_row(variant, *(cells.get((variant, measure), "") for measure in measures))
        console.print(table)


def save(figures: Sequence[Figure], path: Path) -> None:
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    rows = ",\n".join(json.dumps(asdict(figure) | {"value": round(figure.value, 4)}) for figure in figures)
    try:
        path.write_text(
            f'{{"harkback": "{harkback.__version__}", "machine": "{machine}", "figures": [\n{rows}\n]}}\n', "utf-8"
        )
    except OSError as error:
        raise harkback.InputError(f"{path} cannot be written: {error.strerror}.") from None


def load(path: Path) -> dict[tuple[str, str, str], float]:
    try:
        rows = json.loads(path.read_bytes())["figures"]
        return {(row["subject"], row["variant"], row["measure"]): float(row["value"]) for row in rows}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise harkback.InputError(f"{path} is not a benchmark's JSON: {error}") from None


def regressions(figures: Sequence[Figure], old: dict[tuple[str, str, str], float]) -> list[str]:
    shared = [
        (figure, old[key]) for figure in figures if (key := (figure.subject, figure.variant, figure.measure)) in old
    ]
    if not any(figure.sort != "plain" for figure, _ in shared):
        raise harkback.InputError("The earlier run has no figure in common with this one.")
    return [
        f"{figure.subject}, {figure.variant}, {figure.measure}: {figure.value:.3f}, was {before:.3f}"
        for figure, before in shared
        if figure.is_worse_than(before)
    ]
