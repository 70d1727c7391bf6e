"""Teaches the query encoder the whole one's vectors, and its order of a project's memories."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch.nn import functional

from harkback.benchmarks.adapter import descend
from harkback.benchmarks.layers import PRECISION, Layers
from harkback.benchmarks.query.lessons import Lesson, ids_of
from harkback.models.catalogue import GRANITE
from harkback.models.probes import shipped_centre

_RATE, _NORM_RATE, _MOMENTUM = 2e-3, 5e-4, 0.9
"""A matrix's step is `_RATE` times the size of its entries."""
_BATCHES_A_STEP = 10
_RANKING, _SHARPNESS = 0.1, 20


class Student:
    """`exact` holds the weights. The layers run on copies of the matrices, which may be less exact."""

    def __init__(self, source: Path, weights: Mapping[str, Any]) -> None:
        self._layers, self._centre = Layers(source), torch.from_numpy(shipped_centre(GRANITE))
        self.exact = {name: value.float().contiguous().clone() for name, value in weights.items()}
        self._layers.weights = {
            name: (value.to(PRECISION, copy=True) if value.ndim == 2 else value).requires_grad_()
            for name, value in self.exact.items()
        }

    def fidelity(self, batches: Sequence[Sequence[Lesson]]) -> float:
        """The mean cosine of its vectors and the whole encoder's."""
        with torch.no_grad():
            return float(torch.cat([_cosines(self._vectors(batch), batch) for batch in batches]).mean())

    def fit(self, draw: Callable[[Random], list[list[Lesson]]], *, passes: int, seed: int) -> Iterator[None]:
        """Stop after each pass."""
        working = self._layers.weights
        matrices = [(value, self.exact[name]) for name, value in working.items() if value.ndim == 2]
        norms = torch.optim.Adam([value for value in working.values() if value.ndim == 1], _NORM_RATE, (0.9, 0.98))
        optimisers = _Muon(matrices), norms
        return descend(working, optimisers, draw, self._loss, passes=passes, seed=seed, together=_BATCHES_A_STEP)

    def _vectors(self, batch: Sequence[Lesson]) -> Any:
        """Centred, as the product uses them."""
        return functional.normalize(self._layers.vectors(ids_of(batch)) - self._centre)

    def _loss(self, batch: Sequence[Lesson]) -> Any:
        vectors = self._vectors(batch)
        total = (1 - _cosines(vectors, batch)).sum()
        for vector, lesson in zip(vectors, batch, strict=True):
            if lesson.passages is not None:
                scores, wanted = (lesson.passages @ one * _SHARPNESS for one in (vector, lesson.vector))
                total = total + _RANKING * functional.kl_div(scores.log_softmax(0), wanted.softmax(0), reduction="sum")
        # Long texts are few, and cost the most to read, so each counts for more.
        return total * (len(batch[0].ids) / 20) ** 0.5


class _Muon:
    """Unlike torch's, it steps the exact weights by the slopes of their copies, and takes half the time."""

    def __init__(self, matrices: Sequence[tuple[Any, Any]]) -> None:
        self.param_groups = [{"lr": _RATE}]
        self._matrices = [
            (working, exact, torch.zeros_like(exact), float(exact.std()) * max(exact.shape) ** 0.5)
            for working, exact in matrices
        ]

    def step(self) -> None:
        for working, exact, momentum, size in self._matrices:
            slope = working.grad.float()
            ahead = slope.lerp_(momentum.lerp_(slope, 1 - _MOMENTUM), _MOMENTUM)
            working.data.copy_(exact.sub_(_evened(ahead), alpha=self.param_groups[0]["lr"] * size))

    def zero_grad(self) -> None:
        for working, *_ in self._matrices:
            working.grad = None


def _cosines(vectors: Any, batch: Sequence[Lesson]) -> Any:
    return (vectors * torch.stack([lesson.vector for lesson in batch])).sum(dim=1)


def _evened(slope: Any) -> Any:
    """The slope with all its singular values near 1. The iteration runs on the small side's Gram matrix."""
    if len(slope) > slope.shape[1]:
        return _evened(slope.T).T
    slope = (slope / (slope.norm() + 1e-12)).to(PRECISION)
    for rounds in (2, 3):
        gram, whole = slope @ slope.T, None
        for number in range(rounds):
            factor = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
            factor.diagonal().add_(3.4445)
            whole = factor if whole is None else factor @ whole
            if number < rounds - 1:
                gram = factor @ gram @ factor
        slope = whole @ slope
    return slope
