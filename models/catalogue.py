"""The models that run without torch."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Model:
    name: str
    repository: str
    weights: str
    config: Mapping[str, object]
    """Entries of config.json by which a local copy is recognised."""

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
)
MINILM = Model(
    name="all-MiniLM-L6-v2",
    repository="Xenova/all-MiniLM-L6-v2",
    weights="onnx/model.onnx",
    config={"model_type": "bert", "vocab_size": 30_522, "hidden_size": 384, "num_hidden_layers": 6},
)
RERANKER = Model(
    name="ms-marco-MiniLM-L6-v2",
    repository="cross-encoder/ms-marco-MiniLM-L6-v2",
    weights="model.safetensors",
    config={"model_type": "bert", "architectures": ["BertForSequenceClassification"]},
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
