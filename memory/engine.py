"""The open parts of one store, which every operation works on."""

import threading
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from harkback.core.errors import NotFoundError
from harkback.core.records import Kind, Record
from harkback.core.requests.types import whole_characters
from harkback.core.settings import LiveSettings, Settings
from harkback.indexing.embedder import Embedder
from harkback.indexing.index import Index
from harkback.indexing.storage import changelog, reads
from harkback.indexing.storage.activity import Activity
from harkback.indexing.storage.database import Database
from harkback.memory import projects
from harkback.models.encoder import Encoder, load_encoder
from harkback.retrieval.ranker import Ranker
from harkback.retrieval.rerank import Deep

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Engine:
    def __init__(self, home: Path, arguments: dict[str, Any], encoder: Encoder | None, *, background: bool) -> None:
        self.home = home
        self.live_settings = LiveSettings(home, arguments)
        self.db = Database(home)
        projects.join_clones(self.db)
        self.activity = Activity(home)
        self.index = Index(self.db)
        self.local = threading.local()
        """What each thread is in the middle of."""
        self.on_commit: dict[Kind, Callable[[], object]] = {}
        """What to call once a change to records of a kind is committed."""
        self._own_encoder = encoder
        self._encoder_name = self.live_settings().encoder
        self.embedder = Embedder(self.db, partial(self._load, self.live_settings()), background=background)
        self.deep = Deep(self.db)
        self.ranker = Ranker(self.db, self.index, self.embedder)

    def settings(self) -> Settings:
        settings = self.live_settings()
        if settings.encoder != self._encoder_name:
            self._encoder_name = settings.encoder
            self.embedder.switch(partial(self._load, settings))
        return settings

    def get(self, uid: str) -> Record:
        uid = whole_characters(str(uid))
        if (record := reads.by_id(self.db, uid.strip().lower())) is None:
            raise NotFoundError(f"No record has the id {uid[:40]!r}.")
        return record

    def close(self) -> None:
        self.embedder.close()
        self.index.close()
        self.activity.close()
        self.db.close()

    def _load(self, settings: Settings) -> Encoder | None:
        if self._own_encoder or settings.encoder == "none":
            return self._own_encoder
        return load_encoder(settings.encoder, settings.model_folder)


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
