"""Mines the captured tool calls for experiences. Only sessions with new calls are read."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from harkback.core import clock, language
from harkback.core.details import ExperienceDetails
from harkback.indexing.storage import project_ids, reads
from harkback.indexing.storage.queries import learning, tool_turns
from harkback.learning.experiences import procedures, session_findings
from harkback.learning.experiences import store as experiences
from harkback.learning.experiences.store import Sighting
from harkback.memory.engine import Engine
from harkback.memory.read.commands import PURPOSES
from harkback.memory.write.capture import is_captured
from harkback.memory.write.transaction import running

_CURSOR = "mined"
_STRETCH = 50_000
"""So many rows are mined at a time, which bounds the memory and what a stop loses."""
_SIGHTED = "sighted"
_ENOUGH = {"procedure": 2, "failure": 3}
"""How often these must have been seen. Until then only their keys and counts are noted, with their session."""


@dataclass(frozen=True, slots=True)
class MiningReport:
    sessions: int = 0
    added: int = 0
    updated: int = 0
    refused: int = 0
    """By the guard, or because too many writes wait for approval."""


def mine(engine: Engine, *, full: bool = False, stopping: Callable[[], bool] = bool) -> MiningReport:
    """Learn from the tool calls that were captured since the last time or, with `full`, from all of them."""
    settings = engine.settings()
    if not (settings.enabled and settings.experience_enabled):
        return MiningReport()
    last = learning.last_row(engine.db)
    read: set[int] = set()
    results: Counter[str] = Counter()
    with running(engine, "mine", experiences.SOURCE):
        for start in range(0 if full else cursor(engine), last, _STRETCH):
            stop = min(start + _STRETCH, last)
            sessions = [each for each in tool_turns.sessions_between(engine.db, start, stop) if each not in read]
            found = _sighted(engine, sessions, stopping)
            if stopping():
                break
            for project, by_ref in found.items():
                results.update(_learn(engine, project, by_ref))
            read.update(sessions)
            move_cursor(engine, stop)
    return MiningReport(len(read), results["added"], results["updated"], results["refused"])


def cursor(engine: Engine) -> int:
    """The last row that was mined."""
    return learning.cursor(engine.db, _CURSOR)[0]


def move_cursor(engine: Engine, row: int) -> None:
    learning.move_cursor(engine.db, _CURSOR, row)


def _sighted(
    engine: Engine, sessions: list[int], stopping: Callable[[], bool]
) -> dict[str | None, dict[str, list[Sighting]]]:
    """By project, and then by ref."""
    found: dict[str | None, dict[str, list[Sighting]]] = {}
    for session in sessions:
        if stopping():
            break
        turns = reads.turns(engine.db, session)
        if turns and is_captured(engine, project := turns[0].project):
            seen = session_findings.of_session(turns, language.resolve(engine.settings().language))
            _note(engine, turns[0].session or "", project, seen)
            for sighting in seen:
                found.setdefault(project, {}).setdefault(sighting.ref, []).append(sighting)
    return found


def _learn(engine: Engine, project: str | None, by_ref: dict[str, list[Sighting]]) -> list[experiences.Result]:
    place = project_ids.project_id(engine.db, project)
    earlier, results = _noted(engine, place), []
    # Fixes come first, as an error that has one is no open failure.
    for ref, same in sorted(by_ref.items(), key=lambda item: item[1][0].type != "fix"):
        same = _with_earlier(same, earlier.get(f"{place} {ref}", {}))
        if _is_due(engine, project, same):
            results.append(experiences.learn(engine, project, same))
    _drop_narrow_commands(engine, place)
    return results


def _drop_narrow_commands(engine: Engine, project: int) -> None:
    """A store may hold facts from a version that taught single tests and commands with a word missing."""
    now = clock.to_ticks(clock.now())
    for fact in tool_turns.best_experiences(engine.db, [project], "active", "fact", now, -1, 0):
        if (known := ExperienceDetails.of(fact)).purpose in PURPOSES and not procedures.is_general(known.command):
            experiences.archive(engine, fact.id, "its command is not one for the whole project")


def _note(engine: Engine, session: str, project: str | None, seen: list[Sighting]) -> None:
    place = project_ids.project_id(engine.db, project)
    if noted := {f"{place} {one.ref}": [one.count, one.cites] for one in seen if one.type in _ENOUGH}:
        engine.activity.put(session, _SIGHTED, (engine.activity.get(session, _SIGHTED) or {}) | noted)


def _noted(engine: Engine, project: int) -> dict[str, dict[str, Any]]:
    by_ref: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for session, noted in tool_turns.states(engine.db, engine.activity, project, _SIGHTED).items():
        for ref, evidence in noted.items():
            by_ref[ref][session] = evidence
    return by_ref


def _with_earlier(same: list[Sighting], noted: dict[str, Any]) -> list[Sighting]:
    long_ago: datetime = clock.from_ticks(0)
    fresh = {sighting.session for sighting in same}
    earlier = [
        replace(same[0], session=session, at=long_ago, count=count, cites=tuple(cites))
        for session, (count, cites) in noted.items()
        if session not in fresh
    ]
    return [*earlier, *same]


def _is_due(engine: Engine, project: str | None, same: list[Sighting]) -> bool:
    latest = same[-1]
    if latest.type == "failure" and experiences.find(engine, project, experiences.ref_of("fix", latest.key)):
        return False
    return latest.details.get("notable") or sum(one.count for one in same) >= _ENOUGH.get(latest.type, 1)
