"""Holds on to a model that is seldom needed until it has been idle for a while. Others refer to it only weakly."""

import time
from threading import Lock, Thread
from typing import TypeVar

Model = TypeVar("Model")

IDLE_S = 60

_until: dict[object, float] = {}
_lock = Lock()


def keep(model: Model) -> Model:
    with _lock:
        if model not in _until:
            Thread(target=_let_go, args=(model,), name="harkback-idle", daemon=True).start()
        _until[model] = time.monotonic() + IDLE_S
    return model


def _let_go(model: object) -> None:
    while True:
        with _lock:
            if (left := _until[model] - time.monotonic()) <= 0:
                del _until[model]
                return
        time.sleep(left)
