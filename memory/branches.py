"""The git branch that a working directory is on."""

from contextlib import suppress
from pathlib import Path


def checked_out(folder: str | None) -> str | None:
    """Read from the HEAD file of the folder's own worktree. None for a name, a plain folder or a detached HEAD."""
    if folder is None or not (folder in (".", "..", "~") or Path(folder).name != folder):
        return None
    with suppress(OSError, ValueError, RuntimeError):
        start = Path(folder).expanduser().resolve()
        for top in (start, *start.parents):
            if top == Path.home() and top != start:
                break
            if (git := top / ".git").is_file():
                git = top / git.read_text("utf-8").removeprefix("gitdir:").strip()
            if git.is_dir():
                branch = (git / "HEAD").read_text("utf-8").partition("ref: refs/heads/")[2].strip()
                # A repository that keeps its refs in a reftable has this stand-in.
                return None if branch == ".invalid" else branch or None
    return None
