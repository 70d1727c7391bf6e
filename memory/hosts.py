"""Which hosts a store is connected to, in a file that outlasts activity.db and is no part of a backup."""

import json
import logging
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

# `harkback status` reads the file, and must not pay for the store's imports.
if TYPE_CHECKING:
    from harkback.store import Store

log = logging.getLogger(__name__)

FILE = "hosts.json"
_FOR_SKILLS = "connected_hosts"
"""The key in activity.db from which skills are published: each host's skills folder."""


@dataclass(frozen=True, slots=True)
class Place:
    folder: str
    chosen: bool
    """The host's variable named the folder, which for Claude Code also moves `.claude.json`."""


def read(home: str | Path) -> dict[str, Place] | None:
    """Each connected host's place, or None if the file is missing or damaged."""
    path = Path(home, FILE)
    try:
        places = json.loads(path.read_text("utf-8-sig"))
        return {name: Place(str(place["folder"]), bool(place["chosen"])) for name, place in places.items()}
    except FileNotFoundError:
        return None
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        log.debug("%s cannot be read.", path)
        return None


def places(store: "Store") -> dict[str, Place]:
    """The same, made from activity.db for a store that has no usable file."""
    from harkback.indexing.activity import STORE_WIDE

    if (known := read(store.home)) is not None:
        return known
    noted = store.engine.activity.get(STORE_WIDE, _FOR_SKILLS) or {}
    folders = {name: Path(skills).parent for name, skills in noted.items() if skills}
    return {name: Place(str(folder), folder.parent != Path.home()) for name, folder in folders.items()}


def note(store: "Store", name: str, place: Place, *, connected: bool) -> None:
    """A host that is disconnected in one folder stays connected in another."""
    # The transaction keeps two commands from writing the file at once.
    with store.engine.activity.transaction():
        known = places(store)
        if connected:
            known[name] = place
        elif name in known and known[name].folder == place.folder:
            del known[name]
        _write(store, known)


def mend(store: "Store") -> None:
    """Make the file again from activity.db, or the other way round, whichever was lost."""
    import apsw

    from harkback.core.errors import HarkbackError
    from harkback.indexing.activity import STORE_WIDE

    try:
        known, noted = read(store.home), store.engine.activity.get(STORE_WIDE, _FOR_SKILLS) or {}
        if _skills_folders(known or {}) != noted:
            with store.engine.activity.transaction():
                _write(store, places(store))
            # The note of the folders that hold copies was lost too, and a purge needs it.
            store.publish_skills()
    except (HarkbackError, OSError, apsw.Error) as error:
        log.warning("The list of connected hosts could not be mended: %s", error)


def _write(store: "Store", known: dict[str, Place]) -> None:
    from harkback.indexing.activity import STORE_WIDE
    from harkback.indexing.files import replacing

    with replacing(store.home / FILE) as file:
        file.write(json.dumps({name: asdict(place) for name, place in known.items()}, indent=2).encode())
    store.engine.activity.put(STORE_WIDE, _FOR_SKILLS, _skills_folders(known))


def _skills_folders(known: dict[str, Place]) -> dict[str, str]:
    return {name: str(Path(place.folder, "skills")) for name, place in known.items()}
