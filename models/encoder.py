"""Picks and loads an encoder by name."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Protocol

from harkback.core.errors import ModelError
from harkback.core.vectors import Floats, unit
from harkback.models.cache import obtain
from harkback.models.catalogue import GRANITE, find_encoder
from harkback.models.encoders.granite import GraniteEncoder


class Encoder(Protocol):
    identity: str
    """Differs between any two encoders whose vectors must not be mixed."""
    centre: Floats
    """The mean vector of ordinary text."""

    def encode(self, texts: Sequence[str], *, query: bool = False, workers: int = 1) -> Floats:
        """One unit vector for each text, as the model's makers define it."""
        ...


def centred(encoder: Encoder, vectors: Floats) -> Floats:
    """Take out what all of an encoder's vectors share, so that unrelated texts score near 0."""
    return unit(vectors - encoder.centre)


def prepared(encoder: Encoder, query: str) -> AbstractContextManager[Callable[[], Floats]]:
    """Holds what gives a query's vector, as one unscaled row. The default encoder does its Python beforehand."""
    # A subclass or a wrapper may have an `encode` of its own.
    if type(encoder) is GraniteEncoder:
        return encoder.prepared(query)
    return nullcontext(partial(encoder.encode, [query], query=True))


def load_encoder(name: str, cache: Path) -> Encoder:
    """Load a built-in model, a local folder, or a sentence-transformers model."""
    try:
        found = find_encoder(name)
    except (OSError, ValueError) as error:
        raise ModelError(f"The model in {name} cannot be read: {error}") from error
    if found is None:
        from harkback.models.encoders.sentence_transformers import TorchEncoder

        return TorchEncoder(name)
    model, local = found
    if model is GRANITE:
        return obtain(model, local, cache, build=_build_granite, load=GraniteEncoder.checked)
    from harkback.models.encoders import minilm

    return obtain(model, local, cache, build=minilm.build, load=minilm.MiniLMEncoder)


def _build_granite(source: Path, target: Path) -> None:
    from harkback.models.compile import modernbert

    modernbert.build(source, target)
