"""Loads each part of the reader when it is needed, and lets it go when it has been idle."""

import logging
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from harkback.core.errors import ModelError
from harkback.models import idle
from harkback.models.cache import compiled_folder, obtain
from harkback.models.catalogue import GRANITE, RETRY_S, find_encoder
from harkback.models.checksums import fingerprint
from harkback.models.encoder import load_whole
from harkback.models.encoders import exchange_reader, reader
from harkback.models.encoders.exchange_reader import ExchangeReader
from harkback.models.encoders.reader import Reader
from harkback.models.encoders.reader_layers import ReaderLayers

log = logging.getLogger(__name__)
Part = TypeVar("Part")


_loaded: WeakValueDictionary[tuple[object, str, Path], Any] = WeakValueDictionary()
_next_try: dict[tuple[object, str, Path], float] = {}
_locks: dict[type, Lock] = {Reader: Lock(), ExchangeReader: Lock()}


def borrow_reader(encoder: str, cache: Path) -> Reader | None:
    """The reader that goes with the setting `encoder`, or None if there is none or it cannot be had."""
    return None if encoder == "none" else _borrow((Reader, encoder, cache), partial(load_reader, encoder, cache))


def borrow_exchange_reader(encoder: str, cache: Path) -> ExchangeReader | None:
    if (statements := borrow_reader(encoder, cache)) is None:
        return None
    return _borrow((ExchangeReader, encoder, cache), partial(load_exchange_reader, encoder, cache, statements))


def load_reader(encoder: str, cache: Path) -> Reader:
    return Reader(_layers(reader.WEIGHTS, encoder, cache))


def load_exchange_reader(encoder: str, cache: Path, statements: Reader) -> ExchangeReader:
    return ExchangeReader(_layers(exchange_reader.WEIGHTS, encoder, cache), statements)


def _borrow(key: tuple[type[Part], str, Path], load: Callable[[], Part]) -> Part | None:
    with _locks[key[0]]:
        part: Part | None = _loaded.get(key)
        if part is None and time.monotonic() >= _next_try.get(key, 0):
            try:
                part = _loaded[key] = load()
            except ModelError as error:
                log.warning("Only what is said outright is learned, as there is no reader: %s", error)
                _next_try[key] = time.monotonic() + RETRY_S
        return part and idle.keep(part)


def _layers(weights: Path, encoder: str, cache: Path) -> ReaderLayers:
    """They are built on the default encoder, whichever the store uses: on a local copy if `encoder` names one."""
    try:
        model, local = find_encoder(encoder) or (None, None)
    except (OSError, ValueError) as error:
        raise ModelError(f"The model in {encoder} cannot be read: {error}") from error
    local = local if model is GRANITE else None
    words = compiled_folder(GRANITE, local, cache)
    if not words.is_dir():
        load_whole(local, cache)
    build, load = partial(_build, weights, words.name), partial(ReaderLayers.checked, weights=weights)
    return obtain(GRANITE, local, cache, build=build, load=load, variant=f"reader-{fingerprint(weights)}")


def _build(weights: Path, words: str, source: Path, target: Path) -> None:
    from harkback.models.compile import modernbert

    modernbert.build_reader(weights, words, source, target)
