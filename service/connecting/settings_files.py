"""Changes to a host's settings files, which are the user's: all are worked out before any is made."""

import difflib
import json
import os
import re
import shutil
import tomllib
from collections.abc import Callable, MutableMapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harkback.core.errors import InputError
from harkback.indexing.storage.files import private_file, private_folder, text_of, write_users_file

_BOM = "\ufeff"


@dataclass(frozen=True, slots=True)
class SettingsFile:
    """One of a host's files, and how to put Harkback in it and take it out. An empty text is no file."""

    path: Path
    add: Callable[[str], str]
    remove: Callable[[str], str]
    own: bool = False
    """The whole file is Harkback's."""

    @property
    def backup(self) -> Path:
        return self.path.with_name(f"{self.path.name}.before-harkback")

    def joined(self, other: "SettingsFile") -> "SettingsFile":
        """The changes of both, which are to one file."""
        return SettingsFile(
            self.path, lambda text: other.add(self.add(text)), lambda text: self.remove(other.remove(text))
        )

    def text(self) -> str:
        return text_of(self.path)

    def validate(self) -> None:
        """Raise an error that names the file if it cannot be parsed."""
        self.changed(self.remove, self.text())

    def values(self) -> dict[str, Any]:
        """What a JSON or TOML file holds."""
        self.validate()
        text = self.text().removeprefix(_BOM)
        return tomllib.loads(text) if self.path.suffix == ".toml" else dict(json.loads(text.strip() or "{}"))

    def is_current(self) -> bool:
        return self.changed(self.add, self.text()) == self.text()

    def is_connected(self) -> bool:
        return self.changed(self.remove, self.text()) != self.text()

    def changed(self, change: Callable[[str], str], text: str) -> str:
        """Keeps a file's byte order mark and line ends."""
        plain = text.removeprefix(_BOM).replace("\r\n", "\n")
        try:
            new = change(plain)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self.path} cannot be edited: {error}. Mend it first. Nothing was changed.") from None
        if new == plain:
            return text
        return (_BOM if text.startswith(_BOM) and new else "") + (new.replace("\n", "\r\n") if "\r\n" in text else new)


@dataclass(frozen=True, slots=True)
class Edit:
    file: SettingsFile
    old: str
    new: str | None
    """None deletes the file."""
    keep_backup: bool = False

    def diff(self) -> str:
        if self.file.own:
            return f"{'write' if self.new else 'delete'} {self.file.path}\n"
        name = str(self.file.path)
        # Only what changes is shown, as the rest may hold the user's keys.
        old, new = (self._lines(text) for text in (self.old, self.new or ""))
        return "\n".join(difflib.unified_diff(old, new, name, name, n=0, lineterm="")) + "\n"

    def _lines(self, text: str) -> list[str]:
        if self.file.path.suffix != ".json" or not (text := text.removeprefix(_BOM).strip()):
            return text.splitlines()
        return [line.removesuffix(",") for line in json.dumps(json.loads(text), indent=2).splitlines()]

    def apply(self) -> None:
        # Settings are often links into a repository of dotfiles.
        path = Path(os.path.realpath(self.file.path))
        try:
            if self.keep_backup:
                shutil.copyfile(path, private_file(self.file.backup))
            if self.new is None:
                path.unlink()
            else:
                private_folder(path.parent)
                write_users_file(path, self.new)
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def connecting(file: SettingsFile) -> Edit | None:
    old = file.text()
    new = file.changed(file.add, old)
    return Edit(file, old, new, file.path.exists() and not file.own and not file.is_connected()) if new != old else None


def disconnecting(file: SettingsFile) -> Edit | None:
    if not file.is_connected():
        return None
    old = file.text()
    new = file.changed(file.remove, old)
    if not file.backup.exists():
        return Edit(file, old, new or None)
    # If nothing else has changed since, the file goes back to its very bytes.
    before = text_of(file.backup)
    untouched = file.changed(file.remove, file.changed(file.add, before)) == new
    return Edit(file, old, before if untouched else new or None)


def json_change(change: Callable[[dict[str, Any]], None]) -> Callable[[str], str]:
    """A change to a JSON object, as a change to its text."""

    def changed(text: str) -> str:
        try:
            values = json.loads(text if text.strip() else "{}")
        except json.JSONDecodeError as error:
            if text.startswith(("//", "/*"), error.pos):
                raise ValueError(f"line {error.lineno} has a comment, which plain JSON does not allow") from None
            raise
        if not isinstance(values, dict):
            raise ValueError("it is not a JSON object")
        before = json.dumps(values)
        change(values)
        if json.dumps(values) == before:
            return text
        indent = re.search(r"\n([ \t]+)", text)
        written = json.dumps(values, ensure_ascii=False, indent=indent[1] if indent else 2)
        return written.encode(errors="backslashreplace").decode() + "\n" if values else ""

    return changed


def section(values: MutableMapping[str, Any], name: str, empty: Any) -> Any:
    found = values.setdefault(name, empty)
    if not isinstance(found, list if isinstance(empty, list) else MutableMapping):
        raise ValueError(f"{name} is not {'a list' if isinstance(empty, list) else 'a table'}")
    return found
