"""Gives passages their vectors: at once for a small write, and in the background for a large one."""

import logging
import threading
import time
from collections.abc import Callable, Sequence

import numpy as np
from filelock import FileLock, Timeout

from harkback.core import threads
from harkback.core.errors import ModelError
from harkback.core.text.passages import split
from harkback.core.vectors import Floats
from harkback.indexing import asides
from harkback.indexing.storage import changelog, vectors
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.errors import SQL_FAILURES, UNWRITABLE
from harkback.indexing.storage.vectors import Choice
from harkback.models.catalogue import RETRY_S
from harkback.models.encoder import Encoder, centred

log = logging.getLogger(__name__)
Progress = Callable[[int, int], None]
"""Called with the work done and the work in all."""

_AT_ONCE = 16


class Embedder:
    def __init__(self, db: Database, load: Callable[[], Encoder | None], choice: Choice, *, background: bool) -> None:
        self._trouble: str | None = None
        self._choice = choice
        self._db, self._load, self._background = db, load, background
        self._encoder: Encoder | None = None
        self._next_try = 0.0
        self._loading, self._working = threading.Lock(), threading.Lock()
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None
        self._starting = threading.Lock()
        self._trickling = self._asked_again = self._hurried = False
        self._rush = FileLock(db.home / "embedding.lock", mode=0o600)
        self._ahead: tuple[str, str, Floats] | None = None

    def encoder(self) -> Encoder | None:
        """The encoder, loaded on first use, or None if it cannot be had."""
        if self._encoder is None:
            with self._loading:
                if self._encoder is None and time.monotonic() >= self._next_try:
                    self._start()
        return self._encoder

    @property
    def trouble(self) -> str | None:
        """Why search goes by keywords only."""
        if self._encoder and (stored := vectors.encoder_of(self._db)) != self._encoder.identity:
            return (
                f"The store's vectors were made by {stored}, and this process has {self._encoder.identity}. Check the "
                "setting encoder and HARKBACK_ENCODER, or run `harkback reindex` to make them again with this one."
            )
        return self._trouble

    def take_over(self, encoder: Encoder, *, afresh: bool = False) -> None:
        """Make it the store's encoder. The vectors of any other are dropped."""
        with self._db.transaction():
            vectors.adopt(self._db, encoder.identity, len(encoder.centre), afresh=afresh)
            vectors.note_choice(self._db, self._choice)

    def switch(self, load: Callable[[], Encoder | None], choice: Choice) -> None:
        with self._loading:
            self._choice = choice
            self._load, self._encoder, self._next_try, self._trouble = load, None, 0.0, None

    def embed_ahead(self, text: str) -> Floats | None:
        """The vector of a text's first passage, kept for when that text is written."""
        if not (encoder := self.encoder()):
            return None
        passage = text[slice(*split(text)[0])].strip()
        try:
            vector: Floats = centred(encoder, encoder.encode([passage]))[0]
        except ModelError:  # The default encoder loads its layers only now. `follow` will say so.
            return None
        self._ahead = (encoder.identity, passage, vector)
        return vector

    def follow(self, uids: Sequence[str], *, wait: bool = False) -> None:
        """See to the vectors of records that were just written. Without `wait`, many are left to the background."""
        try:
            epoch = changelog.head(self._db).epoch
            waiting = vectors.waiting_in(self._db, uids) if wait or len(uids) <= _AT_ONCE else {}
            if waiting and (wait or len(waiting) <= _AT_ONCE) and (encoder := self.encoder()):
                self._fill(encoder, epoch, waiting, workers=threads.FOR_BULK if len(waiting) > _AT_ONCE else 1)
        except (*SQL_FAILURES, ModelError) as error:
            log.warning("The write is saved, and its vector will follow: %s", error)
        self.resume()

    def resume(self) -> None:
        """Work through whatever waits, in a thread that yields to everything else."""
        if not self._background or self._hurried or self._stop.is_set() or time.monotonic() < self._next_try:
            return
        if not vectors.any_waiting(self._db):
            return
        with self._starting:
            self._asked_again = True
            if not (self._trickling or self._stop.is_set()):
                self._thread = threading.Thread(target=self._trickle, name="harkback-embedder", daemon=True)
                self._thread.start()
                self._trickling = True

    def finish(self, progress: Progress | None = None) -> None:
        """Work through whatever waits, on every core."""
        if not (encoder := self.encoder()):
            return
        self._hurried = True
        try:
            done, total = 0, vectors.waiting(self._db)
            with self._rush:
                while step := self._step(encoder, 1024, workers=threads.FOR_BULK):
                    done += step
                    if progress:
                        progress(done, max(done, total))
        finally:
            self._hurried = False

    def step(self, limit: int) -> int:
        """Embed a few of the newest passages that wait, unless some process is in `finish`. Return how many."""
        if not (vectors.any_waiting(self._db) and (encoder := self.encoder())):
            return 0
        try:
            # It is only tried, as holding it from step to step would keep `finish` waiting.
            self._rush.acquire(blocking=False)
        except Timeout:
            return 0
        self._rush.release()
        return self._step(encoder, limit, workers=1)

    def close(self) -> None:
        with self._starting:
            self._stop.set()
        if self._thread:
            self._thread.join()

    def _start(self) -> None:
        self._next_try = time.monotonic() + RETRY_S
        try:
            encoder = self._load()
        except ModelError as error:
            self._trouble = str(error)
            log.warning("Searching by keywords only, as there is no encoder: %s", error)
            return
        if encoder:
            self._next_try = 0.0
            try:
                if self._is_due(encoder):
                    self.take_over(encoder)
            except UNWRITABLE as error:
                self._load, self._trouble = lambda: encoder, f"The store cannot take vectors: {error}."
                log.warning("Searching by keywords only. %s", self._trouble)
                return
            self._encoder, self._trouble = encoder, None
            if trouble := self.trouble:
                log.warning("Searching by keywords only. %s", trouble)
            self.resume()

    def _is_due(self, encoder: Encoder) -> bool:
        """A variable or an argument holds for one process, and must not cost the others their vectors."""
        stored, noted, now = vectors.encoder_of(self._db), vectors.choice(self._db), self._choice
        is_setting = now.name == now.setting
        if stored == encoder.identity:
            return noted != now and (is_setting or noted is None) and not self._db.read_only_home
        # After an upgrade the same model has another adapter, however this process came by it.
        if stored and stored.partition("+")[0] == encoder.identity.partition("+")[0]:
            return True
        if stored is None or noted is None:
            return stored is None or is_setting
        # The same name stands for another model after an upgrade.
        return noted.name == now.name or (is_setting and noted.setting != now.setting)

    def _trickle(self) -> None:
        while self._goes_on():
            try:
                while not self._stop.is_set() and not self._hurried and (encoder := self.encoder()):
                    if not self._step(encoder, 64, workers=1):
                        break
            except Exception as error:
                log.warning("Embedding has stopped, and goes on at the next write: %s", error)

    def _goes_on(self) -> bool:
        """A write may have come after the thread last found nothing waiting."""
        with self._starting:
            self._trickling, self._asked_again = self._asked_again, False
            return self._trickling

    def _step(self, encoder: Encoder, limit: int, *, workers: int) -> int:
        with self._working:
            epoch = changelog.head(self._db).epoch
            return self._fill(encoder, epoch, vectors.newest_waiting(self._db, limit), workers=workers)

    def _fill(self, encoder: Encoder, epoch: str, texts: dict[int, str], *, workers: int) -> int:
        if not texts or vectors.encoder_of(self._db) != encoder.identity:
            return 0

        def embed(wanted: list[str]) -> Floats:
            distinct = {text: row for row, text in enumerate(dict.fromkeys(wanted))}
            found: Floats = np.nan_to_num(centred(encoder, encoder.encode(list(distinct), workers=workers)))
            return found[[distinct[text] for text in wanted]]

        if (ahead := self._ahead) and (encoder.identity, *texts.values()) == ahead[:2]:
            found = ahead[2][None]
        else:
            found = embed(list(texts.values()))
        apart = asides.find(self._db, texts, found, embed)
        with self._db.unsynced(), self._db.transaction():
            # After a restore, the same ids may stand for other texts.
            if changelog.head(self._db).epoch == epoch:
                vectors.put(self._db, encoder.identity, list(texts), found)
                asides.keep(self._db, encoder.identity, apart)
        return len(texts)
