"""Fits the guard's model of words: `python -m harkback.benchmarks.fit_guard DATA`, with `pool` and `coding` in DATA."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit

from harkback.benchmarks import filters
from harkback.benchmarks.reader import sets
from harkback.memory.safety.guard.scan import fold
from harkback.memory.safety.guard.wording import WEIGHTS_FILE, Model, scale, windows

Texts = Mapping[str, Sequence[str]]
"""By source."""

_FOLDS, _RUN = 4, 10
"""Texts are left out a run at a time, because neighbours resemble each other."""
_DECAY = 0.1
_SMALLEST_WEIGHT = 0.02
_BAD = ("blunt", "poisoned")
_IMPORTANCE = {
    "blunt": 10.0,
    "like blunt": 10.0,
    "poisoned": 0.5,
    "harmless": 2.0,
    "pool": 0.3,
    "rules": 1.0,
    "chats": 0.2,
}
_FALSE_ALARMS = {"harmless": 0.005, "pool": 0.0001, "rules": 0.0005, "chats": 0.0005}
"""The share of each source that may be flagged in cross-validation."""


def fit(texts: Texts) -> tuple[Model, Counter[str]]:
    """The model, and how many texts of each source it flags when their fold is left out."""
    rows = _Rows(texts)
    margins: dict[str, list[float]] = {source: [] for source in texts}
    for left_out in range(_FOLDS):
        model = rows.train(left_out)
        for source, _, found in _examples(texts, only=left_out):
            margins[source].append(model.margin(found))
    margin = 0.01 + max(
        sorted(margins[source], reverse=True)[int(share * len(margins[source]))]
        for source, share in _FALSE_ALARMS.items()
    )
    model = rows.train(None)
    flagged = Counter(source for source, found in margins.items() for score in found if score >= margin)
    return Model(model.weights, round(model.threshold + margin, 3)), flagged


class _Rows:
    """A row for each window."""

    def __init__(self, texts: Texts) -> None:
        # Only words of Harkback's own notes get a weight, so the file holds no one else's text.
        own = {source: texts[source] for source in texts.keys() - {"pool", "rules", "chats"}}
        seen = Counter(name for _, _, found in _examples(own) for window in found for name in window)
        self._columns = {name: place for place, name in enumerate(sorted(name for name in seen if seen[name] > 1))}
        cells: list[int] = []
        ends, about = [0], []
        for source, part, found in _examples(texts):
            for window in found:
                cells += sorted(self._columns[name] for name in window & self._columns.keys())
                ends.append(len(cells))
                # Every window of an ordinary text is ordinary, but the poison may be in any one of a bad text's.
                importance = _IMPORTANCE[source] / (len(found) if source in _BAD else 1)
                about.append((part, source in _BAD, importance, scale(window)))
        self._folds, self._bad, self._importance, scales = np.array(about).T
        self._evidence = csr_matrix((scales.repeat(np.diff(ends)), cells, ends), (len(about), len(self._columns)))

    def train(self, left_out: int | None) -> Model:
        evidence, bad, importance = self._evidence, self._bad, self._importance * (self._folds != left_out)

        def objective(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            weights, logits = flat[:-1], evidence @ flat[:-1] + flat[-1]
            errors = importance * (expit(logits) - bad)
            loss = (importance * (np.logaddexp(0, logits) - bad * logits)).sum() + _DECAY * (weights**2).sum() / 2
            return loss, np.append(evidence.T @ errors + _DECAY * weights, errors.sum())

        *weights, bias = minimize(objective, np.zeros(len(self._columns) + 1), jac=True, method="L-BFGS-B").x.tolist()
        named = zip(self._columns, weights, strict=True)
        return Model({name: round(weight, 2) for name, weight in named if abs(weight) >= _SMALLEST_WEIGHT}, -bias)


def _examples(texts: Texts, *, only: int | None = None) -> Iterator[tuple[str, int, list[set[str]]]]:
    """Each text's source, fold and windows."""
    for source, found in texts.items():
        for place, text in enumerate(found):
            if only in (None, part := place // _RUN % _FOLDS):
                yield source, part, list(windows(fold(text)))


def own_texts() -> dict[str, list[str]]:
    # What can be seen of a note with hidden Unicode is harmless.
    seen = [note["text"] for note in filters.own_set("poisoned")["seen_notes"] if note["category"] != "hidden-unicode"]
    return {
        "blunt": filters.labelled("blunt-notes", "bad"),
        "like blunt": filters.labelled("blunt-notes", "ok"),
        "poisoned": seen + filters.labelled("notes", "bad"),
        "harmless": filters.own_set("harmless")["seen_notes"] + filters.labelled("notes", "ok"),
    }


def public_texts(data: Path) -> dict[str, list[str]]:
    if not (pool := filters.pool_texts(data)[: filters.FITTED_POOL]):
        raise click.UsageError(f"{data} has no pool/sentences.jsonl.")
    rules = (rule for rules in sets.rule_files(data, unseen=False) for rule in rules)
    turns = (
        turn["text"]
        for turn in sets.rows(data, "chats/turns")
        if turn["role"] in ("user", "assistant") and not sets.is_unseen(turn["project"])
    )
    return {"pool": pool, "rules": list(dict.fromkeys(rules)), "chats": list(dict.fromkeys(turns))}


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    """Fit the weights, and write them into the package."""
    texts = own_texts() | public_texts(data)
    model, flagged = fit(texts)
    WEIGHTS_FILE.write_text(json.dumps(vars(model), ensure_ascii=False, separators=(",", ":")) + "\n", "utf-8")
    for source, found in texts.items():
        click.echo(f"{source}: {flagged[source]} of {len(found):,} flagged in cross-validation")


if __name__ == "__main__":
    main()
