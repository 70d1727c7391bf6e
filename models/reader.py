"""Loads the reader when it is needed, and lets it go when it has been idle."""

import logging
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Lock, Thread

from harkback.core.errors import ModelError
from harkback.models.cache import compiled_folder, obtain
from harkback.models.catalogue import GRANITE, find_encoder
from harkback.models.checksums import fingerprint
from harkback.models.encoder import load_encoder
from harkback.models.encoders.reader import WEIGHTS, Reader

log = logging.getLogger(__name__)

_IDLE_S, _RETRY_S = 60, 600


@dataclass(slots=True)
class _Held:
    reader: Reader | None
    """None if it could not be had."""
    until: float


_held: dict[tuple[str, Path], _Held] = {}
_lock = Lock()


def borrow_reader(encoder: str, cache: Path) -> Reader | None:
    """The reader that goes with the setting `encoder`, or None if there is none or it cannot be had."""
    if encoder == "none":
        return None
    with _lock:
        if (held := _held.get(key := (encoder, cache))) is None:
            try:
                held = _Held(load_reader(encoder, cache), time.monotonic() + _IDLE_S)
            except ModelError as error:
                log.warning("Only what is said outright is learned, as there is no reader: %s", error)
                held = _Held(None, time.monotonic() + _RETRY_S)
            _held[key] = held
            Thread(target=_let_go, args=(key, held), name="harkback-reader", daemon=True).start()
        elif held.reader:
            held.until = time.monotonic() + _IDLE_S
        return held.reader


def load_reader(encoder: str, cache: Path) -> Reader:
    """It is built on the default encoder, whichever the store uses: on a local copy if `encoder` names one."""
    try:
        model, local = find_encoder(encoder) or (None, None)
    except (OSError, ValueError) as error:
        raise ModelError(f"The model in {encoder} cannot be read: {error}") from error
    local = local if model is GRANITE else None
    words = compiled_folder(GRANITE, local, cache)
    if not words.is_dir():
        load_encoder(str(local or GRANITE.name), cache)
    build = partial(_build, words.name)
    return obtain(GRANITE, local, cache, build=build, load=Reader.checked, variant=f"reader-{fingerprint(WEIGHTS)}")


def _let_go(key: tuple[str, Path], held: _Held) -> None:
    while (left := held.until - time.monotonic()) > 0:
        time.sleep(left)
    _held.pop(key, None)


def _build(words: str, source: Path, target: Path) -> None:
    from harkback.models.compile import modernbert

    modernbert.build_reader(words, source, target)
