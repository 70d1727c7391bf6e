"""Fits the reader's regression over runs of letters."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit

from harkback.benchmarks.reader.sets import Family, Labelled
from harkback.models.encoders import reader_words
from harkback.models.encoders.reader_input import typed_sentences

_DECAY = 0.15
_MOST_SENTENCES = 8

_Line = tuple[str, float, float]
"""A text, the chance that it should get, and how much it counts."""


def fit(prompts: Sequence[Labelled], families: Sequence[Family]) -> NDArray[np.float16]:
    # Of a written prompt with a grade, it is known only whether it lasts.
    flagged = [one for one in prompts if one.project or one.graded is None]
    lines = {
        "lasting": list(_sentences(prompts, families)),
        "undoes": [(one.exchange.prompt, float("undo" in one.flags), 1.0) for one in flagged],
        "momentary": [(one.exchange.prompt, float("moment" in one.flags), 1.0) for one in flagged],
    }
    return np.column_stack([regression(lines[head]) for head in reader_words.HEADS]).astype(np.float16)


def _sentences(prompts: Sequence[Labelled], families: Sequence[Family]) -> Iterator[_Line]:
    for labelled in prompts:
        # "B" lasts only through the reply that it answers.
        if labelled.leans_on_reply:
            continue
        for start, stop in typed_sentences(prompt := labelled.exchange.prompt)[:_MOST_SENTENCES]:
            yield prompt[start:stop], labelled.lasting(start, stop), 2 if labelled.project else 1
    for family in families:
        yield from ((text, 1, 0.1) for text in (family.text, *family.lines["r"], *family.lines["w"]))
        yield from ((text, 0, 0.15) for text in family.lines["t"])


def regression(lines: Sequence[_Line]) -> NDArray[np.float64]:
    found = [reader_words.runs(text) for text, _, _ in lines]
    sizes, columns = np.array(list(map(len, found))), np.concatenate(found)
    # A rare run is decayed less, as it says more.
    rarity = np.log(len(lines) / (np.bincount(columns, minlength=reader_words.BUCKETS) + 2)) / 5
    values = (sizes**-0.5).repeat(sizes) * rarity[columns]
    table = csr_matrix((values, columns, np.append(0, sizes.cumsum())), (len(lines), reader_words.BUCKETS))
    wanted, weights = np.array([line[1:] for line in lines]).T

    def objective(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        odds = table @ flat[:-1] + flat[-1]
        slope = weights * (expit(odds) - wanted)
        loss = weights @ (np.logaddexp(0, odds) - wanted * odds) + _DECAY * flat[:-1] @ flat[:-1] / 2
        return float(loss), np.append(table.T @ slope + _DECAY * flat[:-1], slope.sum())

    start = np.zeros(reader_words.BUCKETS + 1)
    fitted: NDArray[np.float64] = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x
    fitted[:-1] *= rarity
    return fitted
