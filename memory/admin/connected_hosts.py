"""Which hosts a store is connected to. It is a file of its own, as backups go to other machines."""

from contextlib import suppress
from dataclasses import dataclass

from pydantic import TypeAdapter, ValidationError

from harkback.indexing.storage.files import replacing
from harkback.memory.engine import Engine

FILE = "hosts.json"


@dataclass(frozen=True, slots=True)
class HostFolder:
    folder: str
    chosen: bool = True
    """The host's variable named the folder, which for Claude Code also moves `.claude.json`."""


_FORMAT = TypeAdapter(dict[str, HostFolder], config={"defer_build": True})


def connected(engine: Engine) -> dict[str, HostFolder]:
    with suppress(FileNotFoundError, ValidationError):
        return _FORMAT.validate_json((engine.home / FILE).read_bytes())
    return {}


def note(engine: Engine, name: str, place: HostFolder, *, is_connected: bool = True) -> None:
    """A host that is disconnected in one folder stays connected in another."""
    # The transaction keeps two commands from writing the file at once.
    with engine.activity.transaction():
        known = connected(engine)
        if is_connected:
            known[name] = place
        elif name in known and known[name].folder == place.folder:
            del known[name]
        with replacing(engine.home / FILE) as file:
            file.write(_FORMAT.dump_json(known, indent=2))
