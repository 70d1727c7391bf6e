"""Runs the compiled default encoder."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from harkback.core.vectors import Floats, Ints, unit
from harkback.models.catalogue import GRANITE
from harkback.models.checksums import fingerprint
from harkback.models.encoders.vocabulary import shared_vocabulary
from harkback.models.probes import PROBES, shipped_centre
from harkback.models.runtime import select
from harkback.models.runtime.batches import run_batches
from harkback.models.runtime.select import Fed
from harkback.models.token_table import TokenTable

MAX_TOKENS = 2048
ADAPTER = Path(__file__).parents[1] / "data" / "encoder.safetensors"


def compiled_identity(folder: Path) -> str:
    """Raise if it was compiled with another adapter than the shipped one."""
    identity: str = json.loads((folder / "manifest.json").read_bytes())["identity"]
    if not identity.endswith(fingerprint(ADAPTER)):
        raise ValueError("it has another adapter")
    return identity


class Backbone:
    """A compiled ModernBERT, with its vocabulary and token table."""

    def __init__(self, folder: Path, *, onnx_threads: int = 1) -> None:
        manifest = json.loads((folder / "manifest.json").read_bytes())
        self.identity: str = manifest["identity"]
        self.first, self.last, self._reach = manifest["first"], manifest["last"], manifest["reach"]
        words = folder.parent / manifest["words"] if "words" in manifest else folder
        self.vocabulary = shared_vocabulary(words / "vocabulary.marshal")
        self._table = TokenTable(words / "table.npy")
        self.network = select.load(folder, onnx_threads=onnx_threads)

    def prepare(self, ids: Ints, *, added: Floats | None = None) -> Fed:
        length = ids.shape[1]
        window = np.zeros((length, length), np.float32)
        if length > self._reach:
            places = np.arange(length, dtype=np.int16)
            window[np.abs(places[:, None] - places) > self._reach] = -1e4
        return self.network.prepare(self._table[ids] if added is None else self._table[ids] + added, window)


class GraniteEncoder:
    def __init__(self, folder: Path, *, onnx_threads: int = 1) -> None:
        self.backbone = Backbone(folder, onnx_threads=onnx_threads)
        self.identity = self.backbone.identity
        self.centre = shipped_centre(GRANITE)

    @classmethod
    def checked(cls, folder: Path) -> "GraniteEncoder":
        """Load it, and make sure that it still gives the vector that it gave when it was compiled."""
        compiled_identity(folder)
        encoder = cls(folder)
        if not encoder.encode(PROBES[:1])[0] @ np.load(folder / "probe.npy") > 0.99:
            raise ValueError("it gives wrong vectors")
        return encoder

    def encode(self, texts: Sequence[str], *, query: bool = False, workers: int = 1) -> Floats:
        network = self.backbone.network
        states = run_batches(self._run, list(map(self.tokens, texts)), size=network.batch_tokens, workers=workers)
        if workers > 1:
            network.rest()
        return unit(states)

    def tokens(self, text: str, most: int = MAX_TOKENS) -> list[int]:
        backbone = self.backbone
        return [backbone.first, *backbone.vocabulary.encode(text, most - 2), backbone.last]

    def _run(self, ids: Ints) -> Floats:
        with self.backbone.prepare(ids) as states:
            return states()
