"""Reading other programs' SQLite databases without leaving a trace beside them."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import apsw

from harkback.core.errors import InputError

MAX_VALUE_BYTES = 32 << 20
_BUSY_MS = 2000


class ForeignDatabase:
    def __init__(self, connection: apsw.Connection) -> None:
        self._connection = connection
        # Views and virtual tables are left out: reading one runs whatever the file's author wrote.
        query = "SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0"
        self.tables = frozenset(str(name) for (name,) in connection.execute(query))

    def rows(self, table: str, *order: str) -> Iterator[dict[str, Any]]:
        """A table's rows by those of the `order` columns that it has. A missing table has none; blobs read as None."""
        if table not in self.tables:
            return
        columns = [str(name) for (name,) in self._connection.execute("SELECT name FROM pragma_table_info(?)", (table,))]
        keys = ", ".join(_quoted(column) for column in order if column in columns)
        query = f"SELECT {', '.join(map(_quoted, columns))} FROM {_quoted(table)}"
        yield from self.select(f"{query} ORDER BY {keys}" if keys else query)

    def select(self, query: str, *values: str | int) -> Iterator[dict[str, Any]]:
        """The rows of a query that names only `tables`."""
        for row in (cursor := self._connection.execute(query, values)):
            columns = [column for column, _ in cursor.get_description()]
            yield {key: None if isinstance(value, bytes) else value for key, value in zip(columns, row, strict=True)}


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def open_foreign(path: Path, *, in_use: bool = False) -> Iterator[ForeignDatabase]:
    """Open a database, with what its write-ahead log holds, so that no file beside it appears or changes.

    One that is `in_use` is read too often to be copied, so it is opened read-only, as one more of its readers.
    """
    try:
        with ExitStack() as stack:
            real = path.resolve()
            journals = [end for end in ("-wal", "-journal") if _has_bytes(Path(f"{real}{end}"))]
            if in_use:
                connection = apsw.Connection(str(real), flags=apsw.SQLITE_OPEN_READONLY)
                connection.set_busy_timeout(_BUSY_MS)
            elif journals:
                # Even a read-only connection writes to the -shm file, and an immutable one ignores the log.
                copy = Path(stack.enter_context(TemporaryDirectory(prefix="harkback-"))) / "copy.db"
                for end in ("", *journals):
                    shutil.copyfile(f"{real}{end}", f"{copy}{end}")
                connection = apsw.Connection(str(copy))
            else:
                flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
                connection = apsw.Connection(f"{real.as_uri()}?immutable=1", flags=flags)
            stack.enter_context(closing(connection))
            connection.limit(apsw.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
            yield ForeignDatabase(connection)
    except (apsw.Error, UnicodeDecodeError, OSError) as error:
        raise InputError(f"{path} cannot be read as a SQLite database ({type(error).__name__}).") from None


def _has_bytes(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0
