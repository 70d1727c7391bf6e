"""The tables of projects and sessions."""

from collections.abc import Sequence

from harkback.indexing.storage.database import Database

UNKNOWN = -1
"""The id of a project that the store has never seen. It matches no record."""


def project_id(db: Database, name: str | None, *, create: bool = False) -> int:
    if name is None:
        return 0
    found = db.value("SELECT id FROM projects WHERE name = ?", (name,))
    if found is None and create:
        found = db.value("INSERT INTO projects (name) VALUES (?) RETURNING id", (name,))
    return int(found or UNKNOWN)


def project_name(db: Database, project: int) -> str | None:
    name: str | None = db.value("SELECT name FROM projects WHERE id = ?", (project,))
    return name


def project_names(db: Database) -> list[str]:
    return db.column("SELECT name FROM projects ORDER BY name")


def session_id(db: Database, name: str | None, project: int) -> int:
    """Two projects may each have a session of the same name."""
    if name is None:
        return 0
    return int(db.value("SELECT id FROM sessions WHERE name = ? AND project = ?", (name, project)) or UNKNOWN)


def open_session(
    db: Database, project: str | None, name: str | None, *, parent: str | None = None, branch: str | None = None
) -> tuple[int, int]:
    """The row ids of a project and of its session, which are made if need be. Call within a transaction."""
    owner = project_id(db, project, create=True)
    if (session := session_id(db, name, owner)) == UNKNOWN:
        session = db.value("INSERT INTO sessions (name, project) VALUES (?, ?) RETURNING id", (name, owner))
    if parent or branch:
        sql = "UPDATE sessions SET parent = ifnull(?, parent), branch = ifnull(?, branch) WHERE id = ?"
        db.rows(sql, (parent or None, branch or None, session))
    return owner, session


def session_name(db: Database, session: int) -> str | None:
    name: str | None = db.value("SELECT name FROM sessions WHERE id = ?", (session,))
    return name


def session_ids(db: Database, names: Sequence[str]) -> tuple[int, ...]:
    return tuple(db.column("SELECT s.id FROM json_each(?) JOIN sessions s ON s.name = value", (names,)))


def session_projects(db: Database, name: str) -> list[str | None]:
    return db.column(
        "SELECT p.name FROM sessions s LEFT JOIN projects p ON p.id = s.project WHERE s.name = ? ORDER BY s.id", (name,)
    )


def parents(db: Database) -> dict[str, str]:
    return dict(db.rows("SELECT name, parent FROM sessions WHERE parent IS NOT NULL"))


def branches(db: Database) -> dict[tuple[str | None, str], str]:
    """The git branch that each session worked on, by its project and name."""
    rows = db.rows(
        """SELECT p.name, s.name, branch FROM sessions s LEFT JOIN projects p ON p.id = s.project
           WHERE branch IS NOT NULL"""
    )
    return {(project, session): branch for project, session, branch in rows}


def branch(db: Database, session: str) -> str | None:
    """The git branch that a session was last on."""
    found: str | None = db.value("SELECT branch FROM sessions WHERE name = ? AND branch IS NOT NULL", (session,))
    return found


def lineage(db: Database, name: str) -> list[str]:
    """A session and the sessions that it descends from."""
    return db.column(
        """WITH RECURSIVE line (name) AS (
               SELECT ? UNION SELECT parent FROM sessions JOIN line USING (name) WHERE parent IS NOT NULL)
           SELECT name FROM line""",
        (name,),
    )
