"""What memory has done for the user lately."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from harkback.core import clock
from harkback.core.records import Record
from harkback.core.requests.reports import Within
from harkback.indexing.storage import reads
from harkback.indexing.storage.activity import Event
from harkback.indexing.storage.queries import stats
from harkback.memory import projects
from harkback.memory.engine import Engine

_KINDS = ("profile", "recall", "call", "fix", "silence")
_MOST_EVENTS = 1000


@dataclass(frozen=True, slots=True)
class Given:
    occasion: str
    """profile, recall, call or fix."""
    cause: str
    """The prompt, or the entry of `applies_to` that a call touched, where that is known."""
    record: Record
    """As it stands now."""


@dataclass(frozen=True, slots=True)
class LastSession:
    session: str
    project: str | None
    at: datetime
    given: list[Given]
    """Oldest first."""


@dataclass(frozen=True, slots=True)
class Helped:
    week: dict[str, int]
    """How often each occasion gave something in the last seven days, and how often a prompt met `silence`."""
    last: LastSession | None


def helped(engine: Engine, request: Within) -> Helped:
    activity, name = engine.activity, projects.find(engine.db, request.project)[0]
    counts = stats.event_counts(activity, name, clock.to_ticks(clock.now() - timedelta(days=7)))
    week = {kind: counts.get(kind, 0) for kind in _KINDS}
    latest = next((event for event in activity.events(_KINDS, project=name) if event.session), None)
    if latest is None or latest.session is None:
        return Helped(week, None)
    events = reversed(activity.events(_KINDS, session=latest.session, limit=_MOST_EVENTS))
    given = [each for event in events for each in _given(engine, event)]
    return Helped(week, LastSession(latest.session, latest.project, latest.at, given))


def _given(engine: Engine, event: Event) -> list[Given]:
    reasons = {hit["id"]: hit.get("why", {}) for hit in event.details.get("hits", ())}
    records = {record.id: record for record in reads.by_ids(engine.db, list(reasons))}
    found = []
    for record in (records[uid] for uid in reasons if uid in records):
        place = reasons[record.id].get("applies_to")
        touched = "" if place is None else "".join(record.applies_to[place : place + 1])
        found.append(Given(event.kind, event.details.get("prompt") or touched, record))
    return found
