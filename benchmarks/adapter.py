"""The default encoder's layers in torch, frozen, with a low-rank adapter on each linear one, and how it is fitted."""

import json
import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from typing import Any, TypeVar

import numpy as np
import torch
from safetensors.torch import load_file
from torch.nn import functional

from harkback.core import threads
from harkback.core.settings import Settings, cache_folder
from harkback.models.catalogue import GRANITE
from harkback.models.compile.modernbert import rope_tables
from harkback.models.encoder import load_encoder
from harkback.models.encoders.granite import GraniteEncoder

log = logging.getLogger(__name__)
Batch = TypeVar("Batch")

_WARM_UP = 0.02
_LEAST_WIDTH = 48
_LINEAR = ("attn.Wqkv", "attn.Wo", "mlp.Wi", "mlp.Wo")
PRECISION = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
"""Of the products. bfloat16 is several times faster on a processor that has it, and ten times slower on others."""


class Adapted:
    """`fitted` holds the adapter under the names that compiling adds it by: each weight gains `up @ down`."""

    def __init__(self, source: Path, rank: int) -> None:
        self.config = json.loads((source / "config.json").read_bytes())
        frozen = load_file(source / GRANITE.weights)
        self._frozen = {name: value.to(PRECISION) for name, value in frozen.items()}
        self._rope = torch.from_numpy(rope_tables(self.config)).repeat(1, 1, 2)
        half = self._rope.shape[-1] // 2
        self._quarter_turn = torch.kron(torch.tensor([[0.0, 1], [-1, 0]]), torch.eye(half))
        self.fitted: dict[str, Any] = {}
        for layer in range(self.config["num_hidden_layers"]):
            for name in (f"layers.{layer}.{linear}" for linear in _LINEAR):
                outputs, inputs = self._frozen[f"{name}.weight"].shape
                self.fitted[f"{name}.down"] = (torch.randn(rank, inputs) * inputs**-0.5).requires_grad_()
                self.fitted[f"{name}.up"] = torch.zeros(outputs, rank, requires_grad=True)

    def __call__(self, rows: Sequence[Sequence[int]], added: Sequence[Any] = ()) -> Any:
        """The last state of each token of each row. `added` goes onto each row's embeddings.

        Short rows are laid end to end, as padding would take a third of the time.
        """
        sizes = [len(row) for row in rows]
        width = max(sizes) if min(sizes) > 0.8 * max(sizes) else max(*sizes, _LEAST_WIDTH)
        ids, owners = np.zeros((2, len(rows) * width), np.int64)
        places, filled = np.zeros((len(rows), max(sizes)), np.int64), [0] * len(rows)
        for number in np.argsort(sizes, kind="stable")[::-1]:
            lane = next(lane for lane, size in enumerate(filled) if size + sizes[number] <= width)
            own = places[number, : sizes[number]] = lane * width + filled[lane] + np.arange(sizes[number])
            ids[own], owners[own] = rows[number], number + 1
            filled[lane] += sizes[number]
        used = np.count_nonzero(filled) * width
        embedded = self._frozen["embeddings.tok_embeddings.weight"][torch.from_numpy(ids[:used])].float()
        if added:
            taken = np.concatenate([own[:size] for own, size in zip(places, sizes, strict=True)])
            embedded = embedded.index_add(0, torch.from_numpy(taken), torch.cat(list(added)))
        states = self._layers(embedded.unflatten(0, (-1, width)), torch.from_numpy(owners[:used].reshape(-1, width)))
        return functional.embedding(torch.from_numpy(places), states.flatten(0, 1))

    def _layers(self, embedded: Any, owners: Any) -> Any:
        """A token sees only those of its own owner."""
        config, length = self.config, owners.shape[1]
        hidden = self._norm(embedded, "embeddings.norm")
        distance = (torch.arange(length)[:, None] - torch.arange(length)).abs()
        everywhere = (owners[:, None, :, None] != owners[:, None, None, :]) * -1e4
        nearby = everywhere + (distance > config["local_attention"] // 2) * -1e4
        for layer in range(config["num_hidden_layers"]):
            name, local = f"layers.{layer}", layer % config["global_attn_every_n_layers"] != 0
            seen = self._norm(hidden, f"{name}.attn_norm") if layer else hidden
            parts = self._linear(seen, f"{name}.attn.Wqkv").unflatten(-1, (3, config["num_attention_heads"], -1))
            queries, keys, values = parts.permute(2, 0, 3, 1, 4).contiguous().float()
            scores = self._turned(queries * keys.shape[-1] ** -0.5, local) @ self._turned(keys, local).mT
            attended = (scores + (nearby if local else everywhere)).softmax(-1) @ values
            hidden = hidden + self._linear(attended.transpose(1, 2).flatten(2), f"{name}.attn.Wo")
            opened, gate = self._linear(self._norm(hidden, f"{name}.mlp_norm"), f"{name}.mlp.Wi").chunk(2, dim=-1)
            hidden = hidden + self._linear(functional.silu(opened) * gate, f"{name}.mlp.Wo")
        return self._norm(hidden, "final_norm")

    def _linear(self, hidden: Any, name: str) -> Any:
        flat = hidden.to(PRECISION).flatten(0, 1)
        down, up = (self.fitted[f"{name}.{part}"].to(PRECISION) for part in ("down", "up"))
        product = torch.addmm(flat @ self._frozen[f"{name}.weight"].T, flat @ down.T, up.T)
        return product.unflatten(0, hidden.shape[:2])

    def _norm(self, hidden: Any, name: str) -> Any:
        scale = self._frozen[f"{name}.weight"].float()
        return functional.layer_norm(hidden, scale.shape, scale, eps=self.config["norm_eps"])

    def _turned(self, heads: Any, local: bool) -> Any:
        cosines, sines = (self._rope[2:] if local else self._rope[:2])[:, : heads.shape[2]]
        return torch.addcmul(heads * cosines, heads @ self._quarter_turn, sines)


def begin(weights: Path, seed: int) -> tuple[GraniteEncoder, Path]:
    """Turn on the log of passes and seed torch. Return the default encoder, and the checkpoint for these weights."""
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    torch.manual_seed(seed)
    encoder = load_encoder(GRANITE.name, Settings().model_folder)
    assert isinstance(encoder, GraniteEncoder)
    checkpoint = cache_folder() / weights.name
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    return encoder, checkpoint


def descend(
    fitted: Mapping[str, Any],
    rates: Mapping[str, float],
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

    chance, optimisers = Random(seed), _optimisers(fitted, rates)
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


def _optimisers(fitted: Mapping[str, Any], rates: Mapping[str, float]) -> list[Any]:
    """Under Adam the adapter learns slowly, and at a higher rate it collapses. Muon evens out each step."""
    adapter = [value for name, value in fitted.items() if "." in name]
    others = [
        {"params": [value], "lr": rates[name.partition("/")[0]]} for name, value in fitted.items() if "." not in name
    ]
    muon = torch.optim.Muon(adapter, rates["adapter"], momentum=0.9, weight_decay=0.5, adjust_lr_fn="match_rms_adamw")
    return [muon, torch.optim.AdamW(others, betas=(0.9, 0.98), fused=True)] if others else [muon]
