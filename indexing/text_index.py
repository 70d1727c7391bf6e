"""The keyword and bigram fields in tantivy."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np
import tantivy
from tantivy import Occur, Query

from harkback.core.errors import StoreError
from harkback.core.vectors import Ints
from harkback.indexing.storage import changelog
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.files import private_folder

log = logging.getLogger(__name__)
Field = Literal["words", "pairs"]

_MARK = -1
"""The id of the one document that holds the index's position, so that it is committed with the data."""


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for field in ("words", "pairs"):
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="freq")
    builder.add_integer_field("id", indexed=True, fast=True)
    builder.add_integer_field("project", indexed=True)
    builder.add_integer_field("position", stored=True)
    return builder.build()


_SCHEMA = _schema()


class TextIndexError(StoreError):
    pass


class TextIndex:
    """An unchanging view of the index on disk. A missing or damaged index is an empty one."""

    def __init__(self, folder: Path) -> None:
        self.through = self.seq = 0
        """The highest passage id, and the last change, that it has applied."""
        self._searcher: tantivy.Searcher | None = None
        if not (folder / "meta.json").exists():
            return
        try:
            with _translated():
                searcher = _open(folder).searcher()
                for _, address in searcher.search(Query.term_query(_SCHEMA, "id", _MARK), 1).hits:
                    self.through, self.seq = searcher.doc(address).get_all("position")
                    self._searcher = searcher
        except TextIndexError as error:
            log.info("%s It is rebuilt.", error)

    def frequencies(self, field: Field, terms: Sequence[str]) -> list[int]:
        searcher = self._searcher
        with _translated():
            return [searcher.doc_freq(field, term) for term in terms] if searcher else [0] * len(terms)

    def search(self, field: Field, terms: Sequence[str], limit: int, *, projects: Sequence[int] = ()) -> Ints:
        """The passages that score best by BM25, optionally within some projects."""
        query = Query.boolean_query([(Occur.Should, Query.term_query(_SCHEMA, field, term, "freq")) for term in terms])
        if projects:
            query = _within(query, Query.term_set_query(_SCHEMA, "project", list(projects)))
        return self._ids(query, limit)

    def with_similar_word(self, word: str, limit: int) -> Ints:
        return self._ids(Query.fuzzy_term_query(_SCHEMA, "words", word, 1, True), limit)

    def ids(self) -> Ints:
        return self._ids(Query.all_query(), self.through + 1)

    def _ids(self, query: Query, limit: int) -> Ints:
        if self._searcher is None:
            return np.zeros(0, np.int64)
        with _translated():
            hits = self._searcher.search(query, limit, False).hits
            ids: list[Any] = self._searcher.fast_field_values("id", [address for _, address in hits])
            if ids and (None in ids or not _MARK <= min(ids) <= max(ids) <= self.through):
                raise ValueError("it names passages that it cannot hold")
        return np.array(ids, np.int64)


def apply_log(db: Database, folder: Path, *, afresh: bool = False) -> None:
    """Bring the index on disk up to date. The caller holds the index lock."""
    current = TextIndex(folder)
    through = 0 if afresh else current.through
    if not through:
        shutil.rmtree(folder, ignore_errors=True)
    with _translated():
        writer = _open(private_folder(folder)).writer(heap_size=64_000_000, num_threads=1)
        try:
            # A commit that was killed leaves files with the names that this one will want.
            writer.garbage_collect_files()
            with db.snapshot():
                seq = changelog.head(db).seq
                for passage in (_MARK, *(changelog.gone_since(db, current.seq) if through else ())):
                    writer.delete_documents_by_query(Query.term_query(_SCHEMA, "id", passage))
                for row in changelog.terms_after(db, through):
                    writer.add_document(_document(*row))
                # The newest passages may have been deleted, and must not count as waiting for ever.
                through = changelog.last_passage(db)
            mark = _document(_MARK, _MARK, "", "")
            mark.add_integer("position", through)
            mark.add_integer("position", seq)
            writer.add_document(mark)
            writer.commit()
        finally:
            writer.wait_merging_threads()
    for path in folder.iterdir():
        path.chmod(0o600)


def _open(folder: Path) -> tantivy.Index:
    index = tantivy.Index(_SCHEMA, str(folder))
    index.config_reader("manual")
    return index


def _document(passage: int, project: int, words: str, pairs: str) -> tantivy.Document:
    document = tantivy.Document()
    document.add_integer("id", passage)
    document.add_integer("project", project)
    document.add_text("words", words)
    document.add_text("pairs", pairs)
    return document


def _within(query: Query, allowed: Query) -> Query:
    return Query.boolean_query([(Occur.Must, query), (Occur.Must, Query.const_score_query(allowed, 0.0))])


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A Rust panic arrives as a BaseException whose class cannot be imported.
        if isinstance(error, ValueError) or type(error).__name__ == "PanicException":
            raise TextIndexError(f"The text index cannot be used: {error}.") from error
        raise
