"""Which projects `capture_excluded_projects` means, also after they were renamed or cloned.

A full path covers its repository and the folders below it. A bare name covers every folder of that name. A relative
path in the settings file or a variable stops all capture, as it could mean any folder. A folder that is no repository
is followed within its disk by its inode. If you delete it, remove its entry too, as a new folder may get that inode.

What is said while capture is off is not taken later, unless you import the log.
"""

import os
from contextlib import suppress
from pathlib import Path, PurePath

from harkback.indexing.storage import checkouts
from harkback.memory import places, projects
from harkback.memory.engine import Engine
from harkback.memory.places import Place


def trouble(engine: Engine) -> str | None:
    """Why nothing at all is captured, though the user may not have meant that."""
    entries = engine.settings().capture_excluded_projects
    live = engine.live_settings
    # Only an argument is relative to a folder that is known.
    if entries and "capture_excluded_projects" not in live.arguments:
        return live.trouble or relative_fault(entries)
    return live.trouble


def relative_fault(entries: tuple[str, ...]) -> str | None:
    if relative := next(filter(projects.is_relative, entries), None):
        return f"capture_excluded_projects has {relative!r}, which could be anywhere. Give the full path, or a name."
    return None


def is_excluded(engine: Engine, project: str) -> bool:
    if not (entries := engine.settings().capture_excluded_projects):
        return False
    place = places.locate(project)
    known_by = {place.name, place.path, *_aliases(place)}
    if place.path:
        known_by.update(*map(_on_disk, (place.path, *map(str, PurePath(place.path).parents))))
    known_by.update(checkouts.aliases(engine.db, projects.find(engine.db, project)[1]))
    if not known_by.isdisjoint(checkouts.excluded(engine.db, entries)):
        return True
    return any(_covers(entry, alias) for entry in entries for alias in known_by if alias)


def follow(engine: Engine, project: str | None = None) -> None:
    """Note what is excluded now: the folders and repositories that the entries name, and this one if they cover it."""
    db = engine.db
    for entry in engine.settings().capture_excluded_projects:
        for path in filter(None, (entry, project)):
            place = places.locate(path)
            if place.repository:
                known_by = _aliases(projects.mark(db, path)) if _covers(entry, place.name) else set()
            else:
                known_by = _on_disk(place.path) if place.path and path == entry else set()
            if known_by and not known_by <= checkouts.excluded(db, [entry]):
                with db.transaction():
                    checkouts.exclude(db, entry, known_by)


def _on_disk(folder: str) -> set[str]:
    """What a plain folder keeps when it is renamed."""
    with suppress(OSError, ValueError):
        found = Path(folder).stat()
        return {f"folder {found.st_dev} {found.st_ino}"} if found.st_ino else set()
    return set()


def _aliases(place: Place) -> set[str]:
    return {place.repository.marker, place.repository.remote} - {""} if place.repository else set()


def _covers(entry: str, name: str) -> bool:
    """A path covers its repository and the folders below it. A name also covers every folder of that name."""
    named = places.locate(entry)
    if named.path is None:
        return entry == name or (os.path.isabs(name) and os.path.normcase(entry) in PurePath(name).parts)  # noqa: PTH117
    return name == named.name or name.startswith(named.name.rstrip(os.sep) + os.sep)
