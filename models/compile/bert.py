"""Compiles the reranker, a BERT cross-encoder, from safetensors."""

import json
import shutil
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from harkback.core.vectors import Floats
from harkback.models.catalogue import RERANKER
from harkback.models.compile.layers import Layers, Sizes, Tensor, write_fastest
from harkback.models.compile.weights import read_weights
from harkback.models.encoders.cross_encoder import PAIR_TOKENS, Reranker
from harkback.models.probes import PROBES

_LARGEST_MEAN_ERROR = 0.25


def build(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    weights = {name.removeprefix("bert."): value for name, value in read_weights(source / RERANKER.weights).items()}
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    np.save(target / "table.npy", weights["embeddings.word_embeddings.weight"].astype(np.float16))
    np.savez(
        target / "ends.npz",
        places=weights["embeddings.position_embeddings.weight"][: PAIR_TOKENS + 1],
        segments=weights["embeddings.token_type_embeddings.weight"],
        pooler=weights["pooler.dense.weight"].T,
        pooler_bias=weights["pooler.dense.bias"],
        classifier=weights["classifier.weight"].T,
        classifier_bias=weights["classifier.bias"],
    )

    def probe() -> Floats:
        reranker = Reranker(target)
        return np.concatenate(
            [reranker.score(query, PROBES[place : place + 2]) for place, query in enumerate(PROBES[:20])]
        )

    write_fastest(
        target,
        Sizes(config["hidden_size"], config["num_attention_heads"], config["layer_norm_eps"]),
        partial(_graph, config["num_hidden_layers"], weights),
        probe,
        lambda scores, reference: np.abs(scores - reference).mean() <= _LARGEST_MEAN_ERROR,
    )


def _graph(count: int, weights: Mapping[str, Floats], layers: Layers[Tensor]) -> bytes:
    def both(name: str) -> tuple[Floats, Floats]:
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    hidden = layers.norm(layers.embedded, *both("embeddings.LayerNorm"))
    for layer in range(count):
        prefix = f"encoder.layer.{layer}"
        parts = (both(f"{prefix}.attention.self.{part}") for part in ("query", "key", "value"))
        attended = layers.attention(hidden, *map(np.concatenate, zip(*parts, strict=True)))
        if layer == count - 1:
            attended, hidden = layers.first_token(attended), layers.first_token(hidden)
        hidden = layers.add(hidden, layers.linear(attended, *both(f"{prefix}.attention.output.dense")))
        hidden = layers.norm(hidden, *both(f"{prefix}.attention.output.LayerNorm"))
        opened = layers.gelu(layers.linear(hidden, *both(f"{prefix}.intermediate.dense")))
        hidden = layers.add(hidden, layers.linear(opened, *both(f"{prefix}.output.dense"), spiky=True))
        hidden = layers.norm(hidden, *both(f"{prefix}.output.LayerNorm"))
    return layers.serialise(hidden)
