"""Compiles the default encoder, a ModernBERT, from safetensors to a graph for LiteRT or onnxruntime."""

import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Protocol, TypeVar

import numpy as np

from harkback.core.vectors import Floats
from harkback.models import vocabulary
from harkback.models.catalogue import GRANITE
from harkback.models.granite import MAX_TOKENS, GraniteEncoder
from harkback.models.onnx_graph import PRECISIONS, Precision
from harkback.models.onnx_layers import OnnxLayers
from harkback.models.probes import PROBES
from harkback.models.seal import fingerprint
from harkback.models.weights import read_weights

log = logging.getLogger(__name__)
Tensor = TypeVar("Tensor")
Way = Literal["lite"] | Precision
"""int8 on LiteRT, or one of the precisions on onnxruntime."""

_LEAST_FIDELITY = 0.996


class Layers(Protocol[Tensor]):
    embedded: Tensor

    def norm(self, hidden: Tensor, scale: Floats) -> Tensor: ...
    def linear(self, hidden: Tensor, weight: Floats, *, spiky: bool = False) -> Tensor: ...
    def attention(self, hidden: Tensor, weight: Floats, *, local: bool) -> Tensor: ...
    def gated(self, opened: Tensor, gate: Tensor) -> Tensor: ...
    def add(self, left: Tensor, right: Tensor) -> Tensor: ...
    def first_token(self, hidden: Tensor) -> Tensor: ...
    def serialise(self, output: Tensor) -> bytes: ...


def build(source: Path, target: Path, ways: Sequence[Way] = ("lite", *PRECISIONS)) -> None:
    """Write the fastest graph that agrees with fp32 on this CPU. Without VNNI, int8 kernels can saturate."""
    config = json.loads((source / "config.json").read_bytes())
    weights = read_weights(source / GRANITE.weights)
    np.save(target / "table.npy", weights["embeddings.tok_embeddings.weight"].astype(np.float16))
    np.save(target / "waves.npy", _waves(config))
    vocabulary.convert(source / "tokenizer.json", target / "vocabulary.npz")
    manifest = {
        "identity": f"{GRANITE.name}@{fingerprint(source / GRANITE.weights)}",
        "first": config["cls_token_id"],
        "last": config["sep_token_id"],
        "reach": config["local_attention"] // 2,
    }

    def attempt(way: Way) -> Floats:
        (target / "graph").write_bytes(_graph(config, weights, _layers(config, way)))
        (target / "manifest.json").write_text(json.dumps(manifest | {"way": way}), "utf-8")
        return GraniteEncoder(target).encode(PROBES)

    reference = attempt("full")
    np.save(target / "probe.npy", reference[0])
    for way in ways:
        try:
            if (attempt(way) * reference).sum(axis=1).mean() >= _LEAST_FIDELITY:
                return
        except ImportError as error:
            log.info("onnxruntime runs the encoder, as LiteRT cannot be loaded: %s", error)


def _layers(config: Mapping[str, Any], way: Way) -> Layers[Any]:
    sizes = (config["hidden_size"], config["num_attention_heads"], config["norm_eps"])
    if way != "lite":
        return OnnxLayers(*sizes, _waves(config), way)
    from harkback.models.lite_layers import LiteLayers

    return LiteLayers(*sizes)


def _graph(config: Mapping[str, Any], weights: Mapping[str, Floats], layers: Layers[Tensor]) -> bytes:
    """Token embeddings in, the first token's state out. The token table stays outside, on disk."""
    hidden, count = layers.norm(layers.embedded, weights["embeddings.norm.weight"]), config["num_hidden_layers"]
    for layer in range(count):
        prefix = f"layers.{layer}."
        local = layer % config["global_attn_every_n_layers"] != 0
        seen = layers.norm(hidden, weights[f"{prefix}attn_norm.weight"]) if layer else hidden
        attended = layers.attention(seen, weights[f"{prefix}attn.Wqkv.weight"], local=local)
        if layer == count - 1:
            # Only the first token is pooled, so the others need no more.
            attended, hidden = layers.first_token(attended), layers.first_token(hidden)
        hidden = layers.add(hidden, layers.linear(attended, weights[f"{prefix}attn.Wo.weight"]))
        normed = layers.norm(hidden, weights[f"{prefix}mlp_norm.weight"])
        gated = layers.gated(*(layers.linear(normed, half) for half in np.split(weights[f"{prefix}mlp.Wi.weight"], 2)))
        hidden = layers.add(hidden, layers.linear(gated, weights[f"{prefix}mlp.Wo.weight"], spiky=True))
    return layers.serialise(layers.norm(hidden, weights["final_norm.weight"]))


def _waves(config: Mapping[str, Any]) -> Floats:
    """The rotary embedding's cosines and sines at each position: for the global layers, then for the local ones."""
    size = config["hidden_size"] // config["num_attention_heads"]
    speeds = (config[f"{span}_rope_theta"] ** (-np.arange(0, size, 2) / size) for span in ("global", "local"))
    angles = [np.outer(np.arange(MAX_TOKENS), speed) for speed in speeds]
    return np.array([wave(angle) for angle in angles for wave in (np.cos, np.sin)], np.float32)
