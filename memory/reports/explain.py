"""What a prompt would be given and why, without giving it."""

from dataclasses import dataclass

from harkback.core.records import Hit
from harkback.core.requests.read import RecallRequest, SearchRequest
from harkback.core.requests.reports import ExplainRequest
from harkback.core.text import prompt_kinds
from harkback.memory import projects
from harkback.memory.engine import Engine
from harkback.memory.read import recall as recall_step
from harkback.memory.read import search, visibility
from harkback.memory.safety.private_spans import without_private
from harkback.retrieval.features import COLUMN
from harkback.retrieval.filters import Filter
from harkback.retrieval.query import focus
from harkback.retrieval.ranker import Found, Stopwatch
from harkback.retrieval.shortlist import is_echo


@dataclass(frozen=True, slots=True)
class Judged:
    hit: Hit
    stopped: str | None
    """The filter that kept it out of the block, or None if it is in it."""


@dataclass(frozen=True, slots=True)
class Explanation:
    hits: list[Judged]
    """Those in the block, then the others by relevance. What recall ranked has recall's numbers, the rest search's."""
    block: str
    max_chars: int
    project: str | None
    """Where the agent is taken to be."""
    silenced: str | None
    """Why recall did not look at all: "switched off" or "small talk"."""
    stages: dict[str, float]
    """The milliseconds of each stage of the recall."""


def explain(engine: Engine, request: ExplainRequest) -> Explanation:
    settings = engine.settings()
    asked = SearchRequest(
        query=request.prompt, project=request.project, all_projects=request.all_projects, limit=request.limit
    )
    # Recall goes first if it can, so that its times are those of a prompt that no cache has seen.
    searched = search.search(engine, asked, Stopwatch()) if request.all_projects else None
    project = next((item.record.project for item in searched or () if item.record.project), request.project)
    decided, silenced, watch = recall_step.Decision(), _silenced(engine, request.prompt), Stopwatch()
    if not silenced:
        recall = RecallRequest(prompt=request.prompt, project=project, session=request.session)
        decided = recall_step.decide(engine, recall, watch)
    judged = {item.record.id: Judged(item.hit(), item.why.get("stopped")) for item in decided.considered}
    wanted = visibility.injection_filter(engine, project, request.session)
    for item in search.search(engine, asked, Stopwatch()) if searched is None else searched:
        if item.record.id not in judged:
            judged[item.record.id] = Judged(item.hit(), silenced or _left_out(engine, item, wanted, request.prompt))
    given = [Judged(hit, None) for hit in decided.block.hits]
    others = sorted(
        (
            each
            for each in judged.values()
            if each.stopped and each.hit.id not in {hit.id for hit in decided.block.hits}
        ),
        key=lambda each: -each.hit.relevance,
    )
    name = projects.name_of(engine.db, project)
    hits = given + others[: request.limit]
    return Explanation(hits, decided.block.text, settings.recall_max_chars, name, silenced, watch.stages)


def _silenced(engine: Engine, prompt: str) -> str | None:
    if not (engine.settings().enabled and engine.settings().recall_enabled):
        return "switched off"
    return "small talk" if prompt_kinds.is_small_talk(without_private(prompt)) else None


def _left_out(engine: Engine, item: Found, wanted: Filter, prompt: str) -> str:
    """Why recall did not consider a record that search found."""
    asks, cosine = item.evidence[[COLUMN["asks"], COLUMN["cosine"]]]
    is_asked_again = item.record.role == "user" and is_echo(asks > 0, len(item.text), cosine, focus(prompt))
    return visibility.left_out(engine, item.record, wanted) or ("no news" if is_asked_again else "rank")
