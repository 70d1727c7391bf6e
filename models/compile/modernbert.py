"""Compiles the default encoder, its half for queries and the reader. They are all made from one ModernBERT."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from harkback.core.vectors import Floats
from harkback.models.catalogue import GRANITE
from harkback.models.checksums import fingerprint
from harkback.models.compile import query_weights
from harkback.models.compile.layers import WAYS, Backend, Layers, Sizes, Tensor, write_fastest
from harkback.models.compile.weights import read_weights
from harkback.models.encoders import vocabulary
from harkback.models.encoders.default import QUERY_WEIGHTS, UNTAUGHT
from harkback.models.encoders.granite import ADAPTER, MAX_TOKENS, GraniteEncoder
from harkback.models.encoders.reader_layers import ReaderLayers
from harkback.models.probes import PROBES

TABLE = "embeddings.tok_embeddings.weight"

_LEAST_FIDELITY = 0.996
_LARGEST_MEAN_ERROR = 0.25


def build(source: Path, target: Path, ways: Sequence[Backend] = WAYS) -> None:
    config, weights = _config(source), adapted(source, ADAPTER)
    np.save(target / "table.npy", weights[TABLE].astype(np.float16))
    vocabulary.convert(source / "tokenizer.json", target / "vocabulary.marshal")
    identity = f"{GRANITE.name}@{fingerprint(source / GRANITE.weights)}+{fingerprint(ADAPTER)}"
    _write_manifest(target, config, identity=identity)
    _write_encoder(target, config, weights, ways)


def build_query(words: str, source: Path, target: Path, ways: Sequence[Backend] = WAYS) -> None:
    """`words` is as for the reader."""
    config, (weights, untaught) = _config(source), query_weights.read(QUERY_WEIGHTS, adapted(source, ADAPTER))
    _write_manifest(target, config, identity=f"query@{fingerprint(QUERY_WEIGHTS)}+{fingerprint(ADAPTER)}", words=words)
    (target / UNTAUGHT).write_bytes(untaught.tobytes())
    _write_encoder(target, config, weights, ways)


def _write_encoder(
    target: Path, config: Mapping[str, Any], weights: Mapping[str, Floats], ways: Sequence[Backend]
) -> None:
    write_fastest(
        target,
        _sizes(config),
        partial(_graph, config, weights, False),
        lambda: GraniteEncoder(target).encode(PROBES),
        lambda vectors, reference: (vectors * reference).sum(axis=1).mean() >= _LEAST_FIDELITY,
        ways,
    )


def build_reader(adapter: Path, words: str, source: Path, target: Path, ways: Sequence[Backend] = WAYS) -> None:
    """`words` names the compiled encoder beside the target, whose vocabulary and token table the reader uses."""
    config, weights = _config(source), adapted(source, adapter)
    _write_manifest(target, config, identity=f"reader@{fingerprint(adapter)}", words=words)
    write_fastest(
        target,
        _sizes(config),
        partial(_graph, config, weights, True),
        lambda: ReaderLayers(target, adapter).probe(),
        lambda odds, reference: np.abs(odds - reference).mean() <= _LARGEST_MEAN_ERROR,
        ways,
    )


def adapted(source: Path, path: Path) -> dict[str, Floats]:
    """The published weights, with the adapter at this path added."""
    weights, adapter = read_weights(source / GRANITE.weights), read_weights(path)
    for name in (name.removesuffix(".up") for name in adapter if name.endswith(".up")):
        weights[f"{name}.weight"] += adapter[f"{name}.up"] * adapter.get(f"{name}.scale", 1) @ adapter[f"{name}.down"]
    return weights


def _config(source: Path) -> Any:
    return json.loads((source / "config.json").read_bytes())


def _write_manifest(target: Path, config: Mapping[str, Any], **entries: str) -> None:
    edges = {"first": config["cls_token_id"], "last": config["sep_token_id"], "reach": config["local_attention"] // 2}
    (target / "manifest.json").write_text(json.dumps(edges | entries), "utf-8")


def _sizes(config: Mapping[str, Any]) -> Sizes:
    return Sizes(config["hidden_size"], config["num_attention_heads"], config["norm_eps"], rope_tables(config))


def _graph(
    config: Mapping[str, Any], weights: Mapping[str, Floats], every_token: bool, layers: Layers[Tensor]
) -> bytes:
    """Token embeddings in, the first token's state or every token's out. The token table stays outside, on disk."""
    hidden, count = layers.norm(layers.embedded, weights["embeddings.norm.weight"]), config["num_hidden_layers"]
    for layer in range(count):
        prefix = f"layers.{layer}."
        if f"{prefix}attn.Wqkv.weight" in weights:  # The half does without some.
            local = layer % config["global_attn_every_n_layers"] != 0
            seen = layers.norm(hidden, weights[f"{prefix}attn_norm.weight"]) if layer else hidden
            attended = layers.attention(seen, weights[f"{prefix}attn.Wqkv.weight"], local=local)
            if layer == count - 1 and not every_token:
                # Only the first token is pooled, so the others need no more.
                attended, hidden = layers.first_token(attended), layers.first_token(hidden)
            hidden = layers.add(hidden, layers.linear(attended, weights[f"{prefix}attn.Wo.weight"]))
        normed = layers.norm(hidden, weights[f"{prefix}mlp_norm.weight"])
        gated = layers.gated(*(layers.linear(normed, half) for half in np.split(weights[f"{prefix}mlp.Wi.weight"], 2)))
        hidden = layers.add(hidden, layers.linear(gated, weights[f"{prefix}mlp.Wo.weight"], spiky=True))
    return layers.serialise(layers.norm(hidden, weights["final_norm.weight"], weights.get("final_norm.bias")))


def rope_tables(config: Mapping[str, Any]) -> Floats:
    size = config["hidden_size"] // config["num_attention_heads"]
    speeds = (config[f"{span}_rope_theta"] ** (-np.arange(0, size, 2) / size) for span in ("global", "local"))
    angles = [np.outer(np.arange(MAX_TOKENS), speed) for speed in speeds]
    return np.array([wave(angle) for angle in angles for wave in (np.cos, np.sin)], np.float32)
