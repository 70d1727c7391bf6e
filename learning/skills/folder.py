"""A skill as a folder in a host's skills folder. A marker in it says whose it is and what was written."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from harkback.learning.skills.queries import Skill
from harkback.memory.formats.skills import MAIN_FILE, MANUAL_FIELD, MARKER_FILE

_OWN_FOLDER = ".harkback"
# A folder that ignores itself keeps `git status` clean without a change to any of the user's files.
_IGNORE_ALL = {".gitignore": b"*\n"}
_LITTER = ("__pycache__", ".DS_Store", "Thumbs.db", "desktop.ini")


class _Marker(BaseModel, defer_build=True):
    store: str
    record: str
    hashes: dict[str, str]


@dataclass(frozen=True, slots=True)
class Copy:
    path: Path
    record: str
    hashes: dict[str, str]

    def is_edited(self) -> bool:
        """Has anything been changed, added or removed since it was written?"""
        found = {}
        for path in _files(self.path):
            name = path.relative_to(self.path).as_posix()
            if name != MARKER_FILE:
                if name not in self.hashes or path.is_symlink() or not path.is_file():
                    return True
                found[name] = _hash(path.read_bytes())
        return found != self.hashes

    def shows(self, skill: Skill) -> bool:
        return self.record == skill.record.id and self.hashes == _hashes(_contents(skill))


def texts(skill: Skill) -> dict[str, str]:
    """The files of a skill's folder, SKILL.md first."""
    import yaml  # Every start would pay for it.

    metadata = {"author": "harkback", "version": str(skill.version)}
    fields: dict[str, object] = {"name": skill.name, "description": skill.bundle.description, "metadata": metadata}
    if skill.bundle.manual:
        fields[MANUAL_FIELD] = True
    header = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=1 << 20)
    return {MAIN_FILE: f"---\n{header}---\n\n{skill.bundle.body}\n", **skill.bundle.files}


class Folder:
    """One skills folder, as one store sees it. Other stores' copies are as foreign as the user's own skills."""

    def __init__(self, path: Path, store: str) -> None:
        self.path, self._store = path, store
        # Hosts do not look into hidden folders.
        self._own = path / _OWN_FOLDER / store
        self._archive, self._work = self._own / "archive", self._own / "work"

    def live(self) -> list[Copy]:
        return self._copies(self.path)

    def archived(self) -> list[Copy]:
        return self._copies(self._archive) if self._is_safe() else []

    def write(self, skill: Skill, old: Copy | None) -> None:
        """A host that watches the folder never sees half a skill."""
        contents = _contents(skill)
        marker = _Marker(store=self._store, record=skill.record.id, hashes=_hashes(contents))
        new, scripts = self._prepare(self._work) / "new", set(skill.bundle.scripts) - {MAIN_FILE}
        new.mkdir(mode=0o700)
        for name, data in (contents | {MARKER_FILE: marker.model_dump_json(indent=1).encode()}).items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            with (new / name).open("xb") as file:
                file.write(data)
                file.flush()
                # After a power cut, an empty file would pass for the user's edit.
                os.fsync(file.fileno())
            if name in scripts and data.startswith(b"#!"):
                (new / name).chmod(0o700)
        if old:
            old.path.rename(self._work / "old")
        new.rename(self.path / skill.name)
        self.tidy()

    def put_away(self, copy: Copy) -> None:
        place = self._prepare(self._archive) / f"{copy.path.name}-{copy.record}"
        while os.path.lexists(place):
            place = place.with_name(f"{place.name}+")
        copy.path.rename(place)

    def bring_back(self, copy: Copy, name: str) -> None:
        copy.path.rename(self.path / name)

    def destroy(self, copy: Copy) -> None:
        shutil.rmtree(copy.path)

    def tidy(self) -> None:
        """Remove what an interrupted write left."""
        if self._is_safe() and self._work.exists():
            shutil.rmtree(self._work)

    def _prepare(self, folder: Path) -> Path:
        if not self._is_safe():
            raise OSError(f"{self.path / _OWN_FOLDER} holds a link")
        self.tidy()
        self._own.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name, data in _IGNORE_ALL.items():
            with suppress(FileExistsError), (self._own / name).open("xb") as file:
                file.write(data)
        folder.mkdir(exist_ok=True)
        return folder

    def _is_safe(self) -> bool:
        """A repository can hold a link where Harkback's own folders go."""
        return all(folder.resolve() == folder for folder in (self._archive, self._work))

    def _copies(self, folder: Path) -> list[Copy]:
        copies = []
        for path in sorted(folder.iterdir()) if folder.is_dir() else ():
            with suppress(OSError, ValidationError):
                if not path.is_symlink() and (path / MARKER_FILE).is_file():
                    marker = _Marker.model_validate_json((path / MARKER_FILE).read_bytes())
                    if marker.store == self._store:
                        copies.append(Copy(path, marker.record, marker.hashes))
        return copies


def _contents(skill: Skill) -> dict[str, bytes]:
    return {name: text.encode(errors="replace") for name, text in texts(skill).items()} | _IGNORE_ALL


def _hashes(contents: dict[str, bytes]) -> dict[str, str]:
    return {name: _hash(data) for name, data in contents.items()}


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _files(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name not in _LITTER:
            yield from _files(path) if path.is_dir() and not path.is_symlink() else [path]
