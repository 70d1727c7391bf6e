"""What a path's own files say of the repository that it is in. No process is started, and nothing is written."""

import configparser
import mmap
import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

MARKER = "harkback-id"
"""A file in the git folder, whose random text tells a repository from a later one in the same place."""

_FOREIGN_PATH = re.compile(r"[A-Za-z]:[\\/]")
_REMOTE = re.compile(r"(?:[\w+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?|(?:[^/]*@)?([^/:\\]{2,}):(?!//))(.*)")
_MOST_PLACES = 1024


class Repository(NamedTuple):
    git: Path
    """The git folder that its worktrees have in common."""
    marker: str
    """Empty until the first write, and where the git folder is read-only."""
    inode: str
    """The git folder's. A rename keeps it, and a copy has another."""
    remote: str


class Place(NamedTuple):
    name: str
    """A repository's main working tree, or else the folder or the name that was given."""
    root: str | None = None
    """The top of this working tree. Outside a repository it is the folder, and for a name None."""
    path: str | None = None
    """The path that was given, in full and without links."""
    exists: bool = False
    repository: Repository | None = None


_Stamp = tuple[int, int, int] | None
_seen: dict[tuple[str, str], tuple[Place, dict[str, _Stamp]]] = {}


def locate(project: str) -> Place:
    """Where a project is. The answer is kept for as long as the files behind it stay the same."""
    if not is_path(project):
        return Place(project)
    path = os.path.expanduser(project)
    key = path if os.path.isabs(path) else os.path.join(os.getcwd(), path), os.path.expanduser("~")
    if (kept := _seen.get(key)) and all(_stamp(file) == stamp for file, stamp in kept[1].items()):
        return kept[0]
    if len(_seen) >= _MOST_PLACES:
        _seen.clear()
    watched: dict[str, _Stamp] = {}
    place = _survey(*key, watched)
    _seen[key] = place, watched
    return place


def is_path(project: str) -> bool:
    if os.name != "nt" and _FOREIGN_PATH.match(project):
        return False
    return project in (".", "..", "~") or "/" in project or os.sep in project


def remote_name(url: str) -> str:
    """`host/path`, which is the same over SSH and HTTPS and holds no password. Empty if the URL names no host."""
    if not (parts := _REMOTE.fullmatch(url)):
        return ""
    return f"{parts[1] or parts[2]}/{parts[3].partition('?')[0].strip('/').removesuffix('.git')}".lower()


def first_commit(git: Path) -> str | None:
    """The commit that this repository began with, by its reflog: the root commit, or the one that was cloned."""
    with suppress(OSError), (git / "logs" / "HEAD").open("rb") as reflog:
        if found := re.match(rb"[0-9a-f]+ ([0-9a-f]{40,64}) ", reflog.read(200)):
            return found[1].decode()
    return None


def has_commit(git: Path, commit: str) -> bool:
    packs = git / "objects" / "pack"
    return (git / "objects" / commit[:2] / commit[2:]).exists() or _is_packed(packs, commit, _stamp(str(packs)))


@lru_cache(maxsize=64)
def _is_packed(packs: Path, commit: str, _freshness: _Stamp) -> bool:
    # A pack's index holds the name of each object as plain bytes.
    for index in packs.glob("*.idx"):
        with (
            suppress(OSError, ValueError),
            index.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as names,
        ):
            if names.find(bytes.fromhex(commit)) >= 0:
                return True
    return False


def _stamp(path: str) -> _Stamp:
    try:
        stat = os.stat(path)
    except (OSError, ValueError):
        return None
    return stat.st_ino, stat.st_mtime_ns, stat.st_size


def _survey(given: str, home: str, watched: dict[str, _Stamp]) -> Place:
    watched[given] = _stamp(given)
    start = folder = os.path.realpath(given)
    root, git = start, None
    # A home folder under git holds dotfiles. It does not make one project of everything below it.
    while folder != home or folder == start:
        dot_git = os.path.join(folder, ".git")
        watched[dot_git] = _stamp(dot_git)
        if watched[dot_git] and (own := _git_folder(Path(dot_git))):
            if git not in (None, shared := _common_folder(_outermost(own))):
                break
            root, git = folder, shared
            # A submodule's files are part of the tree around it.
            if _outermost(own) == own:
                break
        if folder == (folder := os.path.dirname(folder)):
            break
    name = start if git is None else str(git.parent if git.name == ".git" else git)
    return Place(os.path.normcase(name), root, start, bool(watched[given]), _repository(git, watched) if git else None)


def _git_folder(dot_git: Path) -> Path | None:
    if dot_git.is_dir():
        return dot_git
    with suppress(OSError, ValueError):
        return (dot_git.parent / dot_git.read_text("utf-8").removeprefix("gitdir:").strip()).resolve(strict=True)
    return None


def _outermost(git: Path) -> Path:
    """Git keeps a submodule's git folder under `modules` in its parent's."""
    around = (folder.parent for folder in reversed(git.parents) if folder.name == "modules")
    return next((folder for folder in around if os.path.isfile(folder / "HEAD")), git)


def _common_folder(git: Path) -> Path:
    with suppress(OSError, ValueError):
        return (git / (git / "commondir").read_text("utf-8").strip()).resolve(strict=True)
    return git


def _repository(git: Path, watched: dict[str, _Stamp]) -> Repository:
    watched[str(git / MARKER)] = _stamp(str(git / MARKER))
    marker = ""
    with suppress(OSError, ValueError):
        marker = (git / MARKER).read_bytes()[:64].decode("ascii").strip()
    return Repository(git, marker, str((_stamp(str(git)) or (0,))[0]), _remote(git, watched))


def _remote(git: Path, watched: dict[str, _Stamp]) -> str:
    """The remote `origin`, or else the first. A clone of a local folder has that one's remote, or else its path."""
    if (file := str(git / "config")) in watched:
        return ""
    watched[file] = _stamp(file)
    config = configparser.RawConfigParser(strict=False, allow_no_value=True, inline_comment_prefixes=("#", ";"))
    with suppress(OSError, configparser.Error):
        config.read_file(map(str.strip, Path(file).read_text("utf-8-sig", "replace").splitlines()))
    urls = (config.get(name, "url", fallback="") for name in ('remote "origin"', *config) if name.startswith("remote "))
    url = next(filter(None, urls), "").strip('"')
    if not url or (hosted := remote_name(url)):
        return url and hosted
    source = Path(os.path.realpath(git.parent / url.removeprefix("file://")))
    source = source.parent if source.name == ".git" else source
    return _remote(source / ".git", watched) or os.path.normcase(source)
