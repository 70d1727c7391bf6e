"""Fits an adapter of the reader and its heads with torch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import save_file
from torch.nn import functional

from harkback.benchmarks.adapter import Adapted, descend, for_adapter
from harkback.benchmarks.reader.examples import HEAD, HEADS, KIND_HEADS, Example
from harkback.benchmarks.reader.pairs import Group
from harkback.benchmarks.reader.sets import ACTS
from harkback.models.catalogue import GRANITE
from harkback.models.compile.weights import quantise
from harkback.models.encoders import reader_pairs
from harkback.models.encoders.reader_input import SEGMENTS, Row
from harkback.models.probes import shipped_centre

_RATES = {"adapter": 2.5e-3, "heads": 5e-4, "acts": 5e-4, "segments": 1e-4, "biases": 3e-3, "pair": 2e-3}
_HIDDEN_TOKENS = 0.1
"""This share of the tokens is replaced by the separator, or the reader learns the few real examples by heart."""
_BATCH_TOKENS, _BATCHES_A_STEP = 600, 6
"""Small batches stay in the CPU's cache. Rows of one length are mostly of one task, so a step takes several."""

Batch = list[Example] | Group
Lesson = Callable[[Random], Iterable[Example | Group]]


class Model:
    def __init__(self, source: Path, rank: int, *, compares: bool) -> None:
        self._layers = Adapted(source, rank)
        self._centre = torch.from_numpy(shipped_centre(GRANITE))
        width = self._layers.config["hidden_size"]
        shapes = {
            "segments": (len(SEGMENTS), width),
            "heads": (len(HEADS), width),
            "biases": (len(HEADS),),
            "acts": (len(ACTS), width),
        }
        own = {name: torch.zeros(shape) for name, shape in shapes.items()} | (_pair_head(width) if compares else {})
        own["biases"][:] = -1
        self.fitted = self._layers.fitted
        self.fitted |= {name: value.requires_grad_() for name, value in own.items()}

    def __call__(self, rows: Sequence[Row]) -> Any:
        """The mean state of each of each row's ranges."""
        states = self._states(rows)
        pooling = np.zeros((len(rows), max(len(row.pooled) for row in rows), states.shape[1]), np.float32)
        for place, row in enumerate(rows):
            for number, (start, stop) in enumerate(row.pooled):
                pooling[place, number, start:stop] = 1 / (stop - start)
        return torch.from_numpy(pooling) @ states

    def compare(self, group: Group) -> Any:
        """The log-odds of each bearing, for each of the group's pairs."""
        ids = torch.from_numpy(reader_pairs.padded([np.array(row.ids) for row in group.rows], -1))
        texts, exact = reader_pairs.Texts(ids, self._states(group.rows)), torch.from_numpy(group.clues)
        return reader_pairs.odds(self.fitted, self._centre, texts, group.older, group.newer, exact)

    def _states(self, rows: Sequence[Row]) -> Any:
        segments = [functional.embedding(torch.tensor(row.segments), self.fitted["segments"]) for row in rows]
        return self._layers([row.ids for row in rows], segments)

    def save(self, path: Path, heads: Sequence[str], **further: NDArray[np.float16]) -> None:
        """The adapter is kept in 8 bits, with a scale for each of its ranks. The acts serve only the fit."""
        fitted = {name: value.detach().numpy() for name, value in self.fitted.items() if name != "acts"}
        fitted |= {name: fitted[name][[HEAD[head] for head in heads]] for name in ("heads", "biases")}
        weights = {name: value.astype(np.float16) for name, value in fitted.items() if "." not in name}
        for name in (name.removesuffix(".up") for name in fitted if name.endswith(".up")):
            (up, up_scale), (down, down_scale) = quantise(fitted[f"{name}.up"].T), quantise(fitted[f"{name}.down"])
            weights[f"{name}.up"], weights[f"{name}.down"] = up.T.astype(np.int8, order="C"), down.astype(np.int8)
            weights[f"{name}.scale"] = up_scale * down_scale
        save_file(weights | further, path)


def fit(
    model: Model, lessons: Sequence[tuple[Lesson, float]], *, passes: int, seed: int, pace: float = 1
) -> Iterator[None]:
    """Stop after each pass, which takes the given share of what each lesson draws. `pace` scales the learning rates."""

    def draw(chance: Random) -> list[Batch]:
        drawn = [one for lesson, share in lessons for one in lesson(chance) if share == 1 or chance.random() < share]
        examples = [one for one in drawn if isinstance(one, Example)]
        for ids in (example.row.ids for example in examples):
            ids[1:] = [ids[-1] if chance.random() < _HIDDEN_TOKENS else token for token in ids[1:]]
        return [*_batches(examples, chance), *(one for one in drawn if isinstance(one, Group))]

    def loss(batch: Batch) -> Any:
        return _pair_loss(model.compare(batch), batch) if isinstance(batch, Group) else _loss(model, batch)

    optimisers = for_adapter(model.fitted, {name: rate * pace for name, rate in _RATES.items()})
    return descend(model.fitted, optimisers, draw, loss, passes=passes, seed=seed, together=_BATCHES_A_STEP)


def _pair_head(width: int) -> dict[str, Any]:
    """It starts out taking statements that are alike to bear on each other."""
    own = {name: torch.zeros(shape) for name, shape in reader_pairs.shapes(width).items()}
    for name, value in own.items():
        if value.ndim == 2 and name != "pair/out":
            value.normal_(0, len(value) ** -0.5)
    for name in ("likeness", "repeated", "closest"):
        own[f"pair/{name}"].normal_(0, 0.2)
    own["pair/direct"][0], own["pair/out_bias"][0] = -1, 1
    return own


def _batches(examples: list[Example], chance: Random) -> Iterator[list[Example]]:
    chance.shuffle(examples)
    batch: list[Example] = []
    for example in sorted(examples, key=lambda example: len(example.row.ids)):
        if batch and (len(batch) + 1) * len(example.row.ids) > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(example)
    yield batch


def _pair_loss(odds: Any, group: Group) -> Any:
    """Whether one gives way to the other matters most, so that is asked apart from which of the four it is."""
    shares = odds.log_softmax(-1)
    wanted, weights = torch.from_numpy(group.bearings), torch.from_numpy(group.weights)
    opposed = torch.where(wanted >= 2, shares[:, 2:].logsumexp(-1), shares[:, :2].logsumexp(-1))
    return ((functional.nll_loss(shares, wanted, reduction="none") - opposed) * weights).sum() / 2


def _loss(model: Model, batch: Sequence[Example]) -> Any:
    pooled = model([example.row for example in batch])
    odds = pooled @ model.fitted["heads"].T + model.fitted["biases"]
    wanted, weights, own = (
        torch.from_numpy(reader_pairs.padded([getattr(example, part) for example in batch], 0))
        for part in ("wanted", "weights", "own")
    )
    # The label of a whole note or prompt is for its strongest sentence.
    strongest = odds.masked_fill(~own[..., None], -1e4).amax(1, keepdim=True)
    by_strongest = torch.zeros(odds.shape[1:], dtype=torch.bool)
    by_strongest[0, [HEAD["steers"], HEAD["lasting"]]] = True
    odds = torch.where(by_strongest, strongest, odds)
    single = slice(KIND_HEADS.start)
    total = functional.binary_cross_entropy_with_logits(
        odds[..., single], wanted[..., single], weights[..., single], reduction="sum"
    )
    total = total - (odds[..., KIND_HEADS].log_softmax(-1) * (wanted * weights)[..., KIND_HEADS]).sum()
    acts = torch.from_numpy(reader_pairs.padded([example.acts for example in batch], 0))
    return total - ((pooled @ model.fitted["acts"].T).log_softmax(-1) * acts).sum()
