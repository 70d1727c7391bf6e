"""Mines the captured tool calls for experiences. Only sessions with new calls are read."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from harkback.core import clock, language
from harkback.indexing import changelog, places, reads, tool_turns
from harkback.indexing.activity import STORE_WIDE
from harkback.learning.traces import experiences, sightings
from harkback.learning.traces.experiences import Sighting
from harkback.memory.capture import is_captured
from harkback.memory.engine import Engine
from harkback.memory.ledger import running

_CURSOR = "mined"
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


def mine(engine: Engine, *, full: bool = False) -> MiningReport:
    """Learn from the tool calls that were captured since the last time or, with `full`, from all of them."""
    settings = engine.settings()
    if not (settings.enabled and settings.experience_enabled):
        return MiningReport()
    epoch = changelog.head(engine.db).epoch
    known_epoch, cursor = engine.activity.get(STORE_WIDE, _CURSOR) or (None, 0)
    sessions, last = tool_turns.sessions_after(engine.db, 0 if full or known_epoch != epoch else cursor)
    found: defaultdict[tuple[str | None, str], list[Sighting]] = defaultdict(list)
    for session in sessions:
        turns = reads.turns(engine.db, session)
        if turns and is_captured(engine, project := turns[0].project):
            seen = sightings.of_session(turns, language.resolve(settings.language))
            _note(engine, turns[0].session or "", project, seen)
            for sighting in seen:
                found[project, sighting.ref].append(sighting)
    results: Counter[str] = Counter()
    earlier = _noted(engine) if found else {}
    with running(engine, "mine", experiences.SOURCE):
        # Fixes come first, as an error that has one is no open failure.
        for (project, ref), same in sorted(found.items(), key=lambda item: item[1][0].type != "fix"):
            same = _with_earlier(same, earlier.get(f"{places.project_id(engine.db, project)} {ref}", {}))
            if _is_due(engine, project, same):
                results[experiences.learn(engine, project, same)] += 1
    engine.activity.put(STORE_WIDE, _CURSOR, [epoch, last])
    return MiningReport(len(sessions), results["added"], results["updated"], results["refused"])


def _note(engine: Engine, session: str, project: str | None, seen: list[Sighting]) -> None:
    place = places.project_id(engine.db, project)
    if noted := {f"{place} {one.ref}": [one.count, one.cites] for one in seen if one.type in _ENOUGH}:
        engine.activity.put(session, _SIGHTED, (engine.activity.get(session, _SIGHTED) or {}) | noted)


def _noted(engine: Engine) -> dict[str, dict[str, Any]]:
    by_ref: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for session, noted in tool_turns.states(engine.activity, _SIGHTED).items():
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
