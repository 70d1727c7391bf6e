"""What a prompt would be given and why, without giving it."""

import glob
import re
from dataclasses import dataclass

from harkback.core import clock
from harkback.core.errors import InputError
from harkback.core.records import STATUSES, Hit
from harkback.core.requests.read import RecallRequest, SearchRequest
from harkback.core.requests.reports import ExplainRequest
from harkback.core.text import prompt_kinds
from harkback.indexing.passage_table import NEVER
from harkback.indexing.storage import project_ids
from harkback.indexing.storage.queries import stats
from harkback.memory import projects
from harkback.memory.engine import Engine
from harkback.memory.read import recall as recall_step
from harkback.memory.read import search, visibility
from harkback.memory.safety.private_spans import without_private
from harkback.memory.write.proposals import is_proposal
from harkback.retrieval.features import COLUMN
from harkback.retrieval.filters import Filter
from harkback.retrieval.query import focus
from harkback.retrieval.ranker import Found, Stopwatch
from harkback.retrieval.shortlist import is_echo

_GOOD = 0.2
"""Some hit always comes first. Only one of this relevance is likely to be what the user had in mind."""
_SHORTENED = re.compile(r"…|^[\da-f]{8}|.{24}")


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
    session: str | None
    """The session's whole name, if the store knows it."""
    silenced: str | None
    """Why recall did not look at all: "switched off" or "small talk"."""
    stages: dict[str, float]
    """The milliseconds of each stage of the recall."""


def explain(engine: Engine, request: ExplainRequest) -> Explanation:
    asked = SearchRequest(
        query=request.prompt, project=request.project, all_projects=request.all_projects, limit=request.limit
    )
    known = _whole_name(engine, request.session) if request.session else None
    session, project = known or request.session, request.project
    # Recall goes first if it can, so that its times are those of a prompt that no cache has seen.
    searched = search.search(engine, asked, Stopwatch()) if request.all_projects else None
    if searched is not None:
        own = project_ids.session_projects(engine.db, known) if known else []
        good = (item.record.project for item in searched if item.relevance >= _GOOD)
        project = next(filter(None, (*own, *good)), project)
    decided, silenced, watch = recall_step.Decision(), _silenced(engine, request.prompt), Stopwatch()
    if not silenced:
        recall = RecallRequest(prompt=request.prompt, project=project, session=session)
        decided = recall_step.decide(engine, recall, watch)
    judged = {item.record.id: Judged(item.hit(), item.why.get("stopped")) for item in decided.considered}
    wanted = visibility.injection_filter(engine, project, session)
    found = search.search(engine, asked, Stopwatch()) if searched is None else searched
    for item in (*found, *(_unseen(engine, request, wanted) if request.unseen else ())):
        if item.record.id not in judged:
            judged[item.record.id] = Judged(item.hit(), silenced or _left_out(engine, item, wanted, request.prompt))
    given = {hit.id: Judged(hit, None) for hit in decided.block.hits}
    others = [each for uid, each in judged.items() if each.stopped and uid not in given]
    hits = [*given.values(), *sorted(others, key=lambda each: -each.hit.relevance)[: request.limit]]
    name, max_chars = projects.name_of(engine.db, project), engine.settings().recall_max_chars
    return Explanation(hits, decided.block.text, max_chars, name, known, silenced, watch.stages)


def _whole_name(engine: Engine, short: str) -> str | None:
    """The session of that name, or whose name a page shortens so. "session-1" is not short for "session-10"."""
    pattern = glob.escape(short).replace("…", "*") + ("*" if _SHORTENED.search(short) else "")
    names = stats.sessions_like(engine.db, engine.activity, pattern)
    if not names or short in names:
        return short if names else None
    # A subagent's name may start with its parent's.
    first = min(names)
    if not all(name == first or name.startswith(f"{first}/") for name in names):
        raise InputError(f"Several sessions start with {short[:80]}. Give more of the name.")
    return first


def _unseen(engine: Engine, request: ExplainRequest, wanted: Filter) -> list[Found]:
    """The good hits that no search of the agent's would find."""
    settings, everything = engine.settings(), Filter(project=None, now=-NEVER, statuses=STATUSES)
    query, vector = engine.ranker.encoder.read(request.prompt, clock.now().astimezone(), everything, settings)
    return [
        item
        for item in search.rank(engine, query, vector, everything, settings, request.limit, Stopwatch())
        if item.relevance >= _GOOD
        and not is_proposal(item.record)
        and visibility.left_out(engine, item.record, wanted) in ("project", "withdrawn")
    ]


def _silenced(engine: Engine, prompt: str) -> str | None:
    if not (engine.settings().enabled and engine.settings().recall_enabled):
        return "switched off"
    return "small talk" if prompt_kinds.is_small_talk(without_private(prompt)) else None


def _left_out(engine: Engine, item: Found, wanted: Filter, prompt: str) -> str:
    """Why recall did not consider a record that search found."""
    asks, cosine = item.evidence[[COLUMN["asks"], COLUMN["cosine"]]]
    is_asked_again = item.record.role == "user" and is_echo(asks > 0, len(item.text), cosine, focus(prompt))
    reason = visibility.left_out(engine, item.record, wanted)
    if reason == "project" and not wanted.project and item.relevance < _GOOD:
        return "relevance"
    if reason == "withdrawn":
        return visibility.out_of_force(engine, item.record) or reason
    return reason or ("no news" if is_asked_again else "rank")
