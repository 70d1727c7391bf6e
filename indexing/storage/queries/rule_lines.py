"""Which memories each rule file holds."""

from harkback.core.records import Status
from harkback.indexing.storage.database import Database


def listed(db: Database, project: int, file: str) -> list[str]:
    """Those that the file holds or once held, and whose words are still the same."""
    sql = "SELECT uid FROM rule_lines JOIN records USING (uid, digest) WHERE file = ? AND project = ?"
    return db.column(sql, (file, project))


def hold(db: Database, file: str, uid: str) -> None:
    db.rows(
        """INSERT INTO rule_lines SELECT ?, uid, digest, true, NULL FROM records WHERE uid = ?
           ON CONFLICT DO UPDATE SET held = true, digest = excluded.digest""",
        (file, uid),
    )


def let_go(db: Database, file: str, uid: str) -> bool:
    """Did the file hold it until now, and does no other?"""
    was_held = db.rows(
        "UPDATE rule_lines SET held = false WHERE file = ? AND uid = ? AND held RETURNING 1", (file, uid)
    )
    return bool(was_held) and not db.value("SELECT 1 FROM rule_lines WHERE uid = ? AND held", (uid,))


def set_earlier_status(db: Database, uid: str, status: Status) -> None:
    db.rows("UPDATE rule_lines SET was = ? WHERE uid = ?", (status, uid))


def earlier_status(db: Database, uid: str) -> Status | None:
    found: Status | None = db.value("SELECT was FROM rule_lines WHERE uid = ? AND was IS NOT NULL", (uid,))
    return found
