"""Recall: what, if anything, an agent is given before a step."""

import logging
from dataclasses import dataclass, field
from functools import partial

from harkback.core import clock, language
from harkback.core.records import Block
from harkback.core.requests.read import RecallRequest
from harkback.core.settings import Settings
from harkback.core.text import prompt_kinds
from harkback.indexing.passage_table import NEVER
from harkback.indexing.storage import project_ids, reads
from harkback.indexing.storage.errors import SQL_FAILURES
from harkback.memory import projects
from harkback.memory.engine import Engine, retry_after_restore
from harkback.memory.read import search as finding
from harkback.memory.safety.guard import scan
from harkback.memory.safety.private_spans import without_private
from harkback.memory.safety.secrets.redact import redact
from harkback.memory.write.capture import is_captured
from harkback.memory.write.redact_turns import without_recent
from harkback.retrieval import injection
from harkback.retrieval import render as block
from harkback.retrieval.filters import Filter
from harkback.retrieval.project_stack import stack_of
from harkback.retrieval.query import focus
from harkback.retrieval.ranker import Found, Stopwatch

log = logging.getLogger(__name__)

_LEAST_FOR_CHATTER = 0.4


@dataclass(frozen=True, slots=True)
class Decision:
    block: Block = field(default_factory=Block)
    considered: list[Found] = field(default_factory=list)
    """Each that is not in the block has `stopped` in its `why`."""


def recall(engine: Engine, request: RecallRequest) -> Block:
    settings = engine.settings()
    if not (settings.enabled and settings.recall_enabled):
        return Block()
    watch = Stopwatch()
    given = decide(engine, request, watch).block
    try:
        if not request.dry_run:
            _note(engine, request, given, watch)
    except SQL_FAILURES as error:
        log.warning("A recall could not be logged: %s", error)
    return given


@retry_after_restore
def decide(engine: Engine, request: RecallRequest, watch: Stopwatch) -> Decision:
    """What `recall` would give, without noting that it was given."""
    prompt = without_private(request.prompt)
    if prompt_kinds.is_small_talk(prompt):
        return Decision()
    decided = _decide(engine, request, prompt, watch)
    answered = any(item.why.get("stopped") in (None, "repeat") for item in decided.considered)
    if not answered and request.session and prompt_kinds.is_follow_up(prompt):
        previous = engine.activity.get(request.session, "prompt")
        if previous:
            return _decide(engine, request, f"{previous} {prompt}", watch)
    return decided


def compacted(engine: Engine, session: str) -> None:
    """The agent has lost its context, so what it was given, and what it said, may be recalled again."""
    engine.activity.take_back(session)
    engine.activity.put(session, "compacted", clock.to_ticks(clock.now()))


def injection_filter(engine: Engine, project: str | None, session: str | None, now: int) -> Filter:
    """What may be injected into a session."""
    db = engine.db
    return Filter(
        project=projects.find(db, project)[1],
        now=now,
        sessions=project_ids.session_ids(db, project_ids.lineage(db, session)) if session else (),
        min_confidence=engine.settings().recall_min_confidence,
        stack=stack_of(projects.working_tree(project)),
        injectable=True,
        in_context=project_ids.session_ids(db, [session]) if session else (),
        context_since=(engine.activity.get(session, "compacted") if session else None) or -NEVER,
    )


def _decide(engine: Engine, request: RecallRequest, prompt: str, watch: Stopwatch) -> Decision:
    settings = engine.settings()
    now = request.now or clock.now().astimezone()
    wanted = injection_filter(engine, request.project, request.session, clock.to_ticks(now))
    query, vector = engine.ranker.reader.read(prompt, now, wanted, settings)
    watch.lap("encode")
    max_items = request.max_items or settings.recall_max_items
    found = finding.rank(engine, query, vector, wanted, settings, 3 * max_items, watch)
    chosen = injection.choose(
        found,
        min_relevance=settings.recall_min_relevance,
        max_items=max_items,
        known=_known(engine, request.session, wanted, found),
        objection=partial(_objection, settings, prompt),
    )
    rendered = block.render(
        [item.hit() for item in chosen],
        reason="recall",
        language=language.resolve(settings.language),
        max_chars=request.max_chars or settings.recall_max_chars,
        words=query.words,
    )
    for item in chosen[len(rendered.hits) :]:
        item.why["stopped"] = "budget"
    watch.lap("decide")
    return Decision(rendered, found)


def _known(engine: Engine, session: str | None, wanted: Filter, found: list[Found]) -> set[str]:
    """The ids of what the session was given, and of the hits that repeat or come from what it said."""
    if session is None or not found:
        return set()
    known = engine.activity.given(session)
    if wanted.in_context:
        digests = [engine.db.digest(item.record.text) for item in found]
        cited = [uid for item in found for uid in item.record.cites]
        uids, said = reads.said_since(engine.db, wanted.in_context, wanted.context_since, digests, cited)
        known |= uids | {item.record.id for item, digest in zip(found, digests, strict=True) if digest in said}
    return known


def _objection(settings: Settings, prompt: str, item: Found) -> str | None:
    if role := item.record.role:
        # "Fix these" points at what the agent has before it, not at what other sessions called so.
        if (
            prompt_kinds.is_small_talk(item.text)
            or item.text.split() == prompt.split()
            or prompt_kinds.is_follow_up(prompt)
        ):
            return "no news"
        if role == "user" and prompt_kinds.is_errand(item.text):
            return "no news"
        # Most of a project's transcripts are on its topic, so these must be likely to help, and not merely fit.
        unlikely = item.relevance < _LEAST_FOR_CHATTER or prompt_kinds.is_routine(prompt)
        if unlikely and (role == "assistant" or prompt_kinds.opens_with_errand(item.text)):
            return "no news"
    if finding := scan.scan(item.text, exempt=settings.guard_exempt_rules):
        return f"guard: {finding.rule}"
    return None


def _note(engine: Engine, request: RecallRequest, given: Block, watch: Stopwatch) -> None:
    # The prompt is redacted before it is cut, as half a secret is no longer recognised.
    kept = request.prompt if is_captured(engine, request.project) else ""
    prompt = focus(without_recent(engine, redact(without_private(kept))))[:300]
    details = {
        "prompt": prompt,
        "hits": [{"id": hit.id, "relevance": hit.relevance, "why": hit.why} for hit in given.hits],
        "ms": sum(watch.stages.values()),
    }
    project = projects.name_of(engine.db, request.project)
    with engine.activity.transaction():
        engine.activity.give(request.session, [hit.id for hit in given.hits])
        engine.activity.note("recall" if given else "silence", details, session=request.session, project=project)
        if request.session and not prompt_kinds.is_small_talk(prompt) and not prompt_kinds.is_follow_up(prompt):
            engine.activity.put(request.session, "prompt", prompt)
