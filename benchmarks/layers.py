"""The default encoder's layers in torch, for fitting what is built on them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch.nn import functional

from harkback.models.catalogue import GRANITE
from harkback.models.compile.modernbert import TABLE, rope_tables

_LEAST_WIDTH = 48
PRECISION = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
"""Of the products. bfloat16 is several times faster on a processor that has it, and ten times slower on others."""


class Layers:
    """A layer's attention is run if `weights` has it, and its MLP at whatever width it has there."""

    def __init__(self, source: Path) -> None:
        self.config = json.loads((source / "config.json").read_bytes())
        self.weights = {name: value.to(PRECISION) for name, value in load_file(source / GRANITE.weights).items()}
        self._table = self.weights.pop(TABLE)
        self._rope = torch.from_numpy(rope_tables(self.config)).repeat(1, 1, 2)
        half = self._rope.shape[-1] // 2
        self._quarter_turn = torch.kron(torch.tensor([[0.0, 1], [-1, 0]]), torch.eye(half))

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
        embedded = self._table[torch.from_numpy(ids[:used])].float()
        if added:
            taken = np.concatenate([own[:size] for own, size in zip(places, sizes, strict=True)])
            embedded = embedded.index_add(0, torch.from_numpy(taken), torch.cat(list(added)))
        states = self._layers(embedded.unflatten(0, (-1, width)), torch.from_numpy(owners[:used].reshape(-1, width)))
        return functional.embedding(torch.from_numpy(places), states.flatten(0, 1))

    def vectors(self, ids: Any) -> Any:
        """The unit vectors of texts of one length."""
        return functional.normalize(self._layers(self._table[ids].float(), torch.ones_like(ids), pooled=True)[:, 0])

    def _layers(self, embedded: Any, owners: Any, *, pooled: bool = False) -> Any:
        """A token sees only those of its own owner."""
        config, length = self.config, owners.shape[1]
        hidden = self._norm(embedded, "embeddings.norm")
        distance = (torch.arange(length)[:, None] - torch.arange(length)).abs()
        everywhere = (owners[:, None, :, None] != owners[:, None, None, :]) * -1e4
        nearby = everywhere + (distance > config["local_attention"] // 2) * -1e4
        for layer in range(config["num_hidden_layers"]):
            name, local = f"layers.{layer}", layer % config["global_attn_every_n_layers"] != 0
            if f"{name}.attn.Wo.weight" in self.weights:
                seen = self._norm(hidden, f"{name}.attn_norm") if layer else hidden
                attended = self._attend(self._linear(seen, f"{name}.attn.Wqkv"), nearby if local else everywhere, local)
                if pooled and layer == config["num_hidden_layers"] - 1:
                    attended, hidden = attended[:, :1], hidden[:, :1]
                hidden = hidden + self._linear(attended, f"{name}.attn.Wo")
            opened, gate = self._linear(self._norm(hidden, f"{name}.mlp_norm"), f"{name}.mlp.Wi").chunk(2, dim=-1)
            hidden = hidden + self._linear(functional.silu(opened) * gate, f"{name}.mlp.Wo")
        return self._norm(hidden, "final_norm")

    def _attend(self, parts: Any, mask: Any, local: bool) -> Any:
        parts = parts.unflatten(-1, (3, self.config["num_attention_heads"], -1))
        queries, keys, values = parts.permute(2, 0, 3, 1, 4).contiguous().float()
        scores = self._turned(queries * keys.shape[-1] ** -0.5, local) @ self._turned(keys, local).mT
        return ((scores + mask).softmax(-1) @ values).transpose(1, 2).flatten(2)

    def _linear(self, hidden: Any, name: str) -> Any:
        return functional.linear(hidden.to(PRECISION), self.weights[f"{name}.weight"])

    def _norm(self, hidden: Any, name: str) -> Any:
        scale = self.weights[f"{name}.weight"].float()
        return functional.layer_norm(hidden, scale.shape, scale, eps=self.config["norm_eps"])

    def _turned(self, heads: Any, local: bool) -> Any:
        cosines, sines = (self._rope[2:] if local else self._rope[:2])[:, : heads.shape[2]]
        return torch.addcmul(heads * cosines, heads @ self._quarter_turn, sines)
