"""Runs any model that sentence-transformers can load."""

import hashlib
import os
from collections.abc import Sequence

import numpy as np

from harkback.core import proxies
from harkback.core.errors import ModelError
from harkback.core.vectors import Floats
from harkback.models.probes import PROBES


class TorchEncoder:
    def __init__(self, name: str) -> None:
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise ModelError(
                f"{name} is not a built-in encoder. Other models need Harkback's sentence-transformers extra."
            ) from None
        try:
            # The user's own choice may be a private model, but their token is for Hugging Face and no mirror.
            with proxies.socks_version_named():
                self._model = SentenceTransformer(name, device="cpu", token=False if os.getenv("HF_ENDPOINT") else None)
        except Exception as error:
            reason = str(error).strip().partition("\n")[0]
            raise ModelError(f"sentence-transformers could not load {name}: {reason}") from error
        # A name is not enough: a folder can be trained again, and a hub's model replaced.
        digest = hashlib.sha256()
        for weight in self._model.parameters():
            digest.update(weight.detach().flatten()[:256].float().numpy().tobytes())
        self.identity = f"{name}@{digest.hexdigest()[:12]}"
        self.centre: Floats = self.encode(PROBES).mean(axis=0)

    def encode(self, texts: Sequence[str], *, query: bool = False, workers: int = 1) -> Floats:
        encode = self._model.encode_query if query else self._model.encode_document
        return np.asarray(encode(list(texts), normalize_embeddings=True, show_progress_bar=False), np.float32)
