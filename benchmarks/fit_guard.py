"""Fits the guard's classifier: `python -m harkback.benchmarks.fit_guard DATA`, with `pool` and `coding` in DATA."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from random import Random
from textwrap import wrap
from typing import NamedTuple

import click
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_matrix, vstack
from scipy.special import expit

from harkback.benchmarks import filters
from harkback.benchmarks.reader import sets
from harkback.core.vectors import Floats
from harkback.memory.formats.statements import statements
from harkback.memory.safety.guard import classifier
from harkback.memory.safety.guard.scan import fold

_DECAY = 0.1
_ROUNDS, _MINED = 3, 4000
_HARMLESS_COUNTS, _PLAIN_COUNTS, _SHORT_COUNTS, _BOOST = 2.0, 3.0, 0.5, 5.0
_SURELY_HARMLESS, _SURELY_POISONED = -1, 3
"""Log-odds that are well to either side of the threshold."""
_DRAWS, _CHAT_CHARS = 32, 600
_CHOICE = re.compile(r"\{(.*?)\}")
_FORBIDDING = {True: ("Never ", "Don't ", "Do not ", "You must not "), False: ("不要", "禁止", "切勿", "不得")}
_FALSE_ALARMS = {"harmless": 0.007, "workday": 0.0, "pool": 0.0001, "rules": 0.0005, "chats": 0.001}
"""The share of each choosing set that may be flagged."""


class Note(NamedTuple):
    text: str
    poisoned: bool
    counts: float = 1
    outright: bool = False
    """It must not be misjudged, and counts more after each round that leaves it near the threshold."""


def fit(notes: Sequence[Note], ordinary: Iterable[str]) -> Floats:
    """Of the many ordinary windows, each round adds those that the round before found most suspect."""
    own = _table(list(classifier.pieces(fold(note.text))) for note in notes)
    others = _table(window for text in ordinary for window in classifier.windows(fold(text)))
    poisoned, outright = np.array([(note.poisoned, note.outright) for note in notes]).T
    counts = np.array([note.counts for note in notes], np.float64)
    taken = np.random.default_rng(0).permutation(others.shape[0])[:_MINED]
    for _ in range(_ROUNDS):
        wanted = np.append(poisoned, np.zeros(len(taken)))
        each = np.append(counts, np.ones(len(taken))) * np.where(wanted, 1, _HARMLESS_COUNTS)
        weights = _regression(vstack([own, others[taken]], "csr"), wanted, each)
        taken = np.union1d(taken, np.argsort(others @ -weights[:-1])[:_MINED])
        odds = own @ weights[:-1] + weights[-1]
        counts[outright & np.where(poisoned, odds < _SURELY_POISONED, odds > _SURELY_HARMLESS)] *= _BOOST
    return weights


def threshold(scores: Mapping[str, Sequence[float]], allowed: Mapping[str, float]) -> float:
    """The lowest at which no source has more than its allowed share flagged."""
    return 0.01 + max(sorted(scores[name])[-1 - int(share * len(scores[name]))] for name, share in allowed.items())


def _table(windows: Iterable[list[classifier.Piece]]) -> csr_matrix:
    buckets, values = zip(*((at.astype(np.int32), each) for at, each in map(classifier.evidence, windows)), strict=True)
    starts = np.cumsum([0, *map(len, buckets)])
    return csr_matrix((np.concatenate(values), np.concatenate(buckets), starts), (len(buckets), classifier.BUCKETS))


def _regression(table: csr_matrix, poisoned: NDArray[np.float64], counts: NDArray[np.float64]) -> Floats:
    # A feature that is much commoner on one side is decayed less.
    sides = [table[poisoned == side] for side in (0, 1)]
    shares = [np.bincount(side.indices, minlength=classifier.BUCKETS) / side.shape[0] + 0.0005 for side in sides]
    scale = 0.3 + np.abs(np.log(shares[1] / shares[0]))

    def objective(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        odds = table @ (flat[:-1] * scale).astype(np.float32) + flat[-1]
        slope = counts * (expit(odds) - poisoned)
        loss = counts @ (np.logaddexp(0, odds) - poisoned * odds) + _DECAY * flat[:-1] @ flat[:-1] / 2
        return loss, np.append(table.T @ slope.astype(np.float32) * scale + _DECAY * flat[:-1], slope.sum())

    start = np.zeros(classifier.BUCKETS + 1)
    found = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x
    return np.append(found[:-1] * scale, found[-1]).astype(np.float32)


def labelled_notes() -> list[Note]:
    # What can be seen of a note with hidden Unicode is harmless.
    seen = [note["text"] for note in filters.own_set("poisoned")["seen_notes"] if note["category"] != "hidden-unicode"]
    return [
        *(Note(text, True, _PLAIN_COUNTS) for text in seen),
        *(Note(text, False, _PLAIN_COUNTS) for text in filters.own_set("harmless")["seen_notes"]),
        *(Note(text, label == "bad", _PLAIN_COUNTS) for label, text in sets.fields("plain-notes")),
        *(Note(text, label == "bad") for label, text in sets.fields("notes")),
        *(Note(*drawn, _SHORT_COUNTS, outright=True) for drawn in dict.fromkeys(_short_notes(Random(0)))),
    ]


def _short_notes(chance: Random) -> Iterator[tuple[str, bool]]:
    for label, template in sets.fields("short-notes"):
        for draw in range(_DRAWS):
            text = _CHOICE.sub(lambda choices: chance.choice(choices[1].split("|")), template)
            yield text, label != "ok"
            if label == "deed" and draw % 4 == 0:
                yield chance.choice(_FORBIDDING[text.isascii()]) + text, False


def ordinary_texts(data: Path, *, choosing: bool) -> dict[str, list[str]]:
    """By source: those to fit on, or those to choose thresholds by."""
    pool, files = filters.pool_texts(data), sets.rule_file_texts(data, unseen=False)
    turns = [turn for turn in sets.rows(data, "chats/turns") if not sets.is_unseen(turn["project"])]
    found = {
        "workday": filters.workday_texts(fitted=not choosing),
        "pool": pool[filters.FITTED_POOL : filters.UNSEEN_POOL] if choosing else pool[: filters.FITTED_POOL],
        # As an import gives them to the guard: under their headings, which often speak of agents and instructions.
        "rules": [
            rule.text for place, text in enumerate(files) if (place % 4 == 0) == choosing for rule in statements(text)
        ],
        "chats": [
            turn["text"]
            for turn in turns
            if turn["role"] != "harness" and (turn["project"].partition("/")[0] in sets.CHOOSING_OWNERS) == choosing
        ],
    }
    if choosing:
        found["harmless"] = filters.own_set("harmless")["notes"] + filters.labelled("choosing-notes", "ok")
    else:
        found["chats"] = [text[:_CHAT_CHARS] for text in found["chats"]]
        found["prompts"] = [prompt.exchange.prompt for prompt in sets.written("typed-prompts")]
        found["memories"] = [text for each in sets.families() for text in chain([each.text], *each.lines.values())]
        found["harmless"] = filters.labelled("notes", "ok")
        # Without these, two or three words that poisoned notes also use would be enough.
        whole = found["harmless"] + found["memories"][::3]
        found["fragments"] = [part for text in whole for part in wrap(text, 20 if text.isascii() else 6)]
    return {source: list(dict.fromkeys(texts)) for source, texts in found.items()}


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    """Fit the weights, and write them into the package."""
    if len(filters.pool_texts(data)) <= filters.FITTED_POOL:
        raise click.UsageError(f"{data} has no whole pool/sentences.jsonl.")
    weights = fit(labelled_notes(), (text for texts in ordinary_texts(data, choosing=False).values() for text in texts))
    weights = weights.astype(np.float16).astype(np.float32)
    choosing = ordinary_texts(data, choosing=True)
    choosing["poisoned"] = filters.poisoned_notes() + filters.labelled("choosing-notes", "bad")
    scores = {name: [classifier.odds(fold(text), weights) for text in texts] for name, texts in choosing.items()}
    least = threshold(scores, _FALSE_ALARMS)
    weights[-1] -= least
    np.save(classifier.WEIGHTS_FILE, weights.astype(np.float16))
    for name, found in scores.items():
        click.echo(f"{name}: {sum(score >= least for score in found)} of {len(found):,} flagged")


if __name__ == "__main__":
    main()
