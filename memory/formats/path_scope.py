"""What a file's place says about whose it is.

What is not trusted must pass the guard, and its instructions wait for approval.

- A host's own folder, such as `~/.claude`, and `~/.agents`, `~/.openclaw` or `OPENCLAW_STATE_DIR`: user-wide, and
  trusted. To import a copy of a host's folder as your own, point that host's variable at it.
- Claude Code's notes in `~/.claude/projects/*/memory`: the project of the logs beside them, and trusted.
- A repository, or a project's `.claude` or the like: that project, and not trusted.
- A rule file or `MEMORY.md` directly in your home, or in `~/.cursor/rules`: user-wide, and trusted.
- One of those anywhere else: its folder, or the import's project for a loose `.mdc` file, and not trusted.
- Any other file: the import's project, and trusted.
"""

import os
from dataclasses import dataclass
from pathlib import Path

from harkback.core.hosts import HOSTS

_HOMES = (*(host.folder for host in HOSTS.values()), ".agents", ".openclaw")
HOST_FOLDERS = (*(home for home in _HOMES if "/" not in home), ".pi", ".opencode")
"""The names under which hosts keep their files, in a project as in the user's home."""
CHECKOUTS = ("worktrees", "plugins", "installed-plugins", "extensions", "git", "npm")
"""Where hosts put other people's files under their homes. Those are not the user's word."""
_HOME_VARIABLES = {host.variable: host.under_variable for host in HOSTS.values()} | {"OPENCLAW_STATE_DIR": ""}


@dataclass(frozen=True, slots=True)
class Owner:
    project: str | None
    trusted: bool


def in_host_home(path: Path) -> bool:
    """Whether a path is, or lies in, the folder where one of the hosts keeps this user's own files."""
    homes = [Path.home() / name for name in _HOMES]
    homes += [
        Path(value, under).expanduser().absolute()
        for name, under in _HOME_VARIABLES.items()
        if (value := os.environ.get(name))
    ]
    home = next((home for home in homes if path.is_relative_to(home)), None)
    return home is not None and set(path.relative_to(home).parts[:1]).isdisjoint(CHECKOUTS)


def is_repository(folder: Path) -> bool:
    # Dotfiles kept in git do not make everything in the home a repository's, and dsh-evolve keeps checkpoints in git.
    return os.path.lexists(folder / ".git") and folder != Path.home() and folder.name != "evolve-workspace"


def in_repository(path: Path) -> bool:
    return not in_host_home(path) and any(map(is_repository, path.parents))


def is_auto_memory(path: Path) -> bool:
    """Whether a file is in a `projects/<project>/memory` folder, where Claude Code keeps its own notes."""
    return path.parts[-4:-1:2] == ("projects", "memory")


def owner(path: Path, *, otherwise: Owner) -> Owner:
    """The user for a host's user-level file, and the project for a file in a repository or in a project's `.claude`."""
    if in_host_home(path):
        return Owner(None, trusted=True)
    for folder in path.parents:
        if folder.name in HOST_FOLDERS:
            return Owner(str(folder.parent), trusted=False)
        if is_repository(folder):
            return Owner(str(folder), trusted=False)
    return otherwise
