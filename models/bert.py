"""Compiles the reranker, a BERT cross-encoder, from safetensors to ONNX."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from harkback.core.vectors import Floats
from harkback.models.catalogue import RERANKER
from harkback.models.onnx_graph import PRECISIONS, Graph, Precision
from harkback.models.probes import PROBES
from harkback.models.reranker import Reranker
from harkback.models.weights import read_weights

_LARGEST_MEAN_ERROR = 0.25


def build(source: Path, target: Path) -> None:
    """Write the fastest graph that agrees with fp32 on this CPU."""
    config = json.loads((source / "config.json").read_bytes())
    weights = {name.removeprefix("bert."): value for name, value in read_weights(source / RERANKER.weights).items()}
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")

    def attempt(precision: Precision) -> Floats:
        (target / "graph.onnx").write_bytes(_graph(config, weights, precision))
        reranker = Reranker(target)
        return np.concatenate(
            [reranker.score(query, PROBES[place : place + 2]) for place, query in enumerate(PROBES[:20])]
        )

    reference = attempt("full")
    np.save(target / "probe.npy", reference[0])
    for precision in PRECISIONS:
        if np.abs(attempt(precision) - reference).mean() <= _LARGEST_MEAN_ERROR:
            return


def _graph(config: Mapping[str, Any], weights: Mapping[str, Floats], precision: Precision) -> bytes:
    graph = Graph()

    def dense(hidden: str, name: str, precision: Precision = precision) -> str:
        return graph.linear(hidden, weights[f"{name}.weight"], precision, weights[f"{name}.bias"])

    def norm(hidden: str, added: str, name: str) -> str:
        scale, bias = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
        return graph.norm(graph.op("Add", hidden, added), scale, bias, epsilon=config["layer_norm_eps"])

    def embedded(table: str, name: str, shape: list[int | str]) -> str:
        halves = graph.constant(weights[f"embeddings.{table}_embeddings.weight"].astype(np.float16))
        return graph.op("Cast", graph.op("Gather", halves, graph.input(name, shape, integers=True)), to=1)

    where = graph.op("Add", embedded("position", "places", ["tokens"]), embedded("token_type", "segments", ["tokens"]))
    hidden = norm(embedded("word", "ids", ["batch", "tokens"]), where, "embeddings")
    for layer in range(config["num_hidden_layers"]):
        prefix = f"encoder.layer.{layer}"
        keys, values = (dense(hidden, f"{prefix}.attention.self.{part}") for part in ("key", "value"))
        if layer == config["num_hidden_layers"] - 1:
            hidden = graph.first_token(hidden)
        queries = dense(hidden, f"{prefix}.attention.self.query")
        attended = graph.op("ms.MultiHeadAttention", queries, keys, values, num_heads=config["num_attention_heads"])
        hidden = norm(hidden, dense(attended, f"{prefix}.attention.output.dense"), f"{prefix}.attention.output")
        opened = graph.op("Gelu", dense(hidden, f"{prefix}.intermediate.dense"))
        closed = graph.spiky_linear(
            opened, weights[f"{prefix}.output.dense.weight"], precision, weights[f"{prefix}.output.dense.bias"]
        )
        hidden = norm(hidden, closed, f"{prefix}.output")
    return graph.serialise(dense(graph.op("Tanh", dense(hidden, "pooler.dense", "full")), "classifier", "full"))
