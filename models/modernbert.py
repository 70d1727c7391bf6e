"""Compiles the default encoder, a ModernBERT, from safetensors to ONNX."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from harkback.core.vectors import Floats
from harkback.models import vocabulary
from harkback.models.catalogue import GRANITE
from harkback.models.granite import MAX_TOKENS, GraniteEncoder
from harkback.models.graph import PRECISIONS, Graph, Precision, read_weights
from harkback.models.probes import PROBES
from harkback.models.seal import fingerprint

_LEAST_FIDELITY = 0.996


def build(source: Path, target: Path, precisions: Sequence[Precision] = PRECISIONS) -> None:
    """Write the fastest graph that agrees with fp32 on this CPU. Without VNNI, int8 kernels can saturate."""
    config = json.loads((source / "config.json").read_bytes())
    weights = read_weights(source / GRANITE.weights)
    np.save(target / "table.npy", weights["embeddings.tok_embeddings.weight"].astype(np.float16))
    vocabulary.convert(source / "tokenizer.json", target / "vocabulary.npz")
    manifest = {
        "identity": f"{GRANITE.name}@{fingerprint(source / GRANITE.weights)}",
        "first": config["cls_token_id"],
        "last": config["sep_token_id"],
        "reach": config["local_attention"] // 2,
    }

    def attempt(precision: Precision) -> Floats:
        (target / "graph.onnx").write_bytes(_graph(config, weights, precision))
        (target / "manifest.json").write_text(json.dumps(manifest | {"precision": precision}), "utf-8")
        return GraniteEncoder(target).encode(PROBES)

    reference = attempt("full")
    np.save(target / "probe.npy", reference[0])
    for precision in precisions:
        if (attempt(precision) * reference).sum(axis=1).mean() >= _LEAST_FIDELITY:
            return


def _graph(config: Mapping[str, Any], weights: Mapping[str, Floats], precision: Precision) -> bytes:
    """Token embeddings in, the first token's state out. The token table stays outside, on disk."""
    graph = Graph()
    heads, layers, epsilon = config["num_attention_heads"], config["num_hidden_layers"], config["norm_eps"]
    hidden = graph.input("embedded", ["batch", "tokens", config["hidden_size"]])
    window = graph.input("window", [1, 1, "tokens", "tokens"])
    near, far = (
        _rotation(graph, config[f"{span}_rope_theta"], config["hidden_size"] // heads) for span in ("local", "global")
    )
    hidden = graph.norm(hidden, weights["embeddings.norm.weight"], epsilon=epsilon)
    for layer in range(layers):
        prefix = f"layers.{layer}."
        local = layer % config["global_attn_every_n_layers"] != 0
        seen = graph.norm(hidden, weights[f"{prefix}attn_norm.weight"], epsilon=epsilon) if layer else hidden
        projected = graph.linear(seen, weights[f"{prefix}attn.Wqkv.weight"], precision)
        queries, keys, values = graph.ops(3, "Split", projected, axis=-1, num_outputs=3)
        if layer == layers - 1:
            # Only the first token is pooled, so the others need no last layer.
            queries, hidden = graph.first_token(queries), graph.first_token(hidden)
            window = graph.op("Gather", window, graph.constant(np.array([0])), axis=2)
        attended = graph.op(
            "ms.MultiHeadAttention",
            graph.op("ms.RotaryEmbedding", queries, *(near if local else far)),
            graph.op("ms.RotaryEmbedding", keys, *(near if local else far)),
            values,
            *(("", "", window) if local else ()),
            num_heads=heads,
        )
        hidden = graph.op("Add", hidden, graph.linear(attended, weights[f"{prefix}attn.Wo.weight"], precision))
        normed = graph.norm(hidden, weights[f"{prefix}mlp_norm.weight"], epsilon=epsilon)
        opened, gate = (
            graph.linear(normed, half, precision) for half in np.split(weights[f"{prefix}mlp.Wi.weight"], 2)
        )
        gated = graph.op("Mul", graph.op("ms.QuickGelu", opened, alpha=1.0), gate)
        hidden = graph.op("Add", hidden, graph.spiky_linear(gated, weights[f"{prefix}mlp.Wo.weight"], precision))
    return graph.serialise(graph.norm(hidden, weights["final_norm.weight"], epsilon=epsilon))


def _rotation(graph: Graph, theta: float, head_size: int) -> list[str]:
    angles = np.outer(np.arange(MAX_TOKENS), theta ** (-np.arange(0, head_size, 2) / head_size))
    first_position = graph.constant(np.array([0]))
    return [first_position, *(graph.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin))]
