"""A store as a whole: what waits, what agents were given, and how it has grown."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate

import numpy as np

from harkback.core import clock, language
from harkback.core.hosts import HOSTS
from harkback.core.kinds import RULES, KindRules
from harkback.core.language import Language
from harkback.core.records import MEMORY_KINDS, Kind, Record
from harkback.core.requests.change import ProjectPage
from harkback.core.requests.reports import ActivityRequest, SiftRequest, TrendsRequest, Within
from harkback.indexing.storage import history, project_ids, reads
from harkback.indexing.storage.activity import Event
from harkback.indexing.storage.queries import stats, upkeep
from harkback.memory import projects
from harkback.memory.admin import connected_hosts
from harkback.memory.engine import Engine
from harkback.memory.upkeep import suggestions

_MOST_WORDS = 20


@dataclass(frozen=True, slots=True)
class Overview:
    language: Language
    enabled: bool
    empty: bool
    projects: list[str]
    waiting: int
    """Pending writes, conflicts and suggestions."""
    kinds: dict[Kind, KindRules]
    hosts: dict[str, str]
    """The title of each connected host, by its name. With none connected, of every host."""


@dataclass(frozen=True, slots=True)
class Happening:
    event: Event
    records: dict[str, Record]
    """Those that it gave, as they stand now."""
    texts: dict[str, str]
    """What each of them said at the time."""
    undone: bool
    """It is a learning run that has been rolled back."""


@dataclass(frozen=True, slots=True)
class Point:
    start: datetime
    memories: int
    """The active ones that date from before the step's end. So do `turns`."""
    turns: int
    injections: int
    silences: int
    p50_ms: float | None
    p95_ms: float | None


def overview(engine: Engine, request: Within) -> Overview:
    db, settings = engine.db, engine.settings()
    name, rows = _place(engine, request.project)
    suggested = suggestions.listed(engine, limit=suggestions.MOST)
    waiting = (
        reads.count_pending(db, rows)
        + len(upkeep.conflicts(db, rows, suggestions.MOST, 0))
        + sum(name is None or each.record.project in (None, name) for each in suggested)
    )
    tongue, known = language.resolve(settings.language), project_ids.project_names(db)
    hosts = {host: HOSTS[host].title for host in connected_hosts.connected(engine) or HOSTS if host in HOSTS}
    return Overview(tongue, settings.enabled, not stats.has_records(db), known, waiting, RULES, hosts)


def tags(engine: Engine, request: Within) -> list[str]:
    return stats.tags(engine.db, _place(engine, request.project)[1])


def undone(engine: Engine, request: ProjectPage) -> list[Record]:
    removals = stats.removals(engine.db, _place(engine, request.project)[1], request.limit, request.offset)
    return [change.before for change in history.changes(engine.db, removals) if change.before]


def sift(engine: Engine, request: SiftRequest) -> list[Record]:
    return reads.browse(
        engine.db,
        kinds=request.kinds or MEMORY_KINDS,
        statuses=request.statuses,
        projects=_place(engine, request.project)[1],
        tags=request.tags,
        words=request.words.split(maxsplit=_MOST_WORDS),
        pinned=request.pinned,
        limit=request.limit,
        offset=request.offset,
    )


def activity(engine: Engine, request: ActivityRequest) -> list[Happening]:
    name = _place(engine, request.project)[0]
    events = engine.activity.events(
        request.kinds, session=request.session, project=name, before=request.before, limit=request.limit
    )
    return [_happening(engine, event) for event in events]


def _happening(engine: Engine, event: Event) -> Happening:
    db, run = engine.db, event.details.get("run") or 0
    given = reads.by_ids(db, [hit["id"] for hit in event.details.get("hits", ())])
    texts = {record.id: stats.text_at(db, record.id, clock.to_ticks(event.at)) or record.text for record in given}
    return Happening(event, {record.id: record for record in given}, texts, bool(run) and history.is_undone(db, run))


def trends(engine: Engine, request: TrendsRequest) -> list[Point]:
    name, rows = _place(engine, request.project)
    moments = _edges(request)
    edges = [clock.to_ticks(moment) for moment in moments]
    memories, turns = (
        list(accumulate(stats.arrivals(engine.db, rows, [-1 << 62, *edges[1:]], turns=wanted)))
        for wanted in (False, True)
    )
    times: list[list[float]] = [[] for _ in memories]
    injections = [0] * request.steps
    for at, injected, ms in stats.recalls(engine.activity, name, edges[0]):
        step = min(bisect_right(edges, at), request.steps) - 1
        times[step].append(ms)
        injections[step] += injected
    points = []
    for step, taken in enumerate(times):
        p50, p95 = np.percentile(taken, (50, 95)).tolist() if taken else (None, None)
        silences = len(taken) - injections[step]
        points.append(Point(moments[step], memories[step], turns[step], injections[step], silences, p50, p95))
    return points


def _edges(request: TrendsRequest) -> list[datetime]:
    """Whole hours or days of local time, so that a day stays a day when the clocks change."""
    end = clock.now().astimezone().replace(minute=0, second=0, microsecond=0)
    if request.step == "hour":
        return [end + timedelta(hours=1 - back) for back in range(request.steps, -1, -1)]
    end, days = end.replace(hour=0, tzinfo=None), 7 if request.step == "week" else 1
    return [(end + timedelta(days=1 - back * days)).astimezone() for back in range(request.steps, -1, -1)]


def _place(engine: Engine, project: str | None) -> tuple[str | None, tuple[int, int] | None]:
    name, row = projects.find(engine.db, project)
    return name, None if name is None else (0, row)
