"""Fits the reader's adapter and heads with torch."""

import logging
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from torch.nn import functional

from harkback.benchmarks.reader.examples import Example, Prompts
from harkback.benchmarks.reader.network import Adapted
from harkback.benchmarks.reader.notes import Notes
from harkback.benchmarks.reader.pairs import Group, Pairs
from harkback.benchmarks.reader.sets import ACTS
from harkback.core import threads
from harkback.models.catalogue import GRANITE
from harkback.models.encoders import reader_pairs
from harkback.models.encoders.reader import HEAD, HEADS, KIND_HEADS
from harkback.models.encoders.reader_input import SEGMENTS, Row
from harkback.models.probes import shipped_centre

log = logging.getLogger(__name__)

_RANK = 16
_RATES = {"adapter": 2.5e-3, "heads": 5e-4, "acts": 5e-4, "segments": 1e-4, "biases": 3e-3, "pair": 2e-3}
_WARM_UP = 0.02
_HIDDEN_TOKENS = 0.1
"""This share of the tokens is replaced by the separator, or the reader learns the few real examples by heart."""
_LEAST_WIDTH = 48
_BATCH_TOKENS, _BATCHES_A_STEP = 600, 6
"""Small batches stay in the CPU's cache. Rows of one length are mostly of one task, so a step takes several."""

Batch = list[Example] | Group


@dataclass(frozen=True)
class Lessons:
    prompts: Prompts
    notes: Notes
    pairs: Pairs
    share: float
    """Of the notes and the pairs, how much a pass takes."""

    def batches(self, chance: Random) -> list[Batch]:
        notes = [example for example in self.notes.draw(chance) if chance.random() < self.share]
        groups = [group for group in self.pairs.draw(chance) if chance.random() < self.share]
        examples = [*self.prompts.draw(chance), *notes]
        for ids in (example.row.ids for example in examples):
            ids[1:] = [ids[-1] if chance.random() < _HIDDEN_TOKENS else token for token in ids[1:]]
        return [*_batches(examples, chance), *groups]


class Model:
    def __init__(self, source: Path, words: Any) -> None:
        self._words = torch.from_numpy(words)
        self._layers = Adapted(source, _RANK)
        self._centre = torch.from_numpy(shipped_centre(GRANITE))
        width = self._layers.config["hidden_size"]
        shapes = {
            "segments": (len(SEGMENTS), width),
            "heads": (len(HEADS), width),
            "biases": (len(HEADS),),
            "acts": (len(ACTS), width),
        }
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
        """Short rows are laid end to end, as padding would take a third of the time."""
        sizes = [len(row.ids) for row in rows]
        width = max(sizes) if min(sizes) > 0.8 * max(sizes) else max(*sizes, _LEAST_WIDTH)
        ids, segments, owners = np.zeros((3, len(rows) * width), np.int64)
        places, filled = np.zeros((len(rows), max(sizes)), np.int64), [0] * len(rows)
        for number in np.argsort(sizes, kind="stable")[::-1]:
            lane = next(lane for lane, size in enumerate(filled) if size + sizes[number] <= width)
            own = places[number, : sizes[number]] = lane * width + filled[lane] + np.arange(sizes[number])
            ids[own], segments[own], owners[own] = rows[number].ids, rows[number].segments, number + 1
            filled[lane] += sizes[number]
        used = np.count_nonzero(filled)
        laid = [torch.from_numpy(part.reshape(-1, width)[:used]) for part in (ids, owners, segments)]
        states = self._layers(laid[0], laid[1], functional.embedding(laid[2], self.fitted["segments"]))
        return functional.embedding(torch.from_numpy(places), states.flatten(0, 1))

    def save(self, path: Path) -> None:
        """The adapter is used in 16 bits, and so is saved in them. The acts serve only the fit."""
        weights = {name: value.detach() for name, value in self.fitted.items()} | {"words": self._words}
        del weights["acts"]
        save_file({name: value.half() if "." in name else value for name, value in weights.items()}, path)


def fit(model: Model, lessons: Lessons, *, passes: int, seed: int, path: Path, pace: float = 1) -> None:
    """Save after each pass. `pace` scales the learning rates."""
    chance, optimisers = Random(seed), _optimisers(model)
    groups = [(group, group["lr"] * pace) for optimiser in optimisers for group in optimiser.param_groups]
    # On batches this small, one thread for each is far faster than all threads on one.
    torch.set_num_threads(1)
    with ThreadPoolExecutor(min(threads.FOR_BULK, _BATCHES_A_STEP)) as pool:
        for number in range(passes):
            batches = lessons.batches(chance)
            started, total = time.monotonic(), 0.0
            chance.shuffle(batches)
            for start in range(0, len(batches), _BATCHES_A_STEP):
                step = batches[start : start + _BATCHES_A_STEP]
                total += sum(_gather(model, pool.map(partial(_slopes, model), step)))
                done = (number + (start + len(step) / 2) / len(batches)) / passes
                for group, rate in groups:
                    group["lr"] = rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
                torch.nn.utils.clip_grad_norm_(model.fitted.values(), 200)
                for optimiser in optimisers:
                    optimiser.step()
                    optimiser.zero_grad()
            log.info(
                "Pass %d of %d, %.0f s: %.3f", number + 1, passes, time.monotonic() - started, total / len(batches)
            )
            model.save(path)


def _slopes(model: Model, batch: Batch) -> tuple[float, Sequence[Any]]:
    """The batch's loss, and its slope by each fitted weight that it reaches."""
    loss = _pair_loss(model.compare(batch), batch) if isinstance(batch, Group) else _loss(model, batch)
    return loss.item(), torch.autograd.grad(loss, list(model.fitted.values()), allow_unused=True)


def _gather(model: Model, found: Iterator[tuple[float, Sequence[Any]]]) -> Iterator[float]:
    for loss, slopes in found:
        for weight, slope in zip(model.fitted.values(), slopes, strict=True):
            if slope is not None:
                weight.grad = slope if weight.grad is None else weight.grad + slope
        yield loss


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
