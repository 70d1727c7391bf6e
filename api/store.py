"""The store, as a program sees it. Each method validates its arguments and hands the work on."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from numpy.typing import ArrayLike

from harkback.admin import Admin
from harkback.core.errors import InputError
from harkback.core.home import default_home
from harkback.core.records import Author, Block, Hit, Kind, MemoryKind, Record, Scope, Status, Trait
from harkback.core.requests.admin import ExportRequest, ExportRules, Format, ImportRequest, Reindex
from harkback.core.requests.change import ById
from harkback.core.requests.read import InSession, ListRequest, RecallRequest, SearchRequest, VectorSearch
from harkback.core.requests.write import Capture, MemoryDraft, RememberMany, TurnDraft
from harkback.core.settings import Settings
from harkback.evolve import Evolve
from harkback.experiences import Experiences
from harkback.indexing.embedder import Progress
from harkback.indexing.storage.errors import FAILURES, SQL_FAILURES, translate
from harkback.memory.admin import export_records, export_rules, health
from harkback.memory.admin.health import Check, StoreStatus
from harkback.memory.admin.import_records import ImportReport, import_path
from harkback.memory.branches import checked_out
from harkback.memory.engine import Engine
from harkback.memory.formats.items import Conversation
from harkback.memory.read import given, recall, search
from harkback.memory.sync import sharing, state
from harkback.memory.write import remember, transaction
from harkback.memory.write.capture import capture
from harkback.models import encoder as encoders
from harkback.models.encoder import Encoder
from harkback.reports import Reports
from harkback.retrieval.ranker import Stopwatch
from harkback.review import Review
from harkback.sessions import Sessions
from harkback.skills import Skills
from harkback.sync import Sync
from harkback.validation import Project, When, each, public, request

if TYPE_CHECKING:
    from harkback.serving import Serving


def open(
    path: str | PathLike[str] | None = None,
    *,
    encoder: str | PathLike[str] | Encoder | None = None,
    background: bool = True,
    **settings: Any,
) -> "Store":
    """Open a store, making it if need be. The default is $HARKBACK_HOME, else the platform's data folder.

    Further arguments override settings. With `background` false, bulk writes get their vectors only in `wait_indexed`.
    """
    home = Path(default_home() if path is None else path).expanduser().absolute()
    if isinstance(encoder, str | PathLike):
        settings["encoder"], encoder = str(encoder), None
    try:
        return Store(Engine(home, settings, encoder, background=background))
    except FAILURES as error:
        raise translate(error, home) from error


def load_encoder(name: str | None = None) -> Encoder:
    """An encoder that several stores can share, and that gives the `vector` for `search`."""
    settings = Settings()
    return encoders.load_encoder(name or settings.encoder, settings.model_folder)


class Store(Evolve, Review, Admin, Sessions, Reports, Experiences, Skills, Sync):
    """Any number of threads and processes may use one store at once."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def serving(self) -> "Serving":
        """What the service needs beside the operations. It is no part of the public contract."""
        from harkback.serving import Serving

        return Serving(self.engine, lambda: self.exchanger)

    def close(self) -> None:
        self.engine.close()

    # Writing

    @public(MemoryDraft)
    def remember(
        self,
        text: str,
        *,
        kind: MemoryKind | None = None,
        project: Project = None,
        session: str | None = None,
        scope: Scope | None = None,
        ref: str | None = None,
        tags: Sequence[str] | None = None,
        applies_to: Sequence[str] | None = None,
        importance: float | None = None,
        confidence: float | None = None,
        compatibility: Mapping[Trait, str] | None = None,
        at: When = None,
        expires: When = None,
        pinned: bool = False,
        author: Author = "user",
        source: str = "library",
        cites: Sequence[str] | None = None,
        details: Mapping[str, Any] | None = None,
    ) -> Record:
        """Write a memory. A restatement returns the memory that it reinforced.

        Without `applies_to`, it gets the paths that its text names and the commands that stand in backticks. A `ref` is
        unique within a project, and memories with different refs never merge. `at` and `expires` take a `datetime`, a
        `date` or ISO 8601 text, which is local time unless it names a zone. An agent's write may come back `pending`.
        """
        (outcome,) = remember.remember(self.engine, [request(MemoryDraft, locals())], "single")
        return outcome.saved()

    @public(RememberMany)
    def remember_many(self, memories: Iterable[Mapping[str, Any]], *, source: str = "library") -> list[Record]:
        """Write all of the memories or none. Each has `remember`'s arguments. What was purged is left out."""
        outcomes = remember.remember(self.engine, each(MemoryDraft, memories, {"source": source}), "bulk")
        return [outcome.record for outcome in outcomes if outcome.result != "purged"]

    @public(Capture)
    def capture(
        self,
        session: str,
        turns: Iterable[Mapping[str, Any] | TurnDraft],
        *,
        project: Project = None,
        parent: str | None = None,
        branch: str | None = None,
        source: str = "library",
    ) -> list[Record]:
        """Add turns to a session, and return those that were new. `parent` is the session that started a subagent.

        A `ref` is unique within its session. Turns without one are recognised when they repeat a stretch of the
        session, so a whole transcript can be passed again and again.
        """
        place = request(Capture, locals() | {"turns": []})
        said, branch = each(TurnDraft, turns, {}), place.branch or checked_out(place.project)
        piece = Conversation(place.session, place.project, place.source, place.parent, said, branch)
        return capture(self.engine, piece)

    @contextmanager
    def batch(self, *, source: str = "library") -> Iterator[None]:
        """Apply this thread's writes in the block wholly or not at all. Searches in it do not see them yet."""
        try:
            with transaction.batch(self.engine, "batch", source):
                yield
        except SQL_FAILURES as error:
            raise translate(error, self.home) from error

    @public(but=["progress"])
    def wait_indexed(self, progress: Progress | None = None) -> None:
        """Return when every record has its vectors, or at once if there is no encoder.

        A write of up to 16 passages gets its vectors at once. A larger one is found by keyword at once, and a
        background thread makes its vectors, newest first. This finishes them on every core. What is left at `close` is
        taken up when the store next loads its encoder.
        """
        self.engine.embedder.finish(progress)
        self.engine.index.tidy()

    # Finding

    @public(VectorSearch)
    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        project: Project = None,
        all_projects: bool = False,
        session: str | None = None,
        kinds: Sequence[Kind] | None = None,
        tags: Sequence[str] | None = None,
        since: When = None,
        until: When = None,
        now: When = None,
        as_of: When = None,
        min_relevance: float | None = None,
        min_confidence: float | None = None,
        vector: ArrayLike | None = None,
        deep: bool = False,
    ) -> list[Hit]:
        """Rank memories and turns, best first. There is no floor on relevance unless one is asked for.

        `since` and `until` go by a record's `at`, and a date for `until` includes that day. Tags match in any letter
        case. `vector` comes from `harkback.load_encoder().encode([query], query=True)[0]`.

        A hit's `why` has the `rank` and `score` of each channel that found it (`keyword`, `bigram`, `vector`), the
        fused score `rrf`, and `boosts`. A boost is the log-odds that the hit would lose without it.
        """
        asked = request(SearchRequest, locals(), but=["vector"])
        return [found.hit() for found in search.search(self.engine, asked, Stopwatch(), vector)]

    @public(RecallRequest)
    def recall(
        self,
        prompt: str,
        *,
        session: str | None = None,
        project: Project = None,
        now: When = None,
        max_items: int | None = None,
        max_chars: int | None = None,
        dry_run: bool = False,
    ) -> Block:
        """What an agent should be told before it acts on the prompt. It is empty when nothing clears the filters."""
        return recall.recall(self.engine, request(RecallRequest, locals()))

    @public(InSession)
    def compacted(self, session: str) -> None:
        """Say that a session has lost its context, so that what it was given may be given again."""
        given.compacted(self.engine, request(InSession, locals()).session)

    @public(ById)
    def get(self, id: str) -> Record:
        """A whole record, whatever its status."""
        return self.engine.get(id)

    @public(ListRequest, name="list")
    def records(
        self,
        *,
        project: Project = None,
        all_projects: bool = False,
        session: str | None = None,
        kinds: Sequence[Kind] | None = None,
        statuses: Sequence[Status] | None = None,
        tags: Sequence[str] | None = None,
        since: When = None,
        until: When = None,
        limit: int = 50,
        offset: int = 0,
    ) -> list[Record]:
        """List active memories, newest first. Turns and other statuses are listed when asked for."""
        return search.browse(self.engine, request(ListRequest, locals()))

    # Moving in and out

    @public(ImportRequest, name="import", but=["progress"])
    def import_path(
        self,
        path: str | PathLike[str],
        *,
        project: Project = None,
        keep_projects: bool = False,
        encoding: str | None = None,
        dry_run: bool = False,
        progress: Callable[[int], None] | None = None,
    ) -> ImportReport:
        """Import a file or a folder. Vectors follow later.

        `project` is for records that name none. An export of one project is put in it too, unless `keep_projects`.

        A dry run imports into a throwaway copy of the database, so its counts are exact and no writer waits. It needs
        as much free space as the database takes.
        """
        asked = request(ImportRequest, locals(), but=["progress"])
        report = import_path(self.engine, Path(path).expanduser(), asked, progress)
        self.engine.embedder.resume()
        return report

    @public(ExportRequest, but=["write"])
    def export(self, write: Callable[[str], object], *, project: Project = None, format: Format = "jsonl") -> int:
        """Pass `write` the store, or one project, record by record, and return how many there were.

        JSON Lines has every record and every field. Markdown and CSV have the active memories, and
        agents-md has a project's approved rules.

        No format holds the history. In CSV, a cell that a spreadsheet would take for a formula gets an apostrophe in
        front, which an import removes.
        """
        asked = request(ExportRequest, locals(), but=["write"])
        if not callable(write):
            raise InputError("write: must be a function, such as an open file's `write`")
        count = 0
        for piece in (export_records.WRITERS | {"agents-md": export_rules.section})[asked.format](
            self.engine, asked.project
        ):
            write(piece)
            count += 1
        return count

    @public(ExportRules)
    def export_rules(self, path: str | PathLike[str], *, project: str | PathLike[str]) -> int:
        """Write the project's approved rules as a marked section of a file, and return how many it has.

        The rules are the instructions, preferences and corrections that you wrote, said or approved, but for those that
        may have been meant for one task. The rest of the file stays, and so do lines of the section that this store has
        not yet imported or approved.
        """
        asked = request(ExportRules, locals())
        return export_rules.write(self.engine, Path(asked.path).expanduser().absolute(), asked.project)

    # Looking after it

    @public()
    def status(self) -> StoreStatus:
        """What the store holds."""
        return replace(health.status(self.engine), sync=state.summary(self.engine))

    @public()
    def doctor(self) -> list[Check]:
        """Check the database, the encoder and the indexes, and look for stored secrets.

        It checks the database's structure, and each record's text against its hash. It cannot see garbled bytes inside
        a record's details, its history or a vector; `reindex(vectors=True)` makes the vectors again. Until it runs,
        damage is reported only when it is read, and writes to sound pages go on. A model's files are hashed again only
        if their size or time has changed, so delete the model cache if you suspect the disk.
        """
        return health.checks(self.engine) + sharing.checks(self.engine)

    @public(Reindex)
    def reindex(self, *, vectors: bool = False) -> None:
        """Rebuild the indexes from SQLite. With `vectors`, every passage is also embedded again."""
        health.reindex(self.engine, with_vectors=vectors)
        self.engine.embedder.resume()
