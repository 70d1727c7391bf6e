"""The part of the migration to format 2 that takes over what version 0.1 kept in activity.db, which may be lost."""

import json
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import apsw

from harkback.indexing.storage.errors import DAMAGE
from harkback.indexing.storage.files import replacing


def take_over(connection: apsw.Connection, home: Path) -> None:
    """What a later version has saved in its proper place comes first."""
    state = _state(home / "activity.db")
    for suggestion in state.get("upkeep: dismissed") or ():
        connection.execute("INSERT OR IGNORE INTO dismissed VALUES (?)", (suggestion,))
    if state.get("curator_paused"):
        connection.execute("INSERT OR IGNORE INTO meta VALUES ('curator_paused', 1)")
    for step in ("extracted", "mined"):
        epoch, record, *deferred = state.get(step, [None, 0])
        # A position held for one epoch.
        connection.execute(
            "INSERT OR IGNORE INTO cursors SELECT ?, ?, ? FROM meta WHERE key = 'epoch' AND value = ?",
            (step, record, json.dumps(deferred[0] if deferred else []), epoch),
        )
    if folders := state.get("skill_folders"):
        _write_once(home / "skill-folders.json", {"folders": dict.fromkeys(folders)})
    if hosts := {name: Path(skills).parent for name, skills in (state.get("connected_hosts") or {}).items() if skills}:
        places = {name: {"folder": str(at), "chosen": at.parent != Path.home()} for name, at in hosts.items()}
        _write_once(home / "hosts.json", places)


def _state(path: Path) -> dict[str, Any]:
    with (
        suppress(*DAMAGE, apsw.CantOpenError, apsw.SQLError, ValueError),
        closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)) as activity,
    ):
        activity.set_busy_timeout(60_000)
        rows: list[Any] = activity.execute("SELECT key, value FROM state WHERE session = ''").fetchall()
        return {key: json.loads(value) for key, value in rows}
    return {}


def _write_once(path: Path, content: object) -> None:
    if not path.exists():
        with replacing(path) as file:
            file.write(json.dumps(content).encode())
