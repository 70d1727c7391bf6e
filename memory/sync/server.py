"""All that is asked of the server."""

import json
import re
import shlex
from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from harkback.core.errors import NotFoundError, RefusedError, SyncError
from harkback.core.requests.types import whole_characters
from harkback.memory.sync.connection import Connection, OvertakenError
from harkback.memory.sync.outgoing import Patch

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))

_MIGRATION_LOCK = int.from_bytes(b"HBCK")
_NUL = re.compile(r"(?<!\\)((?:\\\\)*)\\u0000")
_ROLE = "pg_get_userbyid({}::oid)::text"


class Shared(NamedTuple):
    id: str
    owner: str
    members: list[str]


class Row(NamedTuple):
    id: str
    seq: int
    revision: int
    body: dict[str, Any] | None
    """None once it is purged."""
    written_by: str
    edited_by: list[str]
    changed_at: datetime


class Server(Connection):
    def role(self) -> str:
        return str(self.value("SELECT current_user::text"))

    def set_up(self) -> None:
        """Make the schema, or bring it up to date."""
        if self._version() == len(MIGRATIONS):
            return
        with self.transaction():
            self.rows("SELECT pg_advisory_xact_lock(%s)", (_MIGRATION_LOCK,))
            if missing := MIGRATIONS[self._version() :]:
                for migration in missing:
                    self.rows(migration.read_text("utf-8"))
                self.rows("UPDATE harkback.version SET number = %s", (len(MIGRATIONS),))

    def heads(self, spaces: Collection[str]) -> dict[str, int]:
        """The number of the last change in each of these spaces that the role may see."""
        rows = self.rows(
            """SELECT number, id::text, head FROM harkback.version
               LEFT JOIN harkback.spaces ON id = ANY(%s::uuid[])""",
            (list(spaces),),
        )
        if _known(rows[0][0]) < len(MIGRATIONS):
            raise SyncError("The server's schema is older. Whoever set it up must run `harkback sync join` again.")
        return {space: head for _, space, head in rows if space}

    def find(self, remote: str | None) -> Shared | None:
        rows = self.rows(
            f"""SELECT id::text, {_ROLE.format("owner")}, ARRAY(SELECT {_ROLE.format("m")} FROM unnest(members) m)
                FROM harkback.spaces WHERE name = %(name)s
                OR (%(name)s::text IS NULL AND name IS NULL AND owner = quote_ident(current_user)::regrole)""",
            {"name": remote},
        )
        return Shared(*rows[0]) if rows else None

    def add(self, remote: str | None) -> Shared:
        self.rows("INSERT INTO harkback.spaces (name) VALUES (%s) ON CONFLICT DO NOTHING", (remote,))
        if (found := self.find(remote)) is None:
            grant = f"harkback sync grant {shlex.quote(self.role())}"
            raise RefusedError(f"Someone else shares {remote} on this server. Ask them to run `{grant}`.")
        return found

    def set_member(self, space: str, role: str, *, is_member: bool) -> None:
        members = "array_remove(members, %(role)s::oid::regrole)" + " || %(role)s::oid::regrole" * is_member
        values = {"role": self.role_id(role), "space": space}
        self.rows(f"UPDATE harkback.spaces SET members = {members} WHERE id = %(space)s", values)

    def role_id(self, role: str) -> int:
        if (found := self.value("SELECT oid FROM pg_roles WHERE rolname = %s", (role,))) is None:
            raise NotFoundError(f"The server has no role {role[:80]!r}. Its administrator makes one with CREATE ROLE.")
        return int(found)

    def changes(self, space: str, after: int, limit: int) -> list[Row]:
        rows = self.rows(
            """SELECT id, seq, revision, body, written_by, edited_by, changed_at FROM harkback.records
               WHERE space = %s AND seq > %s ORDER BY seq LIMIT %s""",
            (space, after, limit),
        )
        return [Row(*row) for row in rows]

    def transaction_id(self) -> str:
        return str(self.value("SELECT pg_current_xact_id()::text"))

    def was_committed(self, transaction: str) -> bool:
        sql = "SELECT CASE WHEN %s::xid8 < pg_current_xact_id() THEN pg_xact_status(%s::xid8) END"
        state = self.value(sql, (transaction, transaction))
        if state == "in progress":
            raise OvertakenError("The server has not finished with what was sent last.")
        return bool(state == "committed")

    def write(self, space: str, patches: Sequence[Patch], purged: Sequence[str]) -> tuple[int, int]:
        """Apply all or, if a revision has moved, none. Return the head before and after. Call in a transaction."""
        before = self.value("SELECT head FROM harkback.spaces WHERE id = %s FOR NO KEY UPDATE", (space,))
        if before is None:
            raise SyncError("Your role may no longer see the project.")
        numbered = [{**patch._asdict(), "seq": seq} for seq, patch in enumerate(patches, start=before + 1)]
        done = self.rows(
            """WITH given AS (SELECT * FROM jsonb_to_recordset(%(rows)s::jsonb)
                              AS (id text COLLATE "C", revision integer, seq bigint, body jsonb)),
               added AS (INSERT INTO harkback.records (space, id, seq, body)
                         SELECT %(space)s::uuid, id, seq, body FROM given WHERE revision = 0 RETURNING 1),
               changed AS (UPDATE harkback.records r SET body = r.body || g.body, seq = g.seq FROM given g
                           WHERE r.space = %(space)s::uuid AND r.id = ANY(%(old)s) AND r.id = g.id
                           AND r.revision = g.revision RETURNING 1)
               SELECT (SELECT count(*) FROM added) + (SELECT count(*) FROM changed)""",
            {"rows": _storable(numbered), "space": space, "old": [patch.id for patch in patches if patch.revision]},
        )
        if done[0][0] != len(patches):
            raise OvertakenError("Another store changed the same memories.")
        after = before + len(patches)
        after += self._purge(space, purged, after) if purged else 0
        self.rows("UPDATE harkback.spaces SET head = %s WHERE id = %s", (after, space))
        return before, after

    def _purge(self, space: str, uids: Sequence[str], after: int) -> int:
        """With the later versions, which the store that purges may never have seen."""
        gone = self.rows(
            """WITH RECURSIVE family (id) AS (
                   SELECT id FROM harkback.records WHERE space = %(space)s AND id = ANY(%(ids)s) AND body IS NOT NULL
                   UNION SELECT r.id FROM harkback.records r JOIN family f ON r.supersedes = f.id
                   WHERE r.space = %(space)s)
               UPDATE harkback.records r SET body = NULL, seq = %(after)s + f.place
               FROM (SELECT id, row_number() OVER () AS place FROM family) f
               WHERE r.space = %(space)s AND r.id = f.id RETURNING 1""",
            {"space": space, "ids": list(uids), "after": after},
        )
        return len(gone)

    def _version(self) -> int:
        exists = self.value("SELECT count(*) FROM pg_tables WHERE (schemaname, tablename) = ('harkback', 'version')")
        return _known(self.value("SELECT number FROM harkback.version")) if exists else 0


def _storable(value: object) -> str:
    """JSON without what jsonb refuses, as one such record would block the queue: NaN, half a character, and NUL."""
    finite = json.loads(json.dumps(value), parse_constant=lambda _: None)
    return _NUL.sub(r"\1\\u2400", whole_characters(json.dumps(finite, ensure_ascii=False)))


def _known(version: int) -> int:
    if version > len(MIGRATIONS):
        raise SyncError("A later Harkback has set up this server. Upgrade Harkback to sync with it.")
    return version
