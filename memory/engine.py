"""The open parts of one store, which every operation works on."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from harkback.core.errors import NotFoundError, SettingsError
from harkback.core.records import Kind, Record
from harkback.core.requests.types import whole_characters
from harkback.core.settings import LiveSettings, Settings
from harkback.indexing.embedder import Embedder
from harkback.indexing.index import Index
from harkback.indexing.storage import backups, changelog, reads
from harkback.indexing.storage.activity import Activity
from harkback.indexing.storage.database import FILE_NAME, Database
from harkback.indexing.storage.vectors import Choice
from harkback.memory import projects
from harkback.models.encoder import Encoder, load_encoder
from harkback.retrieval.ranker import Ranker
from harkback.retrieval.rerank import Deep

if TYPE_CHECKING:
    from harkback.models.encoders.exchange_reader import ExchangeReader
    from harkback.models.encoders.reader import Reader

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Engine:
    def __init__(self, home: Path, arguments: dict[str, Any], encoder: Encoder | None, *, background: bool) -> None:
        self.home = home
        self.live_settings = LiveSettings(home, arguments)
        self._copy = _copy_if_read_only(home)
        self.db = Database(Path(self._copy.name) if self._copy else home)
        projects.join_clones(self.db)
        if self._copy:
            self.db.is_scratch_copy, self.db.read_only_home, background = True, home, False
        self.activity = Activity(self.db.home)
        self.index = Index(self.db)
        self.local = threading.local()
        """What each thread is in the middle of."""
        self.on_commit: dict[Kind, Callable[[], object]] = {}
        """What to call once a change to records of a kind is committed."""
        self.on_close: list[Callable[[], object]] = []
        self._own_encoder = encoder
        self._encoder_name = self.live_settings().encoder
        load = partial(self._load, self.live_settings())
        self.embedder = Embedder(self.db, load, self._choice(), background=background)
        self.deep = Deep(self.db)
        self.ranker = Ranker(self.db, self.index, self.embedder)

    def settings(self) -> Settings:
        settings = self.live_settings()
        if settings.encoder != self._encoder_name:
            self._encoder_name = settings.encoder
            self.embedder.switch(partial(self._load, settings), self._choice())
        return settings

    def reader(self) -> "Reader | None":
        """It may first have to be loaded, so nothing on a prompt's path asks for it."""
        from harkback.models.reader import borrow_reader

        settings = self.settings()
        return borrow_reader(settings.encoder, settings.model_folder)

    def exchange_reader(self) -> "ExchangeReader | None":
        from harkback.models.reader import borrow_exchange_reader

        settings = self.settings()
        return borrow_exchange_reader(settings.encoder, settings.model_folder)

    def get(self, uid: str) -> Record:
        uid = whole_characters(str(uid))
        if (record := reads.by_id(self.db, uid.strip().lower())) is None:
            raise NotFoundError(f"No record has the id {uid[:40]!r}.")
        return record

    def close(self) -> None:
        for close in self.on_close:
            close()
        self.embedder.close()
        self.index.close()
        self.activity.close()
        self.db.close()
        if self._copy:
            self._copy.cleanup()

    def _choice(self) -> Choice:
        setting = ""
        with suppress(SettingsError):
            setting = self.live_settings.written().get("encoder", Settings.model_fields["encoder"].default)
        return Choice(self._own_encoder.identity if self._own_encoder else self._encoder_name, str(setting))

    def _load(self, settings: Settings) -> Encoder | None:
        if self._own_encoder or settings.encoder == "none":
            return self._own_encoder
        return load_encoder(settings.encoder, settings.model_folder)


def _copy_if_read_only(home: Path) -> TemporaryDirectory[str] | None:
    """Even a search writes, to SQLite's log and to the indexes, so such a store is read from a throwaway copy."""
    if not (path := home / FILE_NAME).exists() or (os.access(home, os.W_OK) and os.access(path, os.W_OK)):
        return None
    copy = TemporaryDirectory(prefix="harkback-", ignore_cleanup_errors=True)
    backups.snapshot(home, Path(copy.name))
    return copy


def retry_after_restore(
    read: Callable[Concatenate[Engine, Arguments], Result],
) -> Callable[Concatenate[Engine, Arguments], Result]:
    """Read again if a restore came in between, after which the same row ids may be another project's."""

    @wraps(read)
    def repeating(engine: Engine, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        while True:
            epoch = changelog.head(engine.db).epoch
            result = read(engine, *args, **kwargs)
            if changelog.head(engine.db).epoch == epoch:
                return result

    return repeating
