"""Which project a path or a name means. Reading only looks that up; a write notes what has changed.

A project is a path if it is a `Path`, holds a slash, or is `.`, `..` or `~`. Otherwise it is a name. A path means its
git repository, so subfolders, submodules and worktrees share. Outside a repository it means that folder. A repository
at your home folder does not claim the folders below it.

Clones of one remote are one project, whether they use SSH or HTTPS. The remote is `origin`, or else the first one. The
project is named after the folder of its first clone, and follows that clone if you point it at another remote. A later
clone that you point elsewhere leaves the project. Two projects that come to have one remote are joined for good.

The first write leaves a random id in `.git/harkback-id`, by which a moved repository keeps its memory. A copy without a
remote is a project of its own, unless its original is gone. A new repository in the place of an earlier one keeps the
memory only if it has the same remote or the same first commit.
"""

import os
import secrets
from contextlib import suppress

from harkback.indexing.storage import checkouts, project_ids
from harkback.indexing.storage.checkouts import Checkout
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.project_ids import UNKNOWN
from harkback.memory import places
from harkback.memory.places import Place, Repository, locate

__all__ = [
    "find", "is_relative", "join_clones", "locate", "mark", "name_of", "register", "remote_of", "working_tree",
]  # fmt: skip


def working_tree(path: str | None) -> str | None:
    """The top of the working tree that a path is in. A worktree or a second clone has its own, a submodule not.

    Outside a repository it is the path itself. A project that is only a name has none.
    """
    return None if path is None else locate(path).root


def find(db: Database, project: str | None) -> tuple[str | None, int]:
    """A project's name and row id, for reading."""
    if project is None:
        return None, 0
    place = locate(project)
    row = _owner(db, place)
    return project_ids.project_name(db, row) or place.name, row


def name_of(db: Database, project: str | None) -> str | None:
    return find(db, project)[0]


def remote_of(db: Database, project: str) -> str | None:
    """The project's remote as `host/path`, or the path of the local repository that it was cloned from."""
    repository = locate(project).repository
    return checkouts.remote_of(db, find(db, project)[1]) or (repository and repository.remote) or None


def register(db: Database, project: str | None, *, remote_url: str | None = None) -> str | None:
    """A project's name, for writing. `remote_url` says whose a folder was, in case it is gone."""
    if project is None:
        return None
    place = locate(project)
    if place.repository is None:
        name, row = find(db, project)
        if row != UNKNOWN or place.exists or not (remote := places.remote_name(remote_url or "")):
            return name
        with db.transaction():
            if (row := checkouts.project_with(db, remote)) == UNKNOWN:
                checkouts.set_remote(db, row := project_ids.project_id(db, name, create=True), remote)
            return project_ids.project_name(db, row)
    own = _checkout(db, place, place.repository)
    if own and own == _as_seen(place, place.repository, own.project, own):
        name = project_ids.project_name(db, own.project)
        if name == place.name or _is_at(db, own.project, name):
            return name
    with db.transaction():
        return project_ids.project_name(db, _settle(db, mark(db, project)))


def mark(db: Database, project: str) -> Place:
    """Give a repository its marker, if it has none and can take one."""
    repository = locate(project).repository
    if repository and not repository.marker and not db.is_scratch_copy:
        with suppress(OSError):
            (repository.git / places.MARKER).write_text(secrets.token_hex(16), "ascii")
    return locate(project)


def join_clones(db: Database) -> None:
    """Finish the upgrade from format 1, which had a project for each clone and submodule, and knew no remotes."""
    if not checkouts.awaits_survey(db):
        return
    with db.transaction():
        for old in checkouts.take_unsurveyed(db):
            place = locate(old.path)
            if place.repository and os.path.lexists(os.path.join(old.path, ".git")):
                if place.name != old.path:
                    checkouts.forget(db, old)
                    checkouts.merge(db, old.project, _settle(db, mark(db, old.path)))
                elif place.repository.marker == old.marker:
                    _settle(db, place)


def is_relative(project: str) -> bool:
    return places.is_path(project) and not os.path.isabs(project) and not project.startswith(("/", "~"))


def _owner(db: Database, place: Place) -> int:
    if place.path and not place.exists and (row := checkouts.project_once_at(db, place.path)) != UNKNOWN:
        return row
    if (repository := place.repository) is None:
        return project_ids.project_id(db, place.name)
    if (own := _checkout(db, place, repository)) is None:
        return _newcomers_owner(db, place, repository)
    # A second clone that is pointed elsewhere, as a template's is, must not go on sharing with the first.
    if repository.remote in ("", own.remote) or _leads(db, own):
        return own.project
    return checkouts.project_with(db, repository.remote)


def _checkout(db: Database, place: Place, repository: Repository) -> Checkout | None:
    """What the store has noted of this very repository, here or where it was before a rename."""
    marked = checkouts.marked(db, repository.marker, place.name)
    here = next((old for old in marked if old.path == place.name), None)
    return here or next((old for old in marked if old.inode == repository.inode and not _is_there(old)), None)


def _newcomers_owner(db: Database, place: Place, repository: Repository) -> int:
    if (row := checkouts.project_with(db, repository.remote)) != UNKNOWN:
        return row
    # With its original gone, a copy cannot be told from a move to another disk. The original keeps its place too.
    marked = checkouts.marked(db, repository.marker, place.name)
    if marked and repository.remote in ("", marked[0].remote or repository.remote) and not any(map(_is_there, marked)):
        return marked[0].project
    row = project_ids.project_id(db, place.name)
    earlier = checkouts.of_project(db, row)
    related = (
        places.has_commit(repository.git, old.first_commit) if old.first_commit else repository.remote
        for old in earlier
    )
    return row if not earlier or any(related) else UNKNOWN


def _is_there(checkout: Checkout) -> bool:
    place = locate(checkout.path)
    return place.name == checkout.path and place.repository is not None and place.repository.marker == checkout.marker


def _is_at(db: Database, row: int, name: str | None) -> bool:
    return any(checkout.path == name and _is_there(checkout) for checkout in checkouts.of_project(db, row))


def _leads(db: Database, own: Checkout) -> bool:
    """Does the project go where this checkout goes? It does if it is named after it, or has no other."""
    others = [other for other in checkouts.of_project(db, own.project) if other != own]
    return own.path == project_ids.project_name(db, own.project) or not any(map(_is_there, others))


def _as_seen(place: Place, repository: Repository, row: int, before: Checkout | None) -> Checkout:
    remote = repository.remote or (before and before.remote) or ""
    commit = (before and before.first_commit) or places.first_commit(repository.git)
    return Checkout(repository.marker, place.name, row, repository.inode, remote, commit)


def _settle(db: Database, place: Place) -> int:
    """Note a repository as it now is, and return its project's row id."""
    if (repository := place.repository) is None:
        return project_ids.project_id(db, place.name, create=True)
    own, row = _checkout(db, place, repository), _owner(db, place._replace(exists=True))
    if (holder := project_ids.project_id(db, place.name)) not in (row, UNKNOWN):
        if not own and not checkouts.of_project(db, holder):
            # What was said in the folder before it was cloned into.
            checkouts.merge(db, holder, row)
        else:
            homes = (other.path for other in checkouts.of_project(db, holder) if other.path != place.name)
            free = (path for path in homes if _is_at(db, holder, path) and project_ids.project_id(db, path) == UNKNOWN)
            checkouts.rename(db, holder, next(free, f"{place.name} (earlier, {holder})"))
    if row == UNKNOWN:
        row = project_ids.project_id(db, place.name, create=True)
    if repository.remote and not (own and own.remote == repository.remote):
        if (other := checkouts.project_with(db, repository.remote)) == UNKNOWN:
            checkouts.set_remote(db, row, repository.remote)
        else:
            checkouts.merge(db, row, other)
            row = other
    if own:
        checkouts.forget(db, own)
    checkouts.note(db, _as_seen(place, repository, row, own))
    if not _is_at(db, row, project_ids.project_name(db, row)):
        checkouts.rename(db, row, place.name)
    return row
