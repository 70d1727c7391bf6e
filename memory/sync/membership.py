"""The server that a store has joined, and what it shares there. It is a file, so no restore changes it."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from harkback.core.errors import InputError, SettingsError
from harkback.indexing.storage.files import replacing

FILE_NAME = "sync.json"
LOCK_NAME = "sync.lock"
"""Held during an exchange, and by whoever changes the file."""


class Membership(BaseModel, defer_build=True):
    server: str
    """A connection string, which never has a password."""
    label: str
    role: str
    shares: dict[str, str | None] = {}
    """Each space's id on the server, with the project's remote, or None for the user-wide memories."""
    trusted: list[str] = []


def load(home: Path) -> Membership | None:
    try:
        return Membership.model_validate_json((home / FILE_NAME).read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        raise SettingsError(f"{home / FILE_NAME} is damaged. Delete it, and run `harkback sync join` again.") from None


def require(home: Path) -> Membership:
    if (joined := load(home)) is None:
        raise InputError("This store has joined no server. `harkback sync join URL` does that.")
    return joined


def save(home: Path, joined: Membership) -> None:
    with replacing(home / FILE_NAME) as file:
        file.write(joined.model_dump_json(indent=2).encode())


def title(remote: str | None) -> str:
    return remote or "your user-wide memories"
