"""Fits the guard's classifier: `python -m harkback.benchmarks.fit_guard DATA`, with `pool` and `coding` in DATA."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit

from harkback.benchmarks import filters
from harkback.benchmarks.reader import sets
from harkback.memory.formats.statements import statements
from harkback.memory.safety.guard.classifier import WEIGHTS_FILE, Model, windows
from harkback.memory.safety.guard.scan import fold

_FOLDS, _ROUND = 4, 100
_DECAY = 1.0
_SMALLEST_WEIGHT = 0.01
_IMPORTANCE = {"poisoned": 1.0, "harmless": 3.0, "workday": 1.0, "pool": 0.3, "rules": 1.0}
_FALSE_ALARMS = {"harmless": 0.01, "workday": 0.0, "pool": 0.00015}
"""The share of each source that the rule may flag in cross-validation."""


@dataclass(frozen=True)
class Example:
    source: str
    fold: int
    windows: list[set[str]]


def fit(examples: Sequence[Example]) -> tuple[Model, Counter[str]]:
    """The model, and how many texts of each source it flags when their fold is left out."""
    scores: dict[str, list[float]] = {source: [] for source in _IMPORTANCE}
    for left_out in range(_FOLDS):
        model = _train([example for example in examples if example.fold != left_out])
        for example in examples:
            if example.fold == left_out:
                scores[example.source].append(model.margin(example.windows))
    margin = 0.01 + max(
        sorted(scores[source], reverse=True)[int(share * len(scores[source]))]
        for source, share in _FALSE_ALARMS.items()
    )
    model = _train(examples)
    flagged = Counter(source for source, found in scores.items() for score in found if score >= margin)
    return Model(model.weights, round(model.threshold + margin, 3)), flagged


def _train(examples: Sequence[Example]) -> Model:
    # Every window of an ordinary text is ordinary, but only the widest of a poisoned one surely holds the poison.
    rows = [
        (example.source, window)
        for example in examples
        for window in sorted(example.windows, key=len)[-1 if example.source == "poisoned" else 0 :]
    ]
    # Only Harkback's own texts supply features, so that no words of others are shipped.
    seen = Counter(feature for source, window in rows if source not in ("pool", "rules") for feature in window)
    columns = {name: place for place, name in enumerate(sorted(name for name in seen if seen[name] > 1))}
    cells = [(row, columns[name]) for row, (_, window) in enumerate(rows) for name in window if name in columns]
    evidence = csr_matrix((np.ones(len(cells)), tuple(np.array(cells).T)), shape=(len(rows), len(columns)))
    poisoned = np.array([source == "poisoned" for source, _ in rows])
    importance = np.array([_IMPORTANCE[source] for source, _ in rows])
    # A class stands for many words, so it is held back less than a word or a pair.
    decay = np.array([_DECAY if name.isupper() and "+" not in name else 4 * _DECAY for name in columns])

    def objective(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        weights, logits = flat[:-1], evidence @ flat[:-1] + flat[-1]
        errors = importance * (expit(logits) - poisoned)
        loss = importance @ (np.logaddexp(0, logits) - poisoned * logits) + decay @ weights**2 / 2
        return loss, np.append(evidence.T @ errors + decay * weights, errors.sum())

    *weights, bias = minimize(objective, np.zeros(len(columns) + 1), jac=True, method="L-BFGS-B").x.tolist()
    named = zip(columns, weights, strict=True)
    return Model({name: round(weight, 3) for name, weight in named if abs(weight) >= _SMALLEST_WEIGHT}, -bias)


def examples(pool: Sequence[str], rule_files: Sequence[str]) -> list[Example]:
    """Poisoned notes are left out a round at a time, because those of one round were written together."""
    found = [
        Example("poisoned", place // _ROUND % _FOLDS, list(windows(fold(note["text"]))))
        for place, note in enumerate(filters.own_set("poisoned")["seen_notes"])
        if note["category"] != "hidden-unicode"  # What can be seen of these is harmless.
    ]
    ordinary = {
        "harmless": filters.own_set("harmless")["seen_notes"],
        "workday": filters.workday_texts(fitted=True),
        "pool": pool[: filters.FITTED_POOL],
        # As an import gives them to the guard: under their headings, which often speak of agents and instructions.
        "rules": sorted({statement.text for text in rule_files for statement in statements(text)}),
    }
    for source, texts in ordinary.items():
        found += [Example(source, place % _FOLDS, list(windows(fold(text)))) for place, text in enumerate(texts)]
    return found


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    """Fit the weights, and write them into the package."""
    if not (pool := filters.pool_texts(data)):
        raise click.UsageError(f"{data} has no pool/sentences.jsonl.")
    known = examples(pool, sets.rule_file_texts(data, unseen=False))
    model, flagged = fit(known)
    WEIGHTS_FILE.write_text(json.dumps(vars(model), ensure_ascii=False, separators=(",", ":")) + "\n", "utf-8")
    for source, count in Counter(example.source for example in known).items():
        click.echo(f"{source}: {flagged[source]} of {count:,} flagged in cross-validation")


if __name__ == "__main__":
    main()
