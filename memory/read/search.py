"""Search and browsing: from a request to the filter that retrieval understands."""

from datetime import datetime
from typing import Any

from harkback.core import clock
from harkback.core.records import KINDS, MEMORY_KINDS, Record
from harkback.core.requests.read import ListRequest, SearchRequest
from harkback.core.settings import Settings
from harkback.indexing.storage import project_ids, reads
from harkback.memory import projects
from harkback.memory.engine import Engine, retry_after_restore
from harkback.retrieval.exchange_evidence import Work
from harkback.retrieval.filters import Filter
from harkback.retrieval.freshness import newer_first
from harkback.retrieval.query import Query
from harkback.retrieval.ranker import Found, Stopwatch
from harkback.retrieval.rerank import RERANKED

_LEAST_RANKED = 8
"""A newer rival can only be put first if it was ranked at all."""


@retry_after_restore
def search(engine: Engine, request: SearchRequest, watch: Stopwatch, vector: Any = None) -> list[Found]:
    settings = engine.settings()
    now = request.now or clock.now().astimezone()
    wanted = search_filter(engine, request, now)
    query, encoded = engine.ranker.encoder.read(request.query, now, wanted, settings, vector)
    watch.lap("encode")
    found = rank(engine, query, encoded, wanted, settings, request.limit, watch, deep=request.deep)
    return [item for item in found if item.relevance >= request.min_relevance][: request.limit]


def rank(
    engine: Engine,
    query: Query,
    vector: Any,
    wanted: Filter,
    settings: Settings,
    limit: int,
    watch: Stopwatch,
    *,
    deep: bool = False,
    work: Work | None = None,
) -> list[Found]:
    found = engine.ranker.rank(
        query, vector, wanted, settings, limit=max(limit, RERANKED if deep else _LEAST_RANKED), watch=watch, work=work
    )
    if deep:
        found = engine.deep.rerank(query, found, settings)
        watch.lap("rerank")
    return newer_first(found, query) if "newer" in settings.boosts and settings.ranking == "model" else found


def search_filter(engine: Engine, request: SearchRequest, now: datetime) -> Filter:
    db = engine.db
    return Filter(
        project=None if request.all_projects else projects.find(db, request.project)[1],
        now=clock.to_ticks(request.as_of or now),
        sessions=project_ids.session_ids(db, project_ids.lineage(db, request.session)) if request.session else None,
        kinds=request.kinds,
        tags=request.tags,
        since=_ticks(request.since),
        until=_ticks(request.until),
        as_of=_ticks(request.as_of),
        min_confidence=request.min_confidence,
    )


@retry_after_restore
def browse(engine: Engine, request: ListRequest) -> list[Record]:
    """Memories, unless turns or a session are asked for."""
    db = engine.db
    return reads.browse(
        db,
        kinds=request.kinds or (KINDS if request.session else MEMORY_KINDS),
        statuses=request.statuses,
        projects=None if request.all_projects else (0, projects.find(db, request.project)[1]),
        sessions=project_ids.session_ids(db, [request.session]) if request.session else None,
        tags=request.tags,
        since=request.since,
        until=request.until,
        limit=request.limit,
        offset=request.offset,
    )


def _ticks(moment: datetime | None) -> int | None:
    return None if moment is None else clock.to_ticks(moment)
