"""Loads the reader when it is needed, and lets it go when it has been idle."""

import logging
import time
from functools import partial
from pathlib import Path
from threading import Lock
from weakref import WeakValueDictionary

from harkback.core.errors import ModelError
from harkback.models import idle
from harkback.models.cache import compiled_folder, obtain
from harkback.models.catalogue import GRANITE, find_encoder
from harkback.models.checksums import fingerprint
from harkback.models.encoder import load_whole
from harkback.models.encoders.reader import WEIGHTS, Reader

log = logging.getLogger(__name__)

_RETRY_S = 600

_loaded: WeakValueDictionary[tuple[str, Path], Reader] = WeakValueDictionary()
_next_try: dict[tuple[str, Path], float] = {}
_lock = Lock()


def borrow_reader(encoder: str, cache: Path) -> Reader | None:
    """The reader that goes with the setting `encoder`, or None if there is none or it cannot be had."""
    if encoder == "none":
        return None
    with _lock:
        if (reader := _loaded.get(key := (encoder, cache))) is None and time.monotonic() >= _next_try.get(key, 0):
            try:
                reader = _loaded[key] = load_reader(encoder, cache)
            except ModelError as error:
                log.warning("Only what is said outright is learned, as there is no reader: %s", error)
                _next_try[key] = time.monotonic() + _RETRY_S
        return reader and idle.keep(reader)


def load_reader(encoder: str, cache: Path) -> Reader:
    """It is built on the default encoder, whichever the store uses: on a local copy if `encoder` names one."""
    try:
        model, local = find_encoder(encoder) or (None, None)
    except (OSError, ValueError) as error:
        raise ModelError(f"The model in {encoder} cannot be read: {error}") from error
    local = local if model is GRANITE else None
    words = compiled_folder(GRANITE, local, cache)
    if not words.is_dir():
        load_whole(local, cache)
    build = partial(_build, words.name)
    return obtain(GRANITE, local, cache, build=build, load=Reader.checked, variant=f"reader-{fingerprint(WEIGHTS)}")


def _build(words: str, source: Path, target: Path) -> None:
    from harkback.models.compile import modernbert

    modernbert.build_reader(words, source, target)
