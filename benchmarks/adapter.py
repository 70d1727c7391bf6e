"""A low-rank adapter on each linear layer of the default encoder, and how such weights are fitted."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from typing import Any, TypeVar

import torch

from harkback.benchmarks.layers import PRECISION, Layers
from harkback.core import threads
from harkback.core.settings import Settings, cache_folder
from harkback.models.encoder import load_whole
from harkback.models.encoders.granite import GraniteEncoder

log = logging.getLogger(__name__)
Batch = TypeVar("Batch")

_WARM_UP = 0.02
_LINEAR = ("attn.Wqkv", "attn.Wo", "mlp.Wi", "mlp.Wo")


class Adapted(Layers):
    """`fitted` holds the adapter under the names that compiling adds it by: each weight gains `up @ down`."""

    def __init__(self, source: Path, rank: int) -> None:
        super().__init__(source)
        self.fitted: dict[str, Any] = {}
        for layer in range(self.config["num_hidden_layers"]):
            for name in (f"layers.{layer}.{linear}" for linear in _LINEAR):
                outputs, inputs = self.weights[f"{name}.weight"].shape
                self.fitted[f"{name}.down"] = (torch.randn(rank, inputs) * inputs**-0.5).requires_grad_()
                self.fitted[f"{name}.up"] = torch.zeros(outputs, rank, requires_grad=True)

    def _linear(self, hidden: Any, name: str) -> Any:
        flat = hidden.to(PRECISION).flatten(0, 1)
        down, up = (self.fitted[f"{name}.{part}"].to(PRECISION) for part in ("down", "up"))
        return torch.addmm(super()._linear(flat, name), flat @ down.T, up.T).unflatten(0, hidden.shape[:2])


def begin(weights: Path, seed: int) -> tuple[GraniteEncoder, Path]:
    """Turn on the log of passes and seed torch. Return the default encoder, and the checkpoint for these weights."""
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    torch.manual_seed(seed)
    encoder = load_whole(None, Settings().model_folder)
    checkpoint = cache_folder() / weights.name
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    return encoder, checkpoint


def descend(
    fitted: Mapping[str, Any],
    optimisers: Sequence[Any],
    draw: Callable[[Random], list[Batch]],
    loss: Callable[[Batch], Any],
    *,
    passes: int,
    seed: int,
    together: int,
) -> Iterator[None]:
    """Stop after each pass over what `draw` gives. A step takes `together` batches."""

    def slopes(batch: Batch) -> tuple[float, Sequence[Any]]:
        found = loss(batch)
        return found.item(), torch.autograd.grad(found, list(fitted.values()), allow_unused=True)

    chance = Random(seed)
    groups = [(group, group["lr"]) for optimiser in optimisers for group in optimiser.param_groups]
    # On batches this small, one thread for each is far faster than all threads on one.
    torch.set_num_threads(1)
    with ThreadPoolExecutor(min(threads.FOR_BULK, together)) as pool:
        for number in range(passes):
            batches = draw(chance)
            started, total = time.monotonic(), 0.0
            chance.shuffle(batches)
            for start in range(0, len(batches), together):
                step = batches[start : start + together]
                total += sum(_gather(fitted, pool.map(slopes, step)))
                done = (number + (start + len(step) / 2) / len(batches)) / passes
                for group, rate in groups:
                    group["lr"] = rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
                torch.nn.utils.clip_grad_norm_(fitted.values(), 200)
                for optimiser in optimisers:
                    optimiser.step()
                    optimiser.zero_grad()
            seconds = time.monotonic() - started
            log.info("Pass %d of %d, %.0f s: %.3f", number + 1, passes, seconds, total / len(batches))
            yield


def _gather(fitted: Mapping[str, Any], found: Iterator[tuple[float, Sequence[Any]]]) -> Iterator[float]:
    for loss, slopes in found:
        for weight, slope in zip(fitted.values(), slopes, strict=True):
            if slope is not None:
                weight.grad = slope if weight.grad is None else weight.grad + slope
        yield loss


def for_adapter(fitted: Mapping[str, Any], rates: Mapping[str, float]) -> list[Any]:
    """Under Adam the adapter learns slowly, and at a higher rate it collapses. Muon evens out each step."""
    adapter = [value for name, value in fitted.items() if "." in name]
    others = [
        {"params": [value], "lr": rates[name.partition("/")[0]]} for name, value in fitted.items() if "." not in name
    ]
    muon = torch.optim.Muon(adapter, rates["adapter"], momentum=0.9, weight_decay=0.5, adjust_lr_fn="match_rms_adamw")
    return [muon, torch.optim.AdamW(others, betas=(0.9, 0.98), fused=True)] if others else [muon]
