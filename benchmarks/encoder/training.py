"""Fits the encoder's adapter with torch."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch.nn import functional

from harkback.benchmarks.adapter import Adapted, descend, for_adapter
from harkback.benchmarks.encoder.lessons import Batch, Choice, Lessons
from harkback.models.catalogue import GRANITE
from harkback.models.encoders.granite import GraniteEncoder
from harkback.models.probes import shipped_centre

_RANK = 32
_RATE = 1.5e-3
_TOKENS = 128
"""Of each text."""
_SHARPNESS = 20
_NONE = 0.25
"""The cosine with which "no memory" competes. It makes a cosine mean the same for every prompt, which silence needs."""
_STAYING = 900
"""The weight of an ordinary text's distance from where it was."""
_BATCHES_A_STEP = 4
_SAVED = {"up": 0.8, "down": 1}
"""Four fifths of the way to what was fitted does as well on new projects, and better on other texts."""


class Model:
    def __init__(self, source: Path, encoder: GraniteEncoder) -> None:
        """Only the tokens of `encoder` are used."""
        self._tokens = encoder.tokens
        self._adapted, self._plain = Adapted(source, _RANK), Adapted(source, 1)
        self._centre = torch.from_numpy(shipped_centre(GRANITE))
        self.fitted = self._adapted.fitted

    def __call__(self, texts: list[str], *, plain: bool = False) -> Any:
        """The centred vectors."""
        states = (self._plain if plain else self._adapted)([self._tokens(text, _TOKENS) for text in texts])
        return functional.normalize(functional.normalize(states[:, 0]) - self._centre)

    def loss(self, batch: Batch) -> Any:
        if isinstance(batch, Choice):
            return _choice_loss(self(batch.prompts) @ self(batch.memories).T, torch.from_numpy(batch.right))
        with torch.no_grad():
            before = self(batch, plain=True)
        return _STAYING * (1 - (self(batch) * before).sum(-1)).mean()


def fit(model: Model, lessons: Lessons, *, passes: int, seed: int, path: Path) -> None:
    """Save after each pass."""
    optimisers = for_adapter(model.fitted, {"adapter": _RATE})
    for _ in descend(
        model.fitted, optimisers, lessons.draw, model.loss, passes=passes, seed=seed, together=_BATCHES_A_STEP
    ):
        weights = {name: value.detach() * _SAVED[name.rpartition(".")[2]] for name, value in model.fitted.items()}
        save_file({name: value.half() for name, value in weights.items()}, path)


def _choice_loss(cosines: Any, right: Any) -> Any:
    """Each prompt picks among the memories and none, and each right pair stands out among that memory's prompts."""
    odds = functional.pad(cosines, (0, 1), value=_NONE) * _SHARPNESS
    wanted = torch.cat([right, ~right.any(1, keepdim=True)], 1)
    picking = odds.logsumexp(1) - odds.masked_fill(~wanted, -1e4).logsumexp(1)
    others = odds[:, :-1].masked_fill(right, -1e4).logsumexp(0)
    return picking.sum() + functional.softplus(others - odds[:, :-1])[right].sum() / 2
