"""What a person asks about experiences: which there are, and which errors keep coming back."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from harkback.core import clock
from harkback.core.errors import InputError
from harkback.core.records import Record
from harkback.core.requests.experiences import ExperiencesRequest, FailuresRequest, Listing
from harkback.indexing.storage.queries import tool_turns
from harkback.learning.experiences import store as experiences
from harkback.learning.experiences import tool_calls
from harkback.memory import projects
from harkback.memory.admin.import_records import UNKNOWN_PROJECT
from harkback.memory.engine import Engine

_MOST_READ = 5_000


@dataclass(frozen=True, slots=True)
class Failure:
    """One error of one project, however its paths, numbers and times differed."""

    error: str
    command: str
    """The latest that it came from."""
    project: str
    count: int
    sessions: int
    last: datetime
    fix: str | None
    """The id of the experience that overcame it."""


class _Occurrence(NamedTuple):
    at: datetime
    project: str | None
    session: str | None
    signature: str
    error: str
    command: str


def listing(engine: Engine, request: ExperiencesRequest) -> list[Record]:
    """The best supported first."""
    wanted, now = _projects(engine, request), clock.to_ticks(clock.now())
    return tool_turns.best_experiences(
        engine.db, wanted, request.status, request.type, now, request.limit, request.offset
    )


def get(engine: Engine, uid: str) -> Record:
    if (record := engine.get(uid)).kind != "experience":
        raise InputError(f"{record.id} is of the kind {record.kind}, not an experience.")
    return record


def failures(engine: Engine, request: FailuresRequest) -> list[Failure]:
    """The most frequent first."""
    groups = defaultdict(list)
    for seen in sorted(_occurrences(engine, request), key=lambda seen: seen.at):
        groups[seen.project or UNKNOWN_PROJECT, seen.signature].append(seen)
    frequent = [(key, same) for key, same in groups.items() if len(same) >= request.min_count]
    frequent.sort(key=lambda group: (len(group[1]), group[1][-1].at), reverse=True)
    found = []
    for (project, signature), same in frequent[: request.limit]:
        fix, last = experiences.usable_fix(engine, project, signature), same[-1]
        sessions = len({seen.session for seen in same})
        found.append(Failure(last.error, last.command, project, len(same), sessions, last.at, fix.id if fix else None))
    return found


def _projects(engine: Engine, request: Listing) -> list[int] | None:
    return None if request.all_projects else [0, projects.find(engine.db, request.project or UNKNOWN_PROJECT)[1]]


def _occurrences(engine: Engine, request: FailuresRequest) -> Iterator[_Occurrence]:
    """From the captured turns or, for a session that was only observed, from the activity log."""
    db, wanted, since = engine.db, _projects(engine, request), request.since or clock.from_ticks(0)
    for turn in tool_turns.failed(db, wanted, clock.to_ticks(since), _MOST_READ):
        if (step := tool_calls.from_turn(turn)).error:
            yield _Occurrence(turn.at, turn.project, turn.session, step.signature, step.error, step.shown)
    name = None if request.all_projects else projects.find(db, request.project or UNKNOWN_PROJECT)[0]
    events = [
        event for event in engine.activity.events(["failure"], project=name, limit=_MOST_READ) if event.at >= since
    ]
    captured = {name for name in {event.session for event in events} if tool_turns.has_calls(db, name or "")}
    for event in events:
        if event.session not in captured:
            yield _Occurrence(event.at, event.project, event.session, **event.details)
