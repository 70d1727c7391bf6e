"""The small network that turns a candidate's evidence into the log-odds that it answers the query."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from harkback.core.vectors import Floats

WEIGHTS = Path(__file__).parent / "data"


@dataclass(frozen=True, slots=True)
class Network:
    """One hidden layer beside a linear path."""

    inner: Floats
    inner_bias: Floats
    outer: Floats
    direct: Floats
    bias: Floats

    def __call__(self, evidence: Floats) -> Floats:
        hidden = np.tanh(evidence @ self.inner + self.inner_bias)
        odds: Floats = hidden @ self.outer + evidence @ self.direct + self.bias
        return odds


@cache
def shipped(name: str) -> Network:
    saved = json.loads((WEIGHTS / f"{name}.json").read_bytes())
    return Network(**{part: np.array(values, np.float32) for part, values in saved["weights"].items()})


def probability(odds: Floats) -> Floats:
    found: Floats = 1 / (1 + np.exp(-np.maximum(odds, -60)))
    return found
