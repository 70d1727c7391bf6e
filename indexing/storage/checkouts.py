"""By what a project is known: its remote, its checkouts and its former names. Change them within a transaction."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from harkback.indexing.storage.database import Database
from harkback.indexing.storage.project_ids import UNKNOWN
from harkback.indexing.storage.rows import EACH

_SELECT = "SELECT marker, path, project, inode, remote, first_commit FROM checkouts"
_UNSURVEYED = "checkouts unsurveyed"


class Checkout(NamedTuple):
    """One clone, with all its worktrees, as it was at its last write. None stands for what format 1 did not keep."""

    marker: str
    path: str
    project: int
    inode: str | None
    remote: str | None
    first_commit: str | None


def marked(db: Database, marker: str, path: str) -> list[Checkout]:
    """Those with this marker, which copies share. One without a marker is known by its path alone."""
    return [*map(Checkout._make, db.rows(f"{_SELECT} WHERE marker = ?1 AND (?1 != '' OR path = ?2)", (marker, path)))]


def of_project(db: Database, project: int) -> list[Checkout]:
    return [*map(Checkout._make, db.rows(f"{_SELECT} WHERE project = ?", (project,)))]


def note(db: Database, checkout: Checkout) -> None:
    db.rows("INSERT OR REPLACE INTO checkouts VALUES (?, ?, ?, ?, ?, ?)", checkout)


def forget(db: Database, checkout: Checkout) -> None:
    db.rows("DELETE FROM checkouts WHERE marker = ? AND path = ?", (checkout.marker, checkout.path))


def awaits_survey(db: Database) -> bool:
    return bool(db.meta(_UNSURVEYED))


def take_unsurveyed(db: Database) -> list[Checkout]:
    """The checkouts that came from format 1, oldest first. Only the first caller gets them."""
    if not db.rows("DELETE FROM meta WHERE key = ? RETURNING 1", (_UNSURVEYED,)):
        return []
    return [*map(Checkout._make, db.rows(f"{_SELECT} WHERE remote IS NULL ORDER BY project"))]


def project_with(db: Database, remote: str) -> int:
    """The project of a remote. A local remote may be the project's own folder."""
    return int(db.value("SELECT id FROM projects WHERE remote = ?1 OR name = ?1", (remote,)) or UNKNOWN)


def project_once_at(db: Database, path: str) -> int:
    sql = """SELECT coalesce((SELECT id FROM projects WHERE name = ?1), (SELECT project FROM checkouts WHERE path = ?1),
                             (SELECT max(project) FROM former_names WHERE name = ?1))"""
    return int(db.value(sql, (path,)) or UNKNOWN)


def remote_of(db: Database, project: int) -> str | None:
    remote: str | None = db.value("SELECT remote FROM projects WHERE id = ?", (project,))
    return remote


def set_remote(db: Database, project: int, remote: str) -> None:
    _keep_former(db, "remote", project, project)
    db.rows("UPDATE projects SET remote = ? WHERE id = ?", (remote, project))


def rename(db: Database, project: int, name: str) -> None:
    _keep_former(db, "name", project, project)
    db.rows("UPDATE projects SET name = ? WHERE id = ?", (name, project))


def aliases(db: Database, project: int) -> list[str]:
    """Every name, path, remote and marker that a project has or had."""
    return db.column(
        """SELECT * FROM (
               SELECT name FROM projects WHERE id = ?1 UNION SELECT remote FROM projects WHERE id = ?1
               UNION SELECT name FROM former_names WHERE project = ?1
               UNION SELECT path FROM checkouts WHERE project = ?1 UNION SELECT marker FROM checkouts WHERE project = ?1
           ) WHERE name != ''""",
        (project,),
    )


def excluded(db: Database, entries: Sequence[str]) -> set[str]:
    """The markers and remotes of the repositories that these entries of `capture_excluded_projects` have meant."""
    sql = f"SELECT alias FROM exclusions WHERE entry IN {EACH}"
    return set(db.column(sql, (entries,)))


def exclude(db: Database, entry: str, known_by: Iterable[str]) -> None:
    db.connection.executemany("INSERT OR IGNORE INTO exclusions VALUES (?, ?)", [(entry, alias) for alias in known_by])


def merge(db: Database, old: int, new: int) -> None:
    """Move all of one project into another. A key that both have gets a suffix on the record or session that moves."""
    if old == new:
        return
    both = (old, new)
    db.rows(
        """UPDATE records SET status = 'archived' WHERE status = 'active' AND project = ?1 AND scope = 'project'
           AND kind != 'turn' AND NOT pinned AND (kind = 'persona' AND author = 'agent' OR id IN (
               SELECT r.id FROM records r JOIN records twin USING (digest, text, kind, status, scope, author)
               WHERE r.project = ?1 AND twin.project = ?2 AND r.applies_to IS twin.applies_to
                 AND r.compatibility IS twin.compatibility AND twin.expires IS NULL))
           AND kind IN (SELECT kind FROM records WHERE status = 'active' AND project = ?2)""",
        both,
    )
    renamed = db.rows(
        """UPDATE records SET ref = ref || '~' || id WHERE project = ?1 AND kind != 'turn'
           AND ref IN (SELECT ref FROM records WHERE project = ?2 AND kind != 'turn') RETURNING ref, id""",
        both,
    )
    db.connection.executemany("UPDATE history SET before = json_set(before, '$.ref', ?) WHERE record = ?", renamed)
    db.rows(
        """UPDATE sessions SET project = ?2,
           name = iif(name IN (SELECT name FROM sessions WHERE project = ?2), name || '~' || id, name)
           WHERE project = ?1""",
        both,
    )
    db.rows("UPDATE history SET before = json_set(before, '$.project', ?2) WHERE before ->> 'project' = ?1", both)
    db.rows("UPDATE records SET project = ?2 WHERE project = ?1", both)
    db.rows("UPDATE checkouts SET project = ?2 WHERE project = ?1", both)
    db.rows("UPDATE OR IGNORE former_names SET project = ?2 WHERE project = ?1", both)
    for column in ("name", "remote"):
        _keep_former(db, column, old, new)
    db.rows("DELETE FROM projects WHERE id = ?", (old,))
    # The indexes hold each passage's project.
    db.new_epoch()


def _keep_former(db: Database, column: str, of: int, under: int) -> None:
    db.rows(f"INSERT OR IGNORE INTO former_names SELECT {column}, ? FROM projects WHERE id = ?", (under, of))
