"""Trains a relevance network to order each query's candidates and to state their chances, both at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from harkback.core.vectors import Floats, Mask, probability
from harkback.retrieval.networks import Network


@dataclass(frozen=True)
class Lesson:
    """One query's candidates."""

    evidence: Floats
    right: Mask | Floats
    """Whether each is right, or the chance that it is."""
    weight: float = 1.0


def train(lessons: Sequence[Lesson], *, hidden: int, decay: float, steps: int, additive: Sequence[int] = ()) -> Network:
    """The `additive` features bypass the hidden layer, so that each always pushes the same way."""
    raw = np.concatenate([lesson.evidence for lesson in lessons])
    mean, spread = raw.mean(axis=0), raw.std(axis=0).clip(0.15)
    objective = _Objective((raw - mean) / spread, lessons, hidden, decay, additive)
    start = np.random.default_rng(0).normal(0, 0.05, (raw.shape[1] + 2) * hidden + raw.shape[1] + 1)
    start[-1] = -5
    fitted = objective.network(minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": steps}).x)
    # The scaling is folded into the weights, so that the product applies them to raw evidence.
    inner, direct = fitted.inner / spread[:, None], fitted.direct / spread
    return Network(inner, fitted.inner_bias - mean @ inner, fitted.outer, direct, fitted.bias - mean @ direct)


class _Objective:
    """Cross-entropy of each candidate's own chance, plus that of a softmax over each query that has an answer."""

    def __init__(
        self, evidence: Floats, lessons: Sequence[Lesson], hidden: int, decay: float, additive: Sequence[int]
    ) -> None:
        self._inward = np.ones((evidence.shape[1], 1), np.float32)
        self._inward[list(additive)] = 0
        self._evidence, self._hidden, self._decay = evidence, hidden, decay
        self._sizes = np.array([len(lesson.right) for lesson in lessons])
        self._starts = self._sizes.cumsum() - self._sizes
        self._right = np.concatenate([lesson.right for lesson in lessons]).astype(np.float32)
        weights = np.array([lesson.weight for lesson in lessons], np.float32)
        self._weights = (weights / weights.sum()).repeat(self._sizes)
        answers = np.add.reduceat(self._right, self._starts).repeat(self._sizes)
        self._targets, self._answered = self._right / answers.clip(1), answers.clip(max=1)

    def network(self, flat: NDArray[np.float64]) -> Network:
        features, hidden = self._evidence.shape[1], self._hidden
        inner, *rest = np.split(flat.astype(np.float32), np.cumsum([features * hidden, hidden, hidden, features]))
        return Network(inner.reshape(features, hidden) * self._inward, *rest)

    def __call__(self, flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        network = self.network(flat)
        hidden = np.tanh(self._evidence @ network.inner + network.inner_bias)
        odds = hidden @ network.outer + self._evidence @ network.direct + network.bias
        shifted = odds - np.maximum.reduceat(odds, self._starts).repeat(self._sizes)
        log_shares = shifted - np.log(np.add.reduceat(np.exp(shifted), self._starts)).repeat(self._sizes)
        losses = np.logaddexp(0, odds) - self._right * odds - self._targets * log_shares
        slope = self._weights * (probability(odds) - self._right + self._answered * np.exp(log_shares) - self._targets)
        back = (1 - hidden * hidden) * slope[:, None]
        gradient = np.concatenate(
            [
                (self._evidence.T @ back * network.outer * self._inward).ravel(),
                back.sum(axis=0) * network.outer,
                slope @ hidden,
                slope @ self._evidence,
                [slope.sum()],
            ]
        )
        decayed = np.append(flat[:-1], 0)
        loss = float(losses.astype(np.float64) @ self._weights) + self._decay * float(decayed @ decayed) / 2
        return loss, gradient + self._decay * decayed
