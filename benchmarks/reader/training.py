"""Fits the reader's adapter and heads with torch."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, TypeVar

import numpy as np
import torch
from safetensors.torch import save_file
from torch.nn import functional

from harkback.benchmarks.reader.examples import Example, Prompts
from harkback.benchmarks.reader.network import Adapted
from harkback.benchmarks.reader.notes import Notes
from harkback.benchmarks.reader.pairs import Group, Pairs
from harkback.models.catalogue import GRANITE
from harkback.models.encoders import reader_pairs
from harkback.models.encoders.reader import HEAD, HEADS, KIND_HEADS
from harkback.models.encoders.reader_input import SEGMENTS, Row
from harkback.models.probes import shipped_centre

log = logging.getLogger(__name__)

T = TypeVar("T")

_RANK = 24
_RATES = {"adapter": 1.4e-3, "heads": 5e-4, "segments": 1e-4, "biases": 3e-3, "pair": 2e-3}
_WARM_UP = 0.02
_SEGMENT_SHARE = 0.2
_ROWS_AT_ONCE = 12
_BATCH_TOKENS, _BATCHES_A_STEP = 600, 6
"""Small batches stay in the CPU's cache. Rows of one length are mostly of one task, so a step takes several."""


@dataclass(frozen=True)
class Lessons:
    prompts: Prompts
    notes: Notes
    pairs: Pairs
    shares: tuple[float, float, float] = (1, 1, 1)
    """How many of each of the three a pass takes."""

    def batches(self, chance: Random) -> list[list[Example] | Group]:
        def some(drawn: Iterator[T], share: float) -> list[T]:
            return [one for one in drawn if share == 1 or chance.random() < share]

        prompts, notes, pairs = self.shares
        examples = [*some(self.prompts.draw(chance), prompts), *some(self.notes.draw(chance), notes)]
        return [*_batches(examples, chance), *some(self.pairs.draw(chance), pairs)]


class Model:
    def __init__(self, source: Path, words: Any) -> None:
        self._words = torch.from_numpy(words)
        self._layers = Adapted(source, _RANK)
        self._centre = torch.from_numpy(shipped_centre(GRANITE))
        width = self._layers.config["hidden_size"]
        shapes = {"segments": (len(SEGMENTS), width), "heads": (len(HEADS), width), "biases": (len(HEADS),)}
        own = {name: torch.zeros(shape) for name, shape in (shapes | reader_pairs.shapes(width)).items()}
        for name, value in own.items():
            if name.startswith("pair/") and value.ndim == 2 and name != "pair/out":
                value.normal_(0, len(value) ** -0.5)
        for name in ("likeness", "repeated", "closest"):
            own[f"pair/{name}"].normal_(0, 0.2)
        # It starts out taking statements that are alike to bear on each other, and most sentences to be none of note.
        own["pair/direct"][0], own["pair/out_bias"][0], own["biases"][:] = -1, 1, -1
        self.fitted = self._layers.fitted
        self.fitted |= {name: value.requires_grad_() for name, value in own.items()}

    def __call__(self, rows: Sequence[Row]) -> Any:
        """The log-odds of each head, for each row and each of its ranges."""
        states = self._states(rows)
        pooling = np.zeros((len(rows), max(len(row.pooled) for row in rows), states.shape[1]), np.float32)
        for place, row in enumerate(rows):
            for number, (start, stop) in enumerate(row.pooled):
                pooling[place, number, start:stop] = 1 / (stop - start)
        return torch.from_numpy(pooling) @ states @ self.fitted["heads"].T + self.fitted["biases"]

    def compare(self, group: Group) -> Any:
        """The log-odds of each bearing, for each of the group's pairs."""
        ids = torch.from_numpy(reader_pairs.padded([np.array(row.ids) for row in group.rows], -1))
        order = np.argsort([len(row.ids) for row in group.rows])
        parts = np.array_split(order, -(-len(order) // _ROWS_AT_ONCE))
        found = [self._states([group.rows[place] for place in part]) for part in parts]
        states = torch.cat([functional.pad(part, (0, 0, 0, ids.shape[1] - part.shape[1])) for part in found])
        texts, exact = reader_pairs.Texts(ids, states[order.argsort()]), torch.from_numpy(group.clues)
        return reader_pairs.odds(self.fitted, self._centre, texts, group.older, group.newer, exact)

    def _states(self, rows: Sequence[Row]) -> Any:
        ids = torch.from_numpy(reader_pairs.padded([np.array(row.ids) for row in rows], -1))
        segments = torch.from_numpy(reader_pairs.padded([np.array(row.segments) for row in rows], 0))
        # Only the segments need slopes through the lowest layers, and they are few enough to learn from some batches.
        with torch.set_grad_enabled(bool(torch.rand(()) < _SEGMENT_SHARE)):
            added = functional.embedding(segments, self.fitted["segments"])
        return self._layers(ids.clip(min=0), ids >= 0, added)

    def save(self, path: Path) -> None:
        """The adapter is used in 16 bits, and so is saved in them."""
        weights = {name: value.detach() for name, value in self.fitted.items()} | {"words": self._words}
        save_file({name: value.half() if "." in name else value for name, value in weights.items()}, path)


def fit(model: Model, lessons: Lessons, *, passes: int, seed: int, path: Path, pace: float = 1) -> None:
    """Save after each pass. `pace` scales the learning rates."""
    chance = Random(seed)
    optimisers = _optimisers(model)
    groups = [(group, group["lr"] * pace) for optimiser in optimisers for group in optimiser.param_groups]
    for number in range(passes):
        batches = lessons.batches(chance)
        started, total = time.monotonic(), 0.0
        chance.shuffle(batches)
        for place, batch in enumerate(batches, start=1):
            loss = _pair_loss(model.compare(batch), batch) if isinstance(batch, Group) else _loss(model, batch)
            loss.backward()
            total += loss.item()
            if place % _BATCHES_A_STEP == 0:
                done = (number + place / len(batches)) / passes
                for group, rate in groups:
                    group["lr"] = rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
                torch.nn.utils.clip_grad_norm_(model.fitted.values(), 200)
                for optimiser in optimisers:
                    optimiser.step()
                    optimiser.zero_grad()
            if place % 200 == 0:
                elapsed = time.monotonic() - started
                log.info("Pass %d, batch %d of %d, %.0f s: %.3f", number + 1, place, len(batches), elapsed, total / 200)
                total = 0
        model.save(path)


def _optimisers(model: Model) -> list[Any]:
    """Under Adam the adapter learns slowly, and at a higher rate it collapses. Muon evens out each step."""
    adapter = [value for name, value in model.fitted.items() if "." in name]
    others = [
        {"params": [value], "lr": _RATES[name.partition("/")[0]]}
        for name, value in model.fitted.items()
        if "." not in name
    ]
    return [
        torch.optim.Muon(adapter, lr=_RATES["adapter"], momentum=0.9, weight_decay=0.5, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, betas=(0.9, 0.98), fused=True),
    ]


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
    total = 0
    for found, example in zip(model([example.row for example in batch]), batch, strict=True):
        wanted, weights = torch.from_numpy(example.wanted), torch.from_numpy(example.weights)
        found = found[: len(wanted)].clone()
        for head in (HEAD["steers"], HEAD["lasting"]):
            # The label of a whole note or prompt is for its strongest sentence.
            if weights[0, head]:
                own = [place for place, one in enumerate(example.row.sentences, start=1) if one.part == "prompt"]
                found[0, head] = found[own or slice(1, None), head].clone().max()
        single = slice(KIND_HEADS.start)
        total += functional.binary_cross_entropy_with_logits(
            found[:, single], wanted[:, single], weights[:, single], reduction="sum"
        )
        total -= (found[:, KIND_HEADS].log_softmax(-1) * (wanted * weights)[:, KIND_HEADS]).sum()
    return total
