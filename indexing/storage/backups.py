"""Copies of the database: backups, throwaway ones, and putting one in the live one's place."""

import json
import math
import re
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import apsw

from harkback.indexing.storage import vectors
from harkback.indexing.storage.database import FILE_NAME, SIDE_FILES, Database, use_wal
from harkback.indexing.storage.files import private_folder

FOLDER = "backups"

_REGISTER = "elsewhere.jsonl"
_SCRATCH = "scratch-"


def known(home: Path) -> list[Path]:
    """The backups in the store's folder, and those that were written elsewhere and are still there."""
    register = home / FOLDER / _REGISTER
    lines = register.read_text("ascii").splitlines() if register.exists() else []
    paths = {*(home / FOLDER).rglob("*.db"), *(Path(json.loads(line)) for line in lines if line.endswith('"'))}
    return sorted(path for path in paths if path.is_file())


def register(home: Path, path: Path) -> None:
    """Note a backup, so that a purge can name it."""
    if path not in known(home):
        (listing := private_folder(home / FOLDER) / _REGISTER).touch(mode=0o600)
        with listing.open("a", encoding="ascii") as file:
            file.write(f"{json.dumps(str(path))}\n")


def may_hold(path: Path, uids: Sequence[str]) -> bool:
    """Does a backup have one of the records? One that cannot be read through may."""
    if path.with_name(f"{path.name}-wal").exists():
        return True
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    try:
        with closing(apsw.Connection(f"{path.absolute().as_uri()}?immutable=1", flags=flags)) as connection:
            found = connection.execute(
                """SELECT 1 FROM records WHERE uid IN (SELECT value FROM json_each(?1)) UNION ALL SELECT 1 FROM history
                   WHERE action = 'remove' AND before ->> 'uid' IN (SELECT value FROM json_each(?1)) LIMIT 1""",
                (json.dumps(uids),),
            )
            return bool(found.fetchall())
    except apsw.Error:
        return True


@contextmanager
def scratch(home: Path) -> Iterator[Path]:
    """A folder for a throwaway store. It lies in the real one's, where a purge finds what a crash leaves."""
    with TemporaryDirectory(prefix=_SCRATCH, dir=home, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def sweep_scratch(home: Path, *, older_than_s: float = -math.inf) -> None:
    for folder in home.glob(f"{_SCRATCH}*"):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime > older_than_s:
                shutil.rmtree(folder, ignore_errors=True)


def duplicate(db: Database, home: Path) -> None:
    """Make a store in `home` out of this database as it stands. No writer waits for it."""
    with closing(apsw.Connection(str(home / FILE_NAME))) as target:
        target.pragma("synchronous", "off")
        target.pragma("journal_mode", "off")
        with target.backup("main", db.connection, "main") as copying:
            copying.step()


def overwrite(live: Database, source: Database, once_locked: Callable[[], object]) -> None:
    """Give the live database the source's content in one transaction, under every process that has it open.

    `once_locked` runs when nobody else can write any more, while readers still see the old content.
    """
    with live.connection.backup("main", source.connection, "main") as copying:
        copying.step(0)
        once_locked()
        copying.step()


def take_encoder(copy: Database, live: Database) -> None:
    """Processes that have the store open go on with its encoder, so a copy made with another queues its passages."""
    schema = live.value("SELECT sql FROM sqlite_schema WHERE name = 'vectors'")
    if (identity := vectors.encoder_of(live)) and (width := re.search(r"float\[(\d+)\]", schema or "")):
        vectors.adopt(copy, identity, int(width[1]))


def move_aside(home: Path, folder: Path) -> Path:
    """Move the database, with its log, into a new folder."""
    private_folder(folder)
    for ending in ("", *SIDE_FILES):
        if (path := home / f"{FILE_NAME}{ending}").exists():
            path.replace(folder / path.name)
    return folder / FILE_NAME


def make_live(db: Database) -> None:
    """A backup is a single file. A store needs its write-ahead log, or readers would wait for writers."""
    use_wal(db.connection)
