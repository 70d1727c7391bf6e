"""Which project a path or a name means."""

import os
import re
import secrets
from contextlib import suppress
from pathlib import Path

from harkback.indexing.storage import project_ids
from harkback.indexing.storage.database import Database

_MARKER = "harkback-id"
_FOREIGN_PATH = re.compile(r"[A-Za-z]:[\\/]")


def locate(project: str) -> tuple[str, Path | None]:
    """A project's name, and its git folder if it is a repository. Worktrees lead to the main repository."""
    if not _is_path(project):
        return project, None
    start = folder = os.path.realpath(os.path.expanduser(project))
    home = os.path.expanduser("~")
    # A home folder under git holds dotfiles. It does not make one project of everything below it.
    while folder != home or folder == start:
        if os.path.lexists(dot_git := f"{folder}{os.sep}.git") and (git := _git_folder(Path(dot_git))):
            shared = git != Path(dot_git) and "modules" not in git.parts
            return os.path.normcase((git.parent if git.name == ".git" else git) if shared else folder), git
        if folder == (folder := os.path.dirname(folder)):
            break
    return os.path.normcase(start), None


def find(db: Database, project: str | None) -> tuple[str | None, int]:
    """A project's name and row id, for reading."""
    if project is None:
        return None, 0
    name, git = locate(project)
    if git and _moved_from(db, name, git):
        # Noted at once, before another repository can take the old place, and the memory with it.
        return name, project_ids.project_id(db, register(db, project))
    return name, project_ids.project_id(db, name)


def register(db: Database, project: str | None) -> str | None:
    """A project's name, for writing. A repository gets a marker in its git folder, by which it is known if it moves."""
    if project is None:
        return None
    name, git = locate(project)
    if db.is_scratch_copy:
        return (git and _moved_from(db, name, git)) or name
    if git is None or ((marker := _read_marker(git)) and project_ids.marked_project(db, marker) == name):
        return name
    with db.transaction():
        if old := _moved_from(db, name, git):
            project_ids.move_project(db, old, name)
            return name
        marker = _read_marker(git)
        # A marker that another project has came here in a copy, which is a project of its own.
        if not marker or project_ids.marked_project(db, marker) not in (None, name):
            marker = secrets.token_hex(16)
            try:
                (git / _MARKER).write_text(marker, "ascii")
            except OSError:
                return name
        project_ids.mark_project(db, name, marker)
    return name


def is_relative(project: str) -> bool:
    return _is_path(project) and not os.path.isabs(project) and not project.startswith(("/", "~"))


def _is_path(project: str) -> bool:
    if os.name != "nt" and _FOREIGN_PATH.match(project):
        return False
    return project in (".", "..", "~") or "/" in project or os.sep in project


def _git_folder(dot_git: Path) -> Path | None:
    if dot_git.is_dir():
        return dot_git
    with suppress(OSError, ValueError):
        own = dot_git.parent / dot_git.read_text("utf-8").removeprefix("gitdir:").strip()
        common = own / "commondir"
        return (own / common.read_text("utf-8").strip() if common.exists() else own).resolve(strict=True)
    return None


def _read_marker(git: Path) -> str | None:
    with suppress(OSError, ValueError):
        return (git / _MARKER).read_bytes()[:64].decode("ascii").strip()
    return None


def _moved_from(db: Database, name: str, git: Path) -> str | None:
    marker = _read_marker(git)
    old = project_ids.marked_project(db, marker) if marker else None
    if old is None or old == name:
        return None
    old_name, old_git = locate(old)
    return None if old_git and old_name == old and _read_marker(old_git) == marker else old
