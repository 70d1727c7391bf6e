"""The default encoder's layers in torch, frozen, with a low-rank adapter on each linear layer."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch.nn import functional

from harkback.models.catalogue import GRANITE
from harkback.models.compile.modernbert import rope_tables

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

    def __call__(self, ids: Any, owners: Any, added: Any) -> Any:
        """Every token's last state. A token sees only those of its own owner, and `added` goes onto the embeddings."""
        config, length = self.config, ids.shape[1]
        hidden = self._norm(self._frozen["embeddings.tok_embeddings.weight"][ids].float() + added, "embeddings.norm")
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
