"""Picks and loads an encoder by name."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Protocol

from harkback.core.errors import ModelError
from harkback.core.vectors import Floats, unit
from harkback.models.cache import compiled_folder, obtain
from harkback.models.catalogue import GRANITE, find_encoder
from harkback.models.checksums import fingerprint
from harkback.models.encoders.default import QUERY_WEIGHTS, DefaultEncoder
from harkback.models.encoders.granite import GraniteEncoder, compiled_identity


class Encoder(Protocol):
    identity: str
    """Differs between any two encoders whose vectors must not be mixed."""
    centre: Floats
    """The mean vector of ordinary text."""

    def encode(self, texts: Sequence[str], *, query: bool = False, workers: int = 1) -> Floats:
        """One unit vector for each text. That of a query is only meant to be compared with those of other texts."""
        ...


def centred(encoder: Encoder, vectors: Floats) -> Floats:
    """Take out what all of an encoder's vectors share, so that unrelated texts score near 0."""
    return unit(vectors - encoder.centre)


def prepared(encoder: Encoder, query: str) -> AbstractContextManager[Callable[[], Floats]]:
    """Holds what gives a query's vector, as one unscaled row. The default encoder does its Python beforehand."""
    # A subclass or a wrapper may have an `encode` of its own.
    if type(encoder) is DefaultEncoder:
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
        return _load_default(local, cache)
    from harkback.models.encoders import minilm

    return obtain(model, local, cache, build=minilm.build, load=minilm.MiniLMEncoder)


def load_whole(local: Path | None, cache: Path) -> GraniteEncoder:
    """The default encoder without its half for queries."""
    return obtain(GRANITE, local, cache, build=_build_granite, load=GraniteEncoder.checked)


def _load_default(local: Path | None, cache: Path) -> DefaultEncoder:
    # The query encoder reads the whole one's vocabulary and token table, so those must be sound first.
    identity = obtain(GRANITE, local, cache, build=_build_granite, load=compiled_identity)
    build, variant = partial(_build_half, compiled_folder(GRANITE, local, cache).name), fingerprint(QUERY_WEIGHTS)
    load = partial(DefaultEncoder, identity, partial(load_whole, local, cache))
    return obtain(GRANITE, local, cache, build=build, load=load, variant=f"query-{variant}")


def _build_half(words: str, source: Path, target: Path) -> None:
    from harkback.models.compile import modernbert

    modernbert.build_query(words, source, target)


def _build_granite(source: Path, target: Path) -> None:
    from harkback.models.compile import modernbert

    modernbert.build(source, target)
