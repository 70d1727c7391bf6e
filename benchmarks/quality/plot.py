"""Draws quality against latency, a panel for each set."""

import math
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import FuncFormatter, NullFormatter

from harkback.benchmarks.figures import Figure

_MARKS = {
    "default": ("o", "#0b7a5c"), "deep": ("D", "#0b7a5c"), "keyword alone": ("s", "#c77d0a"),
    "bigram alone": ("v", "#c77d0a"), "vector alone": ("^", "#2b6cb0"), "plain RRF": ("x", "#666666"),
    "weighted RRF": ("+", "#666666"),
}  # fmt: skip
_MEASURES = ("recall@10", "hit@1", "nDCG@10")


def draw(figures: Sequence[Figure], path: Path) -> None:
    values = {(figure.subject, figure.variant, figure.measure): figure.value for figure in figures}
    panels = {figure.subject: figure.measure for figure in figures if figure.measure in _MEASURES}
    columns = max(1, min(3, len(panels)))
    rows = max(1, math.ceil(len(panels) / columns))
    canvas = Canvas(figsize=(max(7, 3.6 * columns), 2.7 * rows + 0.6), layout="constrained")
    legend = {}
    for place, (subject, measure) in enumerate(panels.items(), start=1):
        axes = canvas.add_subplot(rows, columns, place, xscale="log", xlabel="ms per query, p50", ylabel=measure)
        axes.set_title(subject, parse_math=False)
        for variant, (marker, colour) in _MARKS.items():
            if (subject, variant, measure) in values:
                point = (values[subject, variant, "p50 ms"], values[subject, variant, measure])
                legend[variant] = axes.scatter(*point, marker=marker, color=colour, s=45, zorder=2)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.set_xlim(0.3, 300)
        axes.margins(y=0.12)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    canvas.legend(
        legend.values(), legend.keys(), loc="outside lower center", ncols=min(7, 2 * columns + 2), frameon=False
    )
    canvas.savefig(path, dpi=110)
