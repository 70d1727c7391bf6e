"""What the service does between requests. All of it gives way to recall."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from harkback.store import Store

log = logging.getLogger(__name__)

_POLL_S, _CLOSE_POLL_S = 0.5, 0.03
_QUIET_S = 0.02
_MOST_DEFERRAL_S = 1.0
_PASSAGES_PER_STEP = 8
_IDLE_REPORT_S = 5.0


class Background:
    """Two threads: one keeps vectors and indexes up to date, and one runs the jobs that `tell` queues, in order."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.stopping = threading.Event()
        self._wake = threading.Event()
        self._counting = threading.Lock()
        self._recalls = 0
        self._last_recall = self._last_request = self._last_report = time.monotonic()
        self._embedding = False
        self.rounds = 0
        """How often the indexer has looked for work."""
        self._jobs = ThreadPoolExecutor(1, "harkback-jobs")
        self.schedule = store.serving.schedule(self._should_stop)
        """It is told what happens on the job thread, after the turns concerned are in the store."""
        self._last_job: Future[None] | None = None
        self._indexer = threading.Thread(target=self._keep_indexed, name="harkback-indexer", daemon=True)

    def start(self) -> None:
        self._indexer.start()

    def close(self) -> None:
        self.stopping.set()
        self._wake.set()
        if self._indexer.is_alive():
            self._indexer.join()
        self._jobs.shutdown()

    def tell(self, job: Callable[..., object], *arguments: Any) -> None:
        """Queue a job. A long one should call `give_way` between its steps, and end when `stopping` is set."""
        self._last_job = self._jobs.submit(self._run, job, *arguments)

    def wake(self) -> None:
        """Say that something was written, which may lack its vectors."""
        self._wake.set()

    def touch(self) -> None:
        """Say that a request has come."""
        self._last_request = time.monotonic()

    @property
    def idle_s(self) -> float:
        return time.monotonic() - self._last_request

    @property
    def busy(self) -> bool:
        return self._embedding or not (self._last_job is None or self._last_job.done())

    @contextmanager
    def recalling(self) -> Iterator[None]:
        """Hold back background work for the length of the block."""
        with self._counting:
            self._recalls += 1
        try:
            yield
        finally:
            with self._counting:
                self._recalls -= 1
                self._last_recall = time.monotonic()

    def give_way(self) -> None:
        """Wait for a pause between recalls, though not for ever."""
        deadline = time.monotonic() + _MOST_DEFERRAL_S
        while (self._recalls or time.monotonic() < self._last_recall + _QUIET_S) and time.monotonic() < deadline:
            if self.stopping.wait(_QUIET_S / 2):
                return

    def _should_stop(self) -> bool:
        self.give_way()
        return self.stopping.is_set()

    def _run(self, job: Callable[..., object], *arguments: Any) -> None:
        self.give_way()
        try:
            job(*arguments)
        except Exception:
            log.exception("A background job failed.")

    def _keep_indexed(self) -> None:
        seen, changed_at, pause = None, 0.0, 0.0
        while True:
            self._wake.wait(pause)
            self._wake.clear()
            if self.stopping.is_set():
                return
            try:
                if (head := self._index_step()) != seen:
                    seen, changed_at = head, time.monotonic()
                # While another process writes, following it closely leaves little for a recall to catch up on.
                pause = 0 if self._embedding else _CLOSE_POLL_S if time.monotonic() < changed_at + 3 else _POLL_S
            except Exception:
                log.exception("Indexing failed, and is tried again in a minute.")
                self._embedding, pause = False, 60
            self.rounds += 1
            self._report_idle()

    def _index_step(self) -> object:
        self.give_way()
        self._embedding = self.store.serving.embed(_PASSAGES_PER_STEP)
        self.give_way()
        return self.store.serving.tidy()

    def _report_idle(self) -> None:
        if time.monotonic() > self._last_report + _IDLE_REPORT_S and (not self._last_job or self._last_job.done()):
            self._last_report = time.monotonic()
            self.tell(self.schedule.idle, self.idle_s)
