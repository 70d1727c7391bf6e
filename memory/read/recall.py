"""Recall: what, if anything, an agent is given with a prompt.

Memories and turns are ranked apart. Memories are given if the store is `recall_min_relevance` likely to hold an answer.
Earlier exchanges are ordered by networks of their own, and each must reach that figure by itself. These prefer the
latest sessions, words that single out one piece of work, and an outcome that is near the prompt. They hold back where
the session is already about the matter. Small talk gets nothing. A short prompt that points back, such as "how do I
revert it?", and finds nothing is tried again together with the session's previous prompt.

These can be searched, but are never recalled:

- Tool output, and prompts that no person typed, such as a subagent's.
- An earlier prompt that only asks, orders or complains, and got no outcome.
- The exchange of a prompt that is the same template with another ticket's number.
- A reply that you rejected or had reverted, a remark for the moment, and an agent's running commentary.
- Any turn, for a prompt without a subject of its own, such as "commit and push".
- A memory that the prompt restates word for word.
- A learned memory whose own relevance is under 0.5, or under 0.8 if it may have been meant for one task only.
- A learned memory that a newer one may contradict.
- What the session has said or been given, until its context is compacted.
- The older of two near-duplicates, and more than three experiences in a block.
- Records under `recall_min_confidence`, unless they are pinned.
- The turns behind a memory that was forgotten, superseded or rejected.
- What the guard objects to.
- A memory whose `compatibility` names another language, framework or package manager than the project's manifests and
  lock files do, to two folders deep. What those leave open rules nothing out.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from harkback.core import clock, language
from harkback.core.records import MEMORY_KINDS, Block
from harkback.core.requests.read import RecallRequest
from harkback.core.text import prompt_kinds
from harkback.core.text.sentences import is_question
from harkback.core.vectors import Floats
from harkback.memory.engine import Engine, retry_after_restore
from harkback.memory.read import exchanges, given, last_session, search, visibility
from harkback.memory.safety.private_spans import without_private
from harkback.memory.safety.secrets.redact import redact
from harkback.memory.write.approval_policy import is_in_passing, is_quoted
from harkback.memory.write.capture import is_captured
from harkback.memory.write.redaction import without_recent
from harkback.retrieval import briefing, injection, prompt_heads, render
from harkback.retrieval.exchange_evidence import Work
from harkback.retrieval.filters import Filter
from harkback.retrieval.query import ORDINARY_BYTES, focus
from harkback.retrieval.ranker import Found, Stopwatch

RESUMES = 0.6
_TOPICAL = 0.75
_RESTATED_CHARS = 60
_LEARNED, _IN_PASSING = 0.5, 0.8
"""A learned memory is in the user's own manner, and so resembles all their prompts. It must be relevant by itself."""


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
    block = decide(engine, request, watch).block
    if not request.dry_run:
        _note(engine, request, block, watch)
    return block


@retry_after_restore
def decide(engine: Engine, request: RecallRequest, watch: Stopwatch) -> Decision:
    """What `recall` would give, without noting that it was given."""
    prompt = without_private(request.prompt)
    # "Where were we?" has none but small words.
    if prompt_kinds.is_small_talk(prompt) and not is_question(prompt):
        return Decision()
    decided = _decide(engine, request, prompt, watch)
    answered = decided.block or any(item.why.get("stopped") == "repeat" for item in decided.considered)
    if not answered and request.session and prompt_kinds.is_follow_up(prompt):
        previous = engine.activity.get(request.session, "prompt")
        if previous:
            return _decide(engine, request, f"{previous} {prompt}", watch)
    return decided


def resumed(engine: Engine, request: RecallRequest, wanted: Filter, vector: Floats | None) -> Block | None:
    """Where the last session stopped, if that is what the prompt asks for. Empty if the session knows."""
    if (prompt_heads.chance("resumes", engine.embedder.encoder(), vector) or 0) < RESUMES:
        return None
    if (last := last_session.handover(engine, request.project, wanted, any_branch=True)) is None:
        return None
    block = briefing.resumption(last, language.resolve(engine.settings().language))
    is_known = request.session and last.reply.id in engine.activity.given(request.session)
    return Block() if is_known or len(block.text) > (request.max_chars or engine.settings().recall_max_chars) else block


def _decide(engine: Engine, request: RecallRequest, prompt: str, watch: Stopwatch) -> Decision:
    settings = engine.settings()
    now = request.now or clock.now().astimezone()
    wanted = visibility.injection_filter(engine, request.project, request.session, clock.to_ticks(now))
    # A project's turns outnumber its memories a hundred to one, and would leave them no place on the shortlist.
    parts = replace(wanted, kinds=MEMORY_KINDS), replace(wanted, kinds=("turn",))
    query, vector = engine.ranker.encoder.read(prompt, now, wanted, settings, parts=parts)
    watch.lap("encode")
    if (block := resumed(engine, request, wanted, vector)) is not None:
        return Decision(block)
    if prompt_kinds.is_small_talk(prompt):
        return Decision()
    max_items = request.max_items or settings.recall_max_items
    under_way = bool(request.session and engine.activity.get(request.session, "prompt"))
    work = Work(prompt, under_way, is_sure=len(prompt.encode()) > ORDINARY_BYTES)
    memories = search.rank(engine, query, vector, parts[0], settings, 3 * max_items, watch)
    turns = search.rank(engine, query, vector, parts[1], settings, 3 * max_items, watch, work=work)
    # A question that opens a session cannot be about the work in hand.
    is_open = is_question(prompt) and not under_way
    topical = None if is_open else prompt_heads.chance("topical", engine.embedder.encoder(), vector)
    chooser = injection.Chooser(
        min_relevance=settings.recall_min_relevance,
        max_items=max_items,
        known=given.known(engine, request.session, wanted, [item.record for item in (*memories, *turns)]),
        objection=partial(_objection, engine, wanted, prompt, topical),
    )
    chosen = chooser.answering(memories)
    answers = [item for item in memories if item.why.get("stopped") in (None, "repeat")]
    if turns and "applies" in turns[0].why:
        chosen += chooser.applying(turns, beside=answers, is_asked=is_open)
    else:
        chosen += chooser.answering(turns, beside=answers)
    block = render.render(
        [item.hit() for item in chosen],
        reason="recall",
        language=language.resolve(settings.language),
        max_chars=request.max_chars or settings.recall_max_chars,
        words=query.words,
    )
    for item in chosen[len(block.hits) :]:
        item.why["stopped"] = "budget"
    watch.lap("decide")
    return Decision(block, memories + turns)


def _objection(engine: Engine, wanted: Filter, prompt: str, topical: float | None, item: Found) -> str | None:
    if item.record.role:
        # "Fix these" points at what the agent has before it, not at what other sessions called so.
        if topical is not None and topical < _TOPICAL and not item.record.speaker:
            return "no news"
        if reason := exchanges.pair(engine, wanted, prompt, item):
            return reason
    elif _is_restated(item.text, prompt):
        return "no news"
    elif is_quoted(item.record) and _is_doubtful(item):
        return "relevance"
    return visibility.guarded(engine, item.text)


def _is_doubtful(learned: Found) -> bool:
    least = _IN_PASSING if is_in_passing(learned.record) else _LEARNED
    return learned.relevance < least or "outdated_by" in learned.why


def _is_restated(text: str, prompt: str) -> bool:
    """Some people paste the same rule into every task. A short text may be only what the prompt asks about."""
    return len(text) >= _RESTATED_CHARS and text in prompt


def _note(engine: Engine, request: RecallRequest, block: Block, watch: Stopwatch) -> None:
    kept = request.prompt if is_captured(engine, request.project) else ""

    def details() -> dict[str, Any]:
        # The prompt is redacted before it is cut, as half a secret is no longer recognised.
        prompt = focus(without_recent(engine, redact(without_private(kept))))[:300]
        if request.session and not prompt_kinds.is_small_talk(prompt) and not prompt_kinds.is_follow_up(prompt):
            engine.activity.put(request.session, "prompt", prompt)
        return {"prompt": prompt, "ms": sum(watch.stages.values())}

    kind = "recall" if block else "silence"
    given.note(engine, kind, block, details, session=request.session, project=request.project)
