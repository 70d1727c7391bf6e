"""Makes the hosts' skills folders agree with the store. It can be run at any time, and again."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import apsw
from filelock import FileLock

from harkback.core import clock
from harkback.core.errors import InputError, RefusedError
from harkback.indexing import reads
from harkback.indexing.activity import STORE_WIDE
from harkback.learning.skills import shelf
from harkback.learning.skills.copies import Copy, Folder
from harkback.learning.skills.shelf import Skill
from harkback.memory import bundles, policy
from harkback.memory.engine import Engine

log = logging.getLogger(__name__)

_PROJECT_FOLDERS = {"dsh": ".dsh/skills", "claude-code": ".claude/skills", "codex": ".agents/skills"}
_USED_FOLDERS = "skill_folders"
_EDITED = "it was edited there, and stays as it is"


@dataclass(slots=True)
class Publication:
    """The folders that a run changed."""

    written: list[str] = field(default_factory=list)
    archived: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each of these was left as it is."""
    remaining: list[str] = field(default_factory=list)
    """Those of the skipped that may still hold what was purged."""


def publish(engine: Engine, *, purged: bool = False) -> Publication:
    """With `purged`, copies that hold anything that the store no longer has are removed and not only put away."""
    report = Publication()
    if not (_hosts(engine) or engine.activity.get(STORE_WIDE, _USED_FOLDERS)):
        return report
    with FileLock(engine.home / "skills.lock", mode=0o600):
        wanted = _wanted(engine)
        folders = _folders(engine, wanted)
        # Noted first, so that a purge finds what a crash leaves.
        engine.activity.put(STORE_WIDE, _USED_FOLDERS, [str(folder.path) for folder in folders])
        in_use = []
        for folder in folders:
            try:
                _reconcile(engine, folder, wanted.get(folder.path, []), report, purged=purged)
                if not (folder.live() or folder.archived()):
                    continue
            except OSError as error:
                report.skipped[str(folder.path)] = error.strerror or str(error)
                report.remaining += [str(folder.path)] if purged else []
            in_use.append(str(folder.path))
        engine.activity.put(STORE_WIDE, _USED_FOLDERS, in_use)
    return report


def follow(engine: Engine) -> None:
    """Publish after a change that is already committed, which trouble with a host's folder must not make fail."""
    try:
        for place, reason in publish(engine).skipped.items():
            log.debug("%s was not updated: %s.", place, reason)
    except (OSError, apsw.Error) as error:
        log.warning("Skills could not be published: %s", error)


def live_copies(engine: Engine) -> dict[str, list[Copy]]:
    """The copies in the hosts' folders, by the id of the record that each skill has now."""
    found: dict[str, list[Copy]] = {}
    now = {old.id: skill.record.id for skill in shelf.every(engine) for old in shelf.lineage(engine, skill.record)}
    for folder in _folders(engine, {}):
        for copy in folder.live():
            found.setdefault(now.get(copy.record, copy.record), []).append(copy)
    return found


def edited(engine: Engine) -> set[str]:
    """The ids of the skills of which the user has changed a copy."""
    return {uid for uid, copies in live_copies(engine).items() if any(copy.is_edited() for copy in copies)}


def _reconcile(engine: Engine, folder: Folder, skills: list[Skill], report: Publication, *, purged: bool) -> None:
    folder.tidy()
    for copy in [*folder.live(), *folder.archived()] if purged else ():
        if not any(map(copy.shows, shelf.among(reads.by_ids(engine.db, [copy.record])))):
            if copy.is_edited():
                report.skipped[str(copy.path)] = _EDITED
                report.remaining.append(str(copy.path))
            else:
                folder.destroy(copy)
                report.removed.append(str(copy.path))
    live = {copy.path.name: copy for copy in folder.live()}
    served: set[str] = set()
    for skill in skills:
        place = str(folder.path / skill.name)
        try:
            if skill.name in served:
                raise InputError(f"an older skill has the name of {skill.record.id}")
            if _place(engine, folder, skill, live.get(skill.name)):
                report.written.append(place)
            served.add(skill.name)
        except (InputError, OSError) as error:
            report.skipped[place] = str(error)
    for name in live.keys() - served:
        if live[name].is_edited():
            report.skipped[str(live[name].path)] = _EDITED
        else:
            folder.put_away(live[name])
            report.archived.append(str(live[name].path))


def _place(engine: Engine, folder: Folder, skill: Skill, old: Copy | None) -> bool:
    """Bring one copy up to date, and say whether that changed anything."""
    if old and old.shows(skill):
        return False
    if old and old.is_edited():
        raise InputError(_EDITED)
    if not old and os.path.lexists(folder.path / skill.name):
        raise InputError("Harkback did not write what is there")
    bundles.check(skill.bundle, engine.settings().guard_exempt_rules)
    if skill.bundle.scripts and not policy.is_users(skill.record):
        raise RefusedError("no person has approved its scripts")
    if old and old.record not in (earlier.id for earlier in shelf.lineage(engine, skill.record)):
        folder.put_away(old)
        old = None
    kept = None if old else next((c for c in folder.archived() if c.shows(skill) and not c.is_edited()), None)
    if kept:
        folder.bring_back(kept, skill.name)
    else:
        folder.write(skill, old)
    return True


def _hosts(engine: Engine) -> dict[str, Path]:
    connected = engine.activity.get(STORE_WIDE, "connected_hosts") or {}
    return {host: Path(folder).resolve() for host, folder in connected.items() if folder}


def _wanted(engine: Engine) -> dict[Path, list[Skill]]:
    settings, hosts, now = engine.settings(), _hosts(engine), clock.now()
    wanted: dict[Path, list[Skill]] = {}
    for skill in shelf.every(engine, ["active"]) if settings.enabled and settings.skills_publish else ():
        record = skill.record
        if record.scope != "session" and not (record.expires and record.expires <= now):
            for path in set(_project_folders(record.project, hosts) if record.project else hosts.values()):
                wanted.setdefault(path, []).append(skill)
    return wanted


def _project_folders(project: str, hosts: dict[str, Path]) -> Iterator[Path]:
    """Only a repository has a skills folder that hosts read for it alone. Elsewhere the skill is only recalled."""
    root = Path(project)
    if root.is_absolute() and os.path.lexists(root / ".git") and not Path.home().resolve().is_relative_to(root):
        for host in hosts.keys() & _PROJECT_FOLDERS.keys():
            path = Path(os.path.realpath(root / _PROJECT_FOLDERS[host]))
            if path.is_relative_to(root) and not any(shared.is_relative_to(root) for shared in hosts.values()):
                yield path


def _folders(engine: Engine, wanted: dict[Path, list[Skill]]) -> list[Folder]:
    hosts = _hosts(engine)
    paths = {*hosts.values(), *wanted, *map(Path, engine.activity.get(STORE_WIDE, _USED_FOLDERS) or ())}
    # A repository that has moved took its copies with it.
    for project in {skill.record.project for skill in shelf.every(engine, ["archived", "forgotten"])}:
        paths.update(_project_folders(project, hosts) if project else ())
    store = f"{engine.db.digest('skills') & 0xFFFFFFFFFF:010x}"
    return [Folder(path, store) for path in sorted(paths) if path.resolve() == path]
