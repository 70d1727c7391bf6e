"""A copy of a user's store, for benchmarks that write."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from harkback.core.errors import InputError
from harkback.indexing import copies
from harkback.indexing.database import FILE_NAME, Database


@contextmanager
def scratch_copy(home: Path) -> Iterator[Path]:
    """The copy is on the store's own disk, and its parent folder is scratch too."""
    if not (home / FILE_NAME).is_file():
        raise InputError(f"There is no store in {home}.")
    with TemporaryDirectory(prefix="harkback-bench-", dir=home.parent) as folder:
        (copy := Path(folder, "store")).mkdir()
        with closing(Database(home)) as original:
            copies.duplicate(original, copy)
        yield copy
