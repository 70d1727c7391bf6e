"""What sort of prompt it is. These small models cost microseconds, so they can run before a step."""

import json
from functools import cache
from typing import Literal, get_args

import numpy as np

from harkback.core.text.sentences import sentences
from harkback.core.vectors import Floats, probability
from harkback.models.encoder import Encoder
from harkback.models.encoders import reader_words
from harkback.retrieval.networks import WEIGHTS, Network

Head = Literal["resumes", "topical"]
"""resumes: it asks to carry on with, or about, an earlier session, and does not say what that was.
topical: it has a matter of its own, unlike "commit and push" or "still not working"."""
HEADS: tuple[Head, ...] = get_args(Head)
FILE, ERRANDS_FILE = WEIGHTS / "prompts.json", WEIGHTS / "errands.npy"


def chance(head: Head, encoder: Encoder | None, vector: Floats | None) -> float | None:
    if vector is None or not vector.any() or not is_fitted_on(encoder):
        return None
    return float(probability(_shipped()[1][head](vector[None]))[0])


def is_fitted_on(encoder: Encoder | None) -> bool:
    """Weights for the parts of a vector mean nothing for another encoder's."""
    return encoder is not None and encoder.identity == _shipped()[0]


def is_errand(prompt: str) -> bool:
    """Does each sentence only order, ask or complain? That shows in its letters more than in its vector."""
    return all(reader_words.odds(_errands(), sentence)[0] > 0 for sentence in sentences(prompt))


@cache
def _errands() -> Floats:
    weights: Floats = np.load(ERRANDS_FILE)
    return weights


@cache
def _shipped() -> tuple[str, dict[Head, Network]]:
    saved = json.loads(FILE.read_bytes())
    return saved["encoder"], {head: Network.load(saved[head]) for head in HEADS}
