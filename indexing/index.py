"""Keeps the mirror and the text index in step with SQLite, in this process and on disk."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from threading import RLock
from typing import ParamSpec, TypeVar

from filelock import FileLock, Timeout

from harkback.core.errors import StoreError
from harkback.indexing import text_index
from harkback.indexing.passage_table import PassageTable
from harkback.indexing.storage import changelog
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.errors import SQL_FAILURES
from harkback.indexing.storage.files import private_folder
from harkback.indexing.text_index import TextIndex, TextIndexError

log = logging.getLogger(__name__)
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_TAIL = 256
"""Readers scan this many passages themselves in less time than a query takes; a commit is not worth it for fewer."""
_LAYOUT = 5
"""Raise it when the files of an index change, and they are rebuilt."""


@dataclass(frozen=True, slots=True)
class View:
    mirror: PassageTable
    text: TextIndex


def retry_after_rebuild(read: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """An index that turns out to be damaged is dropped, so a second try works from SQLite."""

    @wraps(read)
    def twice(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return read(*args, **kwargs)
        except TextIndexError:
            return read(*args, **kwargs)

    return twice


class Index:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._root = db.home / "index"
        self._disk_lock = FileLock(db.home / "index.lock", mode=0o600)
        self._lock = RLock()
        self._view: View | None = None
        self._saved_seq = self._text_checked_at = 0

    @contextmanager
    def reading(self) -> Iterator[View]:
        """A view that holds every acknowledged write. It must not be used outside the block."""
        try:
            with self._lock:
                if self._db.in_transaction:
                    yield self._as_committed()
                    return
                previous, view = self._view, self._refresh()
                is_new = previous is None or previous.mirror is not view.mirror
                if is_new and not view.text.through and view.mirror.position.seq > _TAIL:
                    self.tidy()
                yield self._view or view
        except TextIndexError as error:
            log.info("%s It is rebuilt.", error)
            # Outside the lock: this waits for any writer, and a writer may be waiting for the lock.
            self._db.new_epoch()
            raise

    def close(self) -> None:
        """Leave the files in a state from which the next process starts quickly."""
        if self._view is not None:
            with suppress(StoreError, *SQL_FAILURES):
                self.tidy()
            self._view = None

    def tidy(self) -> None:
        """Bring the files up to date if they are far enough behind to slow readers, and nobody else is at it."""
        if not any(self._behind()):
            return
        try:
            with self._disk_lock.acquire(blocking=False):
                self._write(*self._behind())
        except Timeout:
            pass
        except (StoreError, OSError) as error:
            # The write that brought us here is safe in SQLite, and readers cover what the files lack.
            log.warning("The indexes could not be saved: %s", error)

    def rebuild(self) -> None:
        """Write the files anew, so that they hold nothing that was deleted."""
        with self._disk_lock:
            self._write(text=True, mirror=True, afresh=True)

    def _behind(self) -> tuple[bool, bool]:
        with self.reading() as view:
            mirror = view.mirror
            unsaved = mirror.position.seq - self._saved_seq
            return mirror.size - view.text.through > _TAIL, unsaved > max(2 * _TAIL, mirror.size // 20)

    def _write(self, text: bool, mirror: bool, *, afresh: bool = False) -> None:
        with self.reading() as view:
            position = view.mirror.position
            frozen = view.mirror.frozen() if mirror else None
        private_folder(self._root)
        folder = private_folder(self._folder(position.epoch))
        for other in self._root.iterdir():
            if other != folder:
                shutil.rmtree(other, ignore_errors=True)
        if text:
            text_index.apply_log(self._db, folder / "text", afresh=afresh)
            fresh = TextIndex(folder / "text")
            with self.reading() as view:
                if view.mirror.position.epoch == position.epoch:
                    self._view = View(view.mirror, fresh)
        if frozen:
            levels = frozen.save(folder / "mirror.npz")
            with self._lock:
                view.mirror.use_saved(levels, frozen)
            self._saved_seq = position.seq

    def _folder(self, epoch: str) -> Path:
        return self._root / f"{epoch}-v{_LAYOUT}"

    def _as_committed(self) -> View:
        """What this thread has written may yet be rolled back, so no view that is kept may follow it."""
        if (view := self._view) is None:
            raise RuntimeError("The index is first read inside a transaction.")
        # While the transaction waited for its turn, the passages may have been given other ids.
        return view if view.mirror.position.epoch == changelog.head(self._db).epoch else self._catch_up() or view

    def _refresh(self) -> View:
        view = self._view
        if view and view.mirror.position == changelog.head(self._db):
            return view
        while not (view := self._catch_up()):
            # The files are ahead of the log: someone put an older copy of the database in its place.
            self._db.new_epoch()
        self._view = view
        return view

    def _catch_up(self) -> View | None:
        view = self._view
        epoch = changelog.head(self._db).epoch
        folder = self._folder(epoch)
        # Files are opened before the log is read, so that they are never ahead of it.
        if view is None or view.mirror.position.epoch != epoch:
            view = View(PassageTable.load(folder / "mirror.npz", epoch), TextIndex(folder / "text"))
            self._saved_seq, self._text_checked_at = view.mirror.position.seq, view.text.through
        elif changelog.last_passage(self._db) - max(view.text.through, self._text_checked_at) > _TAIL:
            self._text_checked_at = changelog.last_passage(self._db)
            view = View(view.mirror, max(view.text, TextIndex(folder / "text"), key=lambda text: text.through))
        with self._db.snapshot():
            head = changelog.head(self._db)
            if head.epoch == epoch:
                if head.seq < max(view.mirror.position.seq, view.text.seq):
                    return None
                view.mirror.follow(self._db, head.seq)
                return view
        return self._catch_up()
