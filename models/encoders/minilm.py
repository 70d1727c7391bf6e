"""Runs the small English encoder from its published ONNX file."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from harkback.core.vectors import Floats, Ints, unit
from harkback.models.catalogue import MINILM
from harkback.models.checksums import fingerprint
from harkback.models.probes import shipped_centre
from harkback.models.runtime.batches import run_batches
from harkback.models.runtime.onnx import BATCH_TOKENS, start_session

_MAX_TOKENS = 256


def build(source: Path, target: Path) -> None:
    shutil.copyfile(source / MINILM.weights, target / "graph.onnx")
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    (target / "identity").write_text(f"{MINILM.name}@{fingerprint(source / MINILM.weights)}", "utf-8")
    MiniLMEncoder(target)  # A damaged download fails here, where it is fetched again.


class MiniLMEncoder:
    def __init__(self, folder: Path) -> None:
        self.identity = (folder / "identity").read_text("utf-8")
        self.centre = shipped_centre(MINILM)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._session = start_session(folder / "graph.onnx")

    def encode(self, texts: Sequence[str], *, query: bool = False, workers: int = 1) -> Floats:
        tokens = [self._tokenizer.encode(text).ids for text in texts]
        return unit(run_batches(self._run, tokens, size=BATCH_TOKENS, workers=workers))

    def _run(self, ids: Ints) -> Floats:
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        pooled: Floats = self._session.run(None, feed)[0].mean(axis=1)
        return pooled
