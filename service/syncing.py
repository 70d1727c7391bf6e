"""Syncs in the background. It has a thread of its own, so a slow server holds up nothing else."""

import logging
import random
import threading

from harkback.core.errors import HarkbackError
from harkback.service.background import Background

log = logging.getLogger(__name__)

POLL_S = 2.0

_LONGEST_PAUSE_S = 60.0
_CLOSE_S = 5.0


class Syncing:
    def __init__(self, background: Background) -> None:
        self._background = background
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="harkback-sync", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stopping.set()
        self._background.store.serving.cut_sync()
        self._thread.join(_CLOSE_S)

    def _should_stop(self) -> bool:
        self._background.give_way()
        return self._stopping.is_set()

    def _run(self) -> None:
        pause, trouble = POLL_S, None
        # Machines that lost the server together do not all come back in the same instant.
        while not self._stopping.wait(pause * random.uniform(0.75, 1)):
            try:
                if self._background.store.serving.sync(self._should_stop):
                    self._background.wake()
                pause, trouble = POLL_S, None
            except HarkbackError as error:
                if str(error) != trouble and not self._stopping.is_set():
                    log.warning("Sync failed, and is tried again. %s", error)
                pause, trouble = min(2 * pause, _LONGEST_PAUSE_S), str(error)
            except Exception:
                log.exception("Sync failed, and is tried again in a minute.")
                pause = _LONGEST_PAUSE_S
