"""The models that run without torch."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

RETRY_S = 600
"""A model that could not be had is tried again after this long."""


@dataclass(frozen=True)
class Model:
    name: str
    repository: str
    weights: str
    config: Mapping[str, object]
    """Entries of config.json by which a local copy is recognised."""
    revision: str = "main"
    sha256: Mapping[str, str] = field(default_factory=dict)
    """What each downloaded file must hash to."""

    @property
    def files(self) -> tuple[str, ...]:
        return ("config.json", "tokenizer.json", self.weights)

    def is_in(self, folder: Path) -> bool:
        if not all((folder / name).is_file() for name in self.files):
            return False
        config = json.loads((folder / "config.json").read_bytes())
        return all(config.get(key) == value for key, value in self.config.items())


GRANITE = Model(
    name="granite-embedding-97m-multilingual-r2",
    repository="ibm-granite/granite-embedding-97m-multilingual-r2",
    weights="model.safetensors",
    config={"model_type": "modernbert", "vocab_size": 180_000, "hidden_size": 384, "num_hidden_layers": 12},
    revision="d0638e6c9b1f30388df3fd3187951b547c422883",
    sha256={
        "config.json": "de948b0bdc6f356afad7a84b276d8dd7e7fe10fb9add1bb5e610621c28e41ebc",
        "tokenizer.json": "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f",
        "model.safetensors": "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be",
    },
)
MINILM = Model(
    name="all-MiniLM-L6-v2",
    repository="Xenova/all-MiniLM-L6-v2",
    weights="onnx/model.onnx",
    config={"model_type": "bert", "vocab_size": 30_522, "hidden_size": 384, "num_hidden_layers": 6},
    revision="751bff37182d3f1213fa05d7196b954e230abad9",
    sha256={
        "config.json": "7135149f7cffa1a573466c6e4d8423ed73b62fd2332c575bf738a0d033f70df7",
        "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
        "onnx/model.onnx": "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
    },
)
RERANKER = Model(
    name="ms-marco-MiniLM-L6-v2",
    repository="cross-encoder/ms-marco-MiniLM-L6-v2",
    weights="model.safetensors",
    config={"model_type": "bert", "architectures": ["BertForSequenceClassification"]},
    revision="233902d25c440f23af6f7d6e94d2946bac0bee0a",
    sha256={
        "config.json": "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc",
        "tokenizer.json": "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
        "model.safetensors": "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    },
)
ENCODERS = (GRANITE, MINILM)


def find_encoder(name: str) -> tuple[Model, Path | None] | None:
    """The catalogue's model that a name or a local folder means, and that folder."""
    folder = Path(name).expanduser()
    for model in ENCODERS:
        if name in (model.name, model.repository):
            return model, None
        if model.is_in(folder):
            return model, folder.resolve()
    return None
