"""Where this store has put copies. A purge must find them, so the note is a synced file.

It is not in the database, whose backups go to other machines.
"""

from contextlib import suppress

from pydantic import BaseModel, ValidationError

from harkback.indexing.storage.files import replacing
from harkback.memory.engine import Engine

_FILE = "skill-folders.json"


class Register(BaseModel, defer_build=True):
    folders: dict[str, int | None] = {}
    """Each folder that may hold copies, with a hash of its skills if it was left in agreement with them."""


def save(engine: Engine, register: Register) -> None:
    """The caller holds the lock on publishing."""
    if register != load(engine):
        with replacing(engine.home / _FILE) as file:
            file.write(register.model_dump_json().encode())


def load(engine: Engine) -> Register:
    with suppress(FileNotFoundError, ValidationError):
        return Register.model_validate_json((engine.home / _FILE).read_bytes())
    return Register()
