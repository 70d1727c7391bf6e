"""Notices memories that name a file which their project once had, and has no longer."""

import json
import logging
import os
import re
import subprocess
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from harkback.core.kinds import FILE_KINDS
from harkback.core.records import Record
from harkback.indexing.storage import project_ids
from harkback.indexing.storage.queries import upkeep
from harkback.memory.engine import Engine

log = logging.getLogger(__name__)

_URL = re.compile(r"\w+://\S+", re.ASCII)
_PATH = re.compile(r"(?:[A-Za-z]:)?[\w@./\\-]{3,240}", re.ASCII)
_QUOTED = re.compile(r"`([^`\n]{3,240})`")
_FILE_LIKE = re.compile(r"\.[A-Za-z]\w{0,9}$|\w/[\w.]")
_OF_REMOVAL = re.compile(
    r"\b(?:removed|deleted|renamed|(?:was|been) (?:moved|replaced)|no longer exists?|is gone)\b"
    r"|(?:删除|移除)了|已(?:删除|移除)",
    re.IGNORECASE,
)
_SHARE = 0.7
"""What is left of its confidence: little enough to matter, and enough for it to be shown with its warning."""
_MOST_FILES = 20
_GIT_TIMEOUT_S = 20


@dataclass(frozen=True, slots=True)
class Files:
    known: list[str]
    """The files that a memory names and that the project has had."""
    gone: list[str]

    def fields(self, record: Record) -> dict[str, Any]:
        confidence = min(1.0, round(record.confidence * _SHARE ** (bool(self.gone) - bool(record.stale)), 6))
        return {"paths": tuple(self.known), "stale": tuple(self.gone), "confidence": confidence}


def with_files(record: Record) -> Record:
    """A new memory, with a note of which files that it names are there. Their loss can then be told from a typo."""
    if record.kind not in FILE_KINDS or not record.project or not Path(record.project).is_absolute():
        return record
    root = Path(record.project)
    files = [name for name in _mentions(record.text, root) if os.path.lexists(root / name)]
    return replace(record, paths=tuple(files)) if files else record


def survey(engine: Engine) -> dict[str, Files]:
    """The memories whose files are not as they were last seen. A project that is away is left alone."""
    changed = {}
    for project in project_ids.project_names(engine.db):
        if not (root := Path(project)).is_absolute() or not _has_content(root):
            continue
        tree = _Tree(root)
        for uid, text, *stored in upkeep.naming_files(
            engine.db, FILE_KINDS, project_ids.project_id(engine.db, project)
        ):
            before = Files(*map(json.loads, stored))
            if (now := tree.look_for(text, before.known)) != before:
                changed[uid] = now
    return changed


class _Tree:
    def __init__(self, root: Path) -> None:
        self._root = root

    def look_for(self, text: str, seen: list[str]) -> Files:
        known, gone = [], []
        for name in _mentions(text, self._root):
            if os.path.lexists(self._root / name) or any(
                os.path.lexists(self._root / path) for path in self._tracked.get(name, ())
            ):
                known.append(name)
            elif name in seen or name in self._tracked or name in self._deleted:
                known.append(name)
                gone.append(name)
        return Files(known, [] if _OF_REMOVAL.search(text) else gone)

    @cached_property
    def _tracked(self) -> dict[str, list[str]]:
        return self._git("ls-files", "-z", "--cached", "--others", "--exclude-standard")

    @cached_property
    def _deleted(self) -> dict[str, list[str]]:
        options = ("--format=", "--name-only", "--diff-filter=D", "--no-renames", "--no-show-signature")
        return self._git("log", "-z", "--max-count=2000", *options)

    def _git(self, *arguments: str) -> dict[str, list[str]]:
        """The paths that git lists, under each of their endings, as a memory may say `db.py` for `src/db.py`."""
        if not (self._root / ".git").exists():
            return {}
        command = ["git", "-C", str(self._root), "-c", "core.fsmonitor=false", *arguments]
        try:
            done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=_GIT_TIMEOUT_S)
        except (OSError, subprocess.TimeoutExpired) as error:
            log.info("git could not list the files of %s: %s", self._root, error)
            return {}
        endings: dict[str, list[str]] = {}
        for path in filter(None, os.fsdecode(done.stdout).split("\0")):
            parts = path.strip("\n").split("/")
            for start in range(len(parts)):
                endings.setdefault("/".join(parts[start:]), []).append(path)
        return endings


def _mentions(text: str, root: Path) -> list[str]:
    """What looks like a path inside the project, relative to its root."""
    text, inside = _URL.sub(" ", text), f"{root.as_posix()}/"
    names = []
    for spelling in (*_QUOTED.findall(text), *_PATH.findall(text)):
        name = spelling.replace("\\", "/").rstrip("./").removeprefix(inside).removeprefix("./")
        if _FILE_LIKE.search(name) and not name.startswith("/") and ":" not in name and ".." not in name.split("/"):
            names.append(name)
    return list(dict.fromkeys(names))[:_MOST_FILES]


def _has_content(root: Path) -> bool:
    """A drive that is not mounted shows as an empty or missing folder."""
    try:
        return any(root.iterdir())
    except OSError:
        return False
