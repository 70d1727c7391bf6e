"""Makes the hosts' skills folders agree with the store. It can be run at any time, and again.

- Copies follow every change at once. Each holds a `.gitignore` that hides it from git, and a `.harkback.json` that
  records what was written.
- A folder that Harkback did not write is never touched, and its name is not used in that host.
- A copy that you change is not updated, moved or purged. One that you delete is written again by the next
  `skills publish` or full `evolve`.
- A skill that is archived or forgotten, or whose host is disconnected, is moved to `.harkback/` in the same skills
  folder. Only `purge` removes it.
- A project that is not a git repository gets no copies, nor does your home folder or a linked worktree.
- Skills, prompt notes and subagent specs are also recalled as one line, with or without a copy.
"""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from filelock import FileLock

from harkback.core import clock
from harkback.core.errors import InputError, RefusedError
from harkback.core.hosts import HOSTS
from harkback.indexing.storage import project_ids, reads
from harkback.indexing.storage.errors import FAILURES
from harkback.learning.skills import published_folders, queries
from harkback.learning.skills.folder import Copy, Folder
from harkback.learning.skills.queries import Skill
from harkback.memory.admin.connected_hosts import connected
from harkback.memory.engine import Engine
from harkback.memory.write import approval_policy, skill_files

log = logging.getLogger(__name__)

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


def publish(engine: Engine, *, purged: bool = False, thorough: bool = True) -> Publication:
    """With `purged`, copies that hold anything that the store no longer has are removed and not only put away.

    Unless it is `thorough`, it passes over the repositories whose skills have not changed.
    """
    report = Publication()
    if not (_hosts(engine) or published_folders.load(engine).folders):
        return report
    with FileLock(engine.home / "skills.lock", mode=0o600):
        hosts, noted = _hosts(engine), published_folders.load(engine)
        wanted = _wanted(engine, hosts)
        # A repository that has moved took its copies with it.
        former = _places_of(queries.every(engine, ["archived", "forgotten"]), hosts)
        paths = {*hosts.values(), *wanted, *map(Path, noted.folders), *former}
        marks = {path: _mark(engine, wanted.get(path, [])) for path in paths}
        if not thorough:
            paths = {path for path in paths if noted.folders.get(str(path)) != marks[path]}.union(hosts.values())
        folders = _folders(engine, paths)
        # Noted first, so that a purge finds what a crash leaves.
        noted.folders |= {str(folder.path): None for folder in folders}
        published_folders.save(engine, noted)
        for folder in folders:
            place, skipped = str(folder.path), len(report.skipped)
            try:
                _reconcile(engine, folder, wanted.get(folder.path, []), report, purged=purged)
                if not (folder.live() or folder.archived()):
                    del noted.folders[place]
                elif len(report.skipped) == skipped:
                    noted.folders[place] = marks[folder.path]
            except OSError as error:
                report.skipped[place] = error.strerror or str(error)
                report.remaining += [place] if purged else []
        published_folders.save(engine, noted)
    return report


def follow(engine: Engine, *, thorough: bool = False) -> None:
    """Publish after a change that is already committed, which trouble with a host's folder must not make fail."""
    try:
        for place, reason in publish(engine, thorough=thorough).skipped.items():
            log.debug("%s was not updated: %s.", place, reason)
    except FAILURES as error:
        log.warning("Skills could not be published: %s", error)


def live_copies(engine: Engine, skills: Sequence[Skill]) -> dict[str, list[Copy]]:
    """The copies of these skills in the hosts' folders, by the id of the record that each has now."""
    found: dict[str, list[Copy]] = {}
    now = {old.id: skill.record.id for skill in skills for old in queries.lineage(engine, skill.record)}
    hosts, noted = _hosts(engine), published_folders.load(engine)
    roots = {skill.record.project for skill in skills}
    # An edited copy stays where its host was disconnected. Only other repositories' folders can be passed over.
    others = set(project_ids.project_names(engine.db)) - roots
    known = [path for path in map(Path, noted.folders) if not _is_projects(path, others)]
    for folder in _folders(engine, {*hosts.values(), *known, *_places_of(skills, hosts)}):
        for copy in folder.live():
            if copy.record in now:
                found.setdefault(now[copy.record], []).append(copy)
    return found


def edited(engine: Engine) -> set[str]:
    """The ids of the skills of which the user has changed a copy."""
    live = live_copies(engine, queries.every(engine))
    return {uid for uid, copies in live.items() if any(copy.is_edited() for copy in copies)}


def _reconcile(engine: Engine, folder: Folder, skills: list[Skill], report: Publication, *, purged: bool) -> None:
    folder.tidy()
    for copy in [*folder.live(), *folder.archived()] if purged else ():
        if not any(map(copy.shows, queries.among(reads.by_ids(engine.db, [copy.record])))):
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
    if old and old.is_edited():
        raise InputError(_EDITED)
    if old and old.shows(skill):
        return False
    if not old and os.path.lexists(folder.path / skill.name):
        raise InputError("Harkback did not write what is there")
    skill_files.check(skill.bundle, engine.settings().guard_exempt_rules)
    if skill.bundle.scripts and not approval_policy.is_users(skill.record):
        raise RefusedError("no person has approved its scripts")
    if old and old.record not in (earlier.id for earlier in queries.lineage(engine, skill.record)):
        folder.put_away(old)
        old = None
    kept = None if old else next((c for c in folder.archived() if c.shows(skill) and not c.is_edited()), None)
    if kept:
        folder.bring_back(kept, skill.name)
    else:
        folder.write(skill, old)
    return True


def _hosts(engine: Engine) -> dict[str, Path]:
    return {host: Path(place.folder, "skills").resolve() for host, place in connected(engine).items()}


def _mark(engine: Engine, skills: Sequence[Skill]) -> int:
    return engine.db.digest(ascii([(skill.record.id, skill.version, skill.bundle) for skill in skills]))


def _wanted(engine: Engine, hosts: dict[str, Path]) -> dict[Path, list[Skill]]:
    settings, now = engine.settings(), clock.now()
    folders = cache(lambda project: set(_project_folders(project, hosts) if project else hosts.values()))
    wanted: dict[Path, list[Skill]] = {}
    for skill in queries.every(engine, ["active"]) if settings.enabled and settings.skills_publish else ():
        record = skill.record
        if record.scope != "session" and not record.has_expired(now):
            for path in folders(record.project):
                wanted.setdefault(path, []).append(skill)
    return wanted


def _project_folders(project: str, hosts: dict[str, Path]) -> Iterator[Path]:
    """Only a repository has a skills folder that hosts read for it alone. Elsewhere the skill is only recalled."""
    root = Path(project)
    if root.is_absolute() and os.path.lexists(root / ".git") and not Path.home().resolve().is_relative_to(root):
        for host in hosts.keys() & HOSTS.keys():
            path = Path(os.path.realpath(root / HOSTS[host].project_skills))
            if path.is_relative_to(root) and not any(shared.is_relative_to(root) for shared in hosts.values()):
                yield path


def _places_of(skills: Sequence[Skill], hosts: dict[str, Path]) -> set[Path]:
    projects = {skill.record.project for skill in skills}
    return {path for project in projects if project for path in _project_folders(project, hosts)}


def _is_projects(folder: Path, projects: set[str]) -> bool:
    root = folder.parent.parent
    return str(root) in projects and os.path.lexists(root / ".git")


def _folders(engine: Engine, paths: Iterable[Path]) -> list[Folder]:
    store = f"{engine.db.digest('skills') & 0xFFFFFFFFFF:010x}"
    return [Folder(path, store) for path in sorted(paths) if path.resolve() == path]
