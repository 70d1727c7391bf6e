"""Looking into a store. None of these changes it."""

from harkback.core.records import Record
from harkback.core.requests.change import Several
from harkback.memory.reports import stats
from harkback.memory.reports.explain import ExplainRequest, Explanation
from harkback.memory.reports.provenance import Evidence, Links, Timeline
from harkback.service.operations.registry import ById, operation
from harkback.store import Store


@operation()
def explain(store: Store, request: ExplainRequest) -> Explanation:
    """The block that a prompt would get, the filter that stopped each other hit, and the time of each stage."""
    return store.explain(**dict(request))


@operation()
def overview(store: Store, request: stats.Within) -> stats.Overview:
    """The projects, the language, and how much waits for review."""
    return store.overview(**dict(request))


@operation()
def sift(store: Store, request: stats.SiftRequest) -> list[Record]:
    """Records of any status that hold each of some words, newest first."""
    return store.sift(**dict(request))


@operation()
def activity(store: Store, request: stats.ActivityRequest) -> list[stats.Happening]:
    """What sessions were given and why, newest first."""
    return store.activity(**dict(request))


@operation()
def trends(store: Store, request: stats.TrendsRequest) -> list[stats.Point]:
    """The store's size, and the number and latency of recalls, over time."""
    return store.trends(**dict(request))


@operation()
def timeline(store: Store, request: ById) -> Timeline:
    """The history of a record through all its versions."""
    return store.timeline(request.id)


@operation()
def links(store: Store, request: ById) -> Links:
    """The memories and conversations that a record came from, and what was made of it."""
    return store.links(request.id)


@operation()
def evidence(store: Store, request: Several) -> list[Evidence]:
    """For each of some pending writes, what it would replace, what it contradicts, and where it came from."""
    return store.evidence(request.ids)
