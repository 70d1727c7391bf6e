"""Where this store has put copies. A purge must find them, so the note is a synced file.

It is not in the database, whose backups go to other machines.
"""

from contextlib import suppress

from pydantic import BaseModel, ValidationError

from harkback.indexing.activity import STORE_WIDE
from harkback.indexing.files import replacing
from harkback.memory.engine import Engine

_FILE = "skill-folders.json"
_HOSTS = "connected_hosts"


class Register(BaseModel, defer_build=True):
    hosts: dict[str, str | None] = {}
    """Each connected host's own skills folder."""
    folders: dict[str, int | None] = {}
    """Each folder that may hold copies, with a hash of its skills if it was left in agreement with them."""


def load(engine: Engine) -> Register:
    # The first stores listed the folders with their activity.
    register = _saved(engine) or Register(folders=dict.fromkeys(engine.activity.get(STORE_WIDE, "skill_folders") or ()))
    if (connected := engine.activity.get(STORE_WIDE, _HOSTS)) is not None:
        register.hosts = connected
    elif register.hosts:
        with engine.activity.transaction():
            if engine.activity.get(STORE_WIDE, _HOSTS) is None:
                engine.activity.put(STORE_WIDE, _HOSTS, register.hosts)
    return register


def save(engine: Engine, register: Register) -> None:
    """The caller holds the lock on publishing."""
    if register != _saved(engine):
        with replacing(engine.home / _FILE) as file:
            file.write(register.model_dump_json().encode())


def _saved(engine: Engine) -> Register | None:
    with suppress(FileNotFoundError, ValidationError):
        return Register.model_validate_json((engine.home / _FILE).read_bytes())
    return None
