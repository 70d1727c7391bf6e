"""Backups, and going back to one, while other processes go on using the store."""

from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from filelock import FileLock

from harkback.core import clock
from harkback.core.errors import InputError, NotFoundError, StoreError
from harkback.indexing.storage import backups, reads
from harkback.indexing.storage import purge as purge_rows
from harkback.indexing.storage.database import FILE_LOCK_NAME, FILE_NAME, Database
from harkback.indexing.storage.errors import DAMAGE, DISK_FULL
from harkback.indexing.storage.files import private_folder
from harkback.indexing.storage.queries import sync as sync_rows
from harkback.memory.admin import purge, purge_erase
from harkback.memory.write import tombstones

_SQLITE = b"SQLite format 3\x00"


@dataclass(frozen=True, slots=True)
class Backup:
    path: str
    at: datetime
    bytes: int


@dataclass(frozen=True, slots=True)
class RestoreReport:
    records: int
    purged: int
    """Records of the backup that have been purged since, and were left out."""
    previous: str | None
    """Where the database that it replaced is kept."""
    damaged: bool
    """Whether that one was damaged."""


def backup(db: Database, path: Path | None = None, *, folder: bool = False) -> Backup:
    """Write the database to a new file, by default in the store's folder. A folder gets a file named by the time."""
    if db.in_transaction:
        raise InputError("A backup cannot be part of a batch.")
    if path is None and db.read_only_home:
        raise InputError(f"The store in {db.read_only_home} is read-only. Name another place for the backup.")
    if folder and path and not path.is_dir():
        # It is not made, as it may lie on a disk that is not mounted.
        raise InputError(f"There is no folder {path}. Make it first, or name a file.")
    if path is None or path.is_dir():
        path = _fresh(path or private_folder(db.home / backups.FOLDER), "harkback", ".db")
    elif path.exists():
        raise InputError(f"{path} exists, and a backup never overwrites a file. Give another name.")
    path = path.absolute()
    # So that no copy of what is being purged appears after the purge has looked for copies.
    with FileLock(db.home / purge.LOCK_NAME, mode=0o600):
        try:
            db.copy_to(path)
        except DISK_FULL:
            raise StoreError(f"The disk that holds {path.parent} is full. No backup was made.") from None
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from None
        backups.register(db.home, path)
    return _described(path)


def listed(home: Path) -> list[Backup]:
    """Newest first."""
    sound = (path for path in backups.known(home) if not path.parent.name.startswith("damaged-"))
    return sorted(map(_described, sound), key=lambda found: (found.at, found.path), reverse=True)


def restore(home: Path, path: Path) -> RestoreReport:
    """Put a backup in the database's place. It needs no open store, as the database may be too damaged to open."""
    if not path.is_file():
        raise NotFoundError(f"There is no backup at {path}. `harkback backups` lists them.")
    if (home / FILE_NAME).exists() and path.samefile(home / FILE_NAME):
        raise InputError(f"{path} is the store's own database, not a backup.")
    with FileLock(private_folder(home) / purge.LOCK_NAME, mode=0o600), backups.scratch(home) as folder:
        with closing(_staged(path, folder)) as staged:
            live = _open_if_sound(home)
            try:
                purged = _bury(staged, live, home)
                records = sum(found for _, _, found in reads.census(staged))
                staged.new_epoch()
                sync_rows.set_restored(staged, True)
                previous = _swap(live, staged) if live else None
            finally:
                if live:
                    live.close()
        if live is None:
            # Whoever finds no database in between must wait for this one, and not make another.
            with FileLock(home / FILE_LOCK_NAME, mode=0o600):
                previous = _replace_file(home, folder)
        with closing(Database(home)) as restored:
            tombstones.save_copy(restored)
        backups.register(home, path.absolute())
    return RestoreReport(records, purged, str(previous) if previous else None, damaged=bool(previous and not live))


def _staged(path: Path, folder: Path) -> Database:
    """A checked copy of the backup, in today's format."""
    try:
        backups.stage(path, folder)
        with (folder / FILE_NAME).open("rb") as file:
            if file.read(len(_SQLITE)) != _SQLITE:
                raise InputError(
                    f"{path} is not a backup. An export is read by `harkback import`. Nothing was changed."
                )
    except OSError as error:
        raise InputError(f"{path} cannot be copied: {error.strerror}. Nothing was changed.") from None
    if (staged := _open_if_sound(folder)) is None:
        raise InputError(f"{path} is damaged, or is not a Harkback backup. Nothing was changed.")
    backups.make_live(staged)
    return staged


def _open_if_sound(home: Path) -> Database | None:
    if not (home / FILE_NAME).exists():
        return None
    with suppress(*DAMAGE):
        db = Database(home)
        if not db.faults():
            return db
        db.close()
    return None


def _bury(staged: Database, live: Database | None, home: Path) -> int:
    """Bring the tombstones into the staged copy, and take out what they mark. Return how many records that was."""
    if live is None or not purge_rows.tombstone_salts(live):
        with staged.transaction():
            tombstones.load_copy(staged, home)
    return purge_erase.catch_up(staged, live)


def _swap(live: Database, staged: Database) -> Path:
    previous = _fresh(private_folder(live.home / backups.FOLDER), "before-restore", ".db")
    backups.take_encoder(staged, live)
    with closing(Database(live.home)) as reader:
        backups.overwrite(live, staged, lambda: reader.copy_to(previous))
    return previous


def _replace_file(home: Path, folder: Path) -> Path | None:
    existed = (home / FILE_NAME).exists()
    aside = None
    if existed or (home / f"{FILE_NAME}-wal").exists():
        aside = backups.move_aside(home, _fresh(private_folder(home / backups.FOLDER), "damaged", ""))
    (folder / FILE_NAME).replace(home / FILE_NAME)
    return aside if existed else None


def _fresh(folder: Path, stem: str, suffix: str) -> Path:
    stamp = f"{stem}-{clock.now().astimezone():%Y%m%d-%H%M%S}"
    names = (folder / f"{stamp}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
    return next(path for path in names if not path.exists())


def _described(path: Path) -> Backup:
    stat = path.stat()
    return Backup(str(path), datetime.fromtimestamp(stat.st_mtime, UTC), stat.st_size)
