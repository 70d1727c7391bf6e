"""Copies of the database: backups, throwaway ones, and putting one in the live one's place."""

import json
import math
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import apsw

from harkback.core.errors import StoreError
from harkback.indexing.storage import vectors
from harkback.indexing.storage.database import FILE_NAME, SIDE_FILES, Database, use_wal
from harkback.indexing.storage.files import private_file, private_folder

FOLDER = "backups"

_REGISTER = "elsewhere.jsonl"
_SCRATCH = "scratch-"
_TRIES = 5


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


def is_own(home: Path, path: Path) -> bool:
    """Is it a backup in the store's folder, and not a damaged database that was put aside?"""
    return path.resolve().is_relative_to(home.resolve() / FOLDER) and not path.parent.name.startswith("damaged-")


def stage(path: Path, folder: Path) -> None:
    """Copy a database's files into a folder, where it can be opened as a store."""
    for ending in ("", "-wal") if Path(f"{path}-wal").exists() else ("",):
        shutil.copyfile(f"{path}{ending}", private_file(folder / f"{FILE_NAME}{ending}"))


def rewrite(home: Path, path: Path, change: Callable[[Database], bool]) -> None:
    """Change a backup, wholly or not at all. It keeps its date, and gets today's format if `change` returns true."""
    stat = path.stat()
    with scratch(home) as folder:
        stage(path, folder)
        with closing(Database(folder)) as copy:
            if change(copy):
                copy.copy_to(path)
                os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
                for ending in SIDE_FILES:
                    Path(f"{path}{ending}").unlink(missing_ok=True)


def sweep_partial(home: Path) -> None:
    """Remove what an interrupted backup left."""
    for path in (home / FOLDER).glob("*.db.partial*"):
        path.unlink(missing_ok=True)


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


def snapshot(home: Path, folder: Path) -> None:
    """Copy a store that cannot be written, and so cannot be opened where it is. Someone else may be writing to it."""

    def stamps() -> list[tuple[Path, int, int]]:
        return [(path, (stat := path.stat()).st_size, stat.st_mtime_ns) for path in sorted(home.glob(f"{FILE_NAME}*"))]

    for _ in range(_TRIES):
        with suppress(FileNotFoundError):
            before = stamps()
            (folder / f"{FILE_NAME}-wal").unlink(missing_ok=True)
            # First, so that it is never ahead of the database. What is missing from it is rebuilt.
            for path in (home / "index").rglob("*.*"):
                shutil.copyfile(path, private_folder(folder / path.parent.relative_to(home)) / path.name)
            stage(home / FILE_NAME, folder)
            if stamps() == before:
                return
    raise StoreError(f"The store in {home} is read-only here, and keeps changing. Try again, or read a backup of it.")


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
        vectors.note_choice(copy, vectors.choice(live))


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
