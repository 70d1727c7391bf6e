"""Turns the prompts that were captured since the last run into memories.

The reader reads each prompt that a person typed, with the start of the reply. For a short prompt, such as "go with B",
it also reads the reply before. It does not read subagents' prompts, code blocks or quotations. Of a long prompt it
reads about the first 180 and the last 60 words. What you answer in a host's question dialog is learned too.

- A memory quotes the sentences, and cites their turns. It applies to the files and commands that it names, and to the
  file that the agent had just changed if you were objecting to that.
- A clause at either end that was only for the task in hand is left out: "fix the footer, and always sign your tags".
- A short sentence that seemed unlikely to last is kept after all when it repeats, in other words, what you said in
  another session, or overturns that. What it overturns is retired with its turn, even if it was passed over too.
- What you forget, correct, reject or roll back is not learned again unless you say it anew. Forgetting a turn forgets
  the memories that quote only that turn.
- When the approval queue is full, the prompts concerned are read again once it has room.
- The reader needs the default encoder's files, even if `encoder` names another. It is compiled on first use, runs only
  in learning and on writes, and is unloaded after a minute without work.
- With `encoder = none` there is no reader. Only sentences that open with "remember:", "always", "never", "from now on"
  or their Chinese equivalents are learned, and the conversations are read again once there is a reader.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from harkback.core import clock
from harkback.core.errors import InputError, RefusedError
from harkback.core.records import Record, Scope, Vouched
from harkback.core.requests.write import MemoryDraft
from harkback.core.text import explicit, mentions
from harkback.core.text.relations import content_words, share_most_words
from harkback.indexing.storage import reads
from harkback.indexing.storage.queries import exchanges as queries
from harkback.indexing.storage.queries import learning
from harkback.learning.context import Pace
from harkback.learning.extraction import exchanges, llm_extraction, statements
from harkback.learning.extraction.exchanges import Finding
from harkback.learning.extraction.passed_over import PassedOver
from harkback.learning.llm.client import MOST_MISSED
from harkback.memory.engine import Engine
from harkback.memory.formats.logs import dialogs
from harkback.memory.write import approval_policy, remember, similar
from harkback.memory.write.bearing import Relation
from harkback.memory.write.capture import is_captured

_BATCH = 50
_OVERTURNS: tuple[Relation, ...] = ("replaces", "contradicts")
_IMPORTANCE = {"instruction": 0.7, "correction": 0.7, "preference": 0.6, "decision": 0.6, "event": 0.4}


@dataclass(slots=True)
class Extraction:
    turns: int = 0
    """How many prompts were read."""
    added: list[str] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)
    reinforced: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    """The older memories that the new ones took the place of."""
    refused: int = 0
    """By the guard."""
    deferred: int = 0
    """Prompts that are read again once the approval queue has room."""


@dataclass(slots=True)
class Bookmark:
    """How far extraction has read. What was read without the reader is read again once there is one."""

    row: int
    deferred: list[str]
    by_reader: int
    unanswered: list[str]
    """Prompts that a failure kept from the LLM."""

    @classmethod
    def load(cls, engine: Engine) -> "Bookmark":
        return cls(
            *learning.cursor(engine.db, "extracted"),
            learning.cursor(engine.db, "read")[0],
            learning.cursor(engine.db, "unanswered")[1],
        )

    def save(self, engine: Engine) -> None:
        learning.move_cursor(engine.db, "extracted", self.row, self.deferred)
        learning.move_cursor(engine.db, "read", self.by_reader, [])
        learning.move_cursor(engine.db, "unanswered", 0, list(dict.fromkeys(self.unanswered))[-MOST_MISSED:])


def extract(engine: Engine, pace: Pace, bookmark: Bookmark) -> Extraction:
    """Read on from the bookmark, and move it. The caller saves it once the run stands."""
    db, report = engine.db, Extraction()
    through = learning.last_row(db)
    retrying = bookmark.deferred if reads.count_pending(db) < engine.settings().approval_queue_size else []
    if bookmark.unanswered and not pace.llm.is_troubled:
        retrying, bookmark.unanswered = list(dict.fromkeys([*bookmark.deferred, *bookmark.unanswered])), []
    if not retrying and not queries.any_turns(db, bookmark.by_reader):
        bookmark.row = bookmark.by_reader = through
        report.deferred = len(bookmark.deferred)
        return report
    study = _Study(engine, pace, report)
    if retrying:
        bookmark.deferred = study.run(reads.by_ids(db, retrying), with_llm=True)
    row = bookmark.by_reader if study.reader else bookmark.row
    total = queries.count_prompts(db, row)
    while row < through and not pace.stopping():
        stop = queries.row_after_prompts(db, row, _BATCH) or through
        turns = reads.by_ids(db, queries.due(db, row, stop)) + queries.calls_between(db, row, stop, dialogs.TOOLS)
        bookmark.deferred += study.run(turns, with_llm=stop > bookmark.row)
        row, bookmark.row = stop, max(bookmark.row, stop)
        bookmark.by_reader = stop if study.reader else bookmark.by_reader
        if pace.progress:
            pace.progress(min(report.turns, total), total)
    report.deferred = len(bookmark.deferred)
    bookmark.unanswered += pace.llm.missed
    return report


class _Study:
    def __init__(self, engine: Engine, pace: Pace, report: Extraction) -> None:
        self._engine, self._pace, self._report = engine, pace, report
        self._taken_back = queries.taken_back(engine.db)
        self._passed_over = PassedOver(engine)
        self.reader = engine.exchange_reader()

    def run(self, turns: Sequence[Record], *, with_llm: bool) -> list[str]:
        """Read prompts and answered dialogs. Return the ids of those whose memories found the queue full."""
        engine = self._engine
        wanted = {project for project in {turn.project for turn in turns} if is_captured(engine, project)}
        turns = [turn for turn in turns if turn.status == "active" and turn.project in wanted]
        prompts = [turn for turn in turns if turn.role == "user"]
        findings, verdicts = exchanges.read(self.reader, [queries.around(engine.db, prompt) for prompt in prompts])
        self._passed_over.note(prompts, findings)
        findings += exchanges.answered([turn for turn in turns if turn.role == "tool"])
        queries.set_verdicts(engine.db, verdicts)
        made: defaultdict[str, list[Record]] = defaultdict(list)
        for memory in reads.citing(engine.db, [turn.id for turn in turns]):
            for uid in memory.cites:
                made[uid].append(memory)
        settled = self._taken_back | {uid for uid, memories in made.items() if any(map(_is_dealt_with, memories))}
        prompts = [prompt for prompt in prompts if prompt.id not in settled]
        self._report.turns += len(prompts)
        findings += self._from_llm(prompts, findings) if with_llm else ()
        deferred = []
        # Oldest first, so that a later "we moved to pnpm" finds the statement that it replaces.
        for finding in sorted(findings, key=lambda finding: finding.cited[-1].known_since):
            if (turn := finding.cited[-1]).id not in settled and not self._keep(finding, made[turn.id]):
                deferred.append(turn.id)
        return list(dict.fromkeys(deferred))

    def _from_llm(self, prompts: Sequence[Record], findings: Sequence[Finding]) -> list[Finding]:
        """An LLM can add to what the reader finds, and can lose none of it."""
        sessions = defaultdict(list)
        for prompt in prompts:
            sessions[prompt.project, prompt.session].append(prompt)
        return [
            Finding(statement, cited, "llm")
            for session in reversed(sessions.values())
            for statement, cited in llm_extraction.propose(self._engine.db, self._pace.llm, session)
            if not any(
                found.cited[-1] in cited and not found.unsure and share_most_words(found.statement.text, statement.text)
                for found in findings
            )
        ]

    def _keep(self, finding: Finding, earlier: Sequence[Record]) -> bool:
        """False if it must be tried again. `earlier` are the memories that its turn has already given."""
        engine, report = self._engine, self._report
        earlier = [
            memory for memory in earlier if memory.extracted and share_most_words(memory.text, finding.statement.text)
        ]
        # A fragment that was found without the reader gives way to the whole statement.
        fragment = next((memory for memory in earlier if _is_fragment(memory, finding)), None)
        if earlier and not fragment:
            return True
        try:
            record = replace(_prepared(engine, finding), supersedes=fragment.id if fragment else None)
        except InputError:
            report.refused += not finding.unsure
            return True
        overturned, is_borne_out = self._said_before(finding, record)
        if is_borne_out:
            record = replace(record, confidence=approval_policy.HEARD_FROM_USER)
        elif finding.unsure and not similar.survey(engine, record).having(*_OVERTURNS):
            return True
        try:
            outcome = remember.admit(engine, [*overturned, record], "bulk")[-1]
        except RefusedError:
            return False
        if outcome.result == "added" and outcome.record.status in ("active", "pending"):
            (report.pending if outcome.record.status == "pending" else report.added).append(outcome.record.id)
            report.replaced += [outcome.record.supersedes] if outcome.record.supersedes else []
        elif outcome.result == "reinforced" and outcome.record.id not in (*report.added, *report.reinforced):
            report.reinforced.append(outcome.record.id)
        return True

    def _said_before(self, finding: Finding, record: Record) -> tuple[list[Record], bool]:
        """What it overturns and was passed over, which is kept so as to be retired; and whether it was spoken of."""
        if finding.method != "reader":
            return [], False
        said, overturned = self._passed_over.bearing_on(record, finding.cited[-1]), []
        for earlier, relation in said:
            if relation in _OVERTURNS and earlier.cited[-1].id not in self._taken_back:
                with suppress(InputError):
                    overturned.append(_prepared(self._engine, earlier))
        # Equal text is not counted, as it is mostly a template that someone pastes into every session.
        return overturned[:1], any(relation in ("same", *_OVERTURNS) for _, relation in said)


def _is_dealt_with(memory: Record) -> bool:
    """Once the user or upkeep has dealt with what came from a turn, that turn has had its say."""
    if memory.status == "pending":
        return False
    return memory.status != "active" or (memory.author == "user" and bool(memory.extracted))


def _is_fragment(memory: Record, finding: Finding) -> bool:
    found_before = (memory.extracted, finding.method, memory.status, len(memory.cites)) == (
        "rules",
        "reader",
        "active",
        1,
    )
    return found_before and set(content_words(memory.text)) < set(content_words(finding.statement.text))


def _prepared(engine: Engine, finding: Finding) -> Record:
    statement, turn = finding.statement, finding.cited[-1]
    scope: Scope = "project" if turn.project and not explicit.EVERYWHERE.search(statement.text) else "user"
    scope = "session" if explicit.THIS_SESSION.search(statement.text) else scope
    draft = MemoryDraft(
        text=statement.text,
        kind=statement.kind,
        project=turn.project,
        session=turn.session if scope == "session" else None,
        scope=scope,
        importance=_IMPORTANCE.get(statement.kind, 0.5),
        at=turn.at,
        author="agent",
        source="evolve",
        cites=tuple(turn.id for turn in finding.cited),
    )
    record = remember.prepare(engine, draft, turn.project, clock.now())
    applies_to = tuple(dict.fromkeys((*mentions.named(record.text), *finding.files)))
    vouched: Vouched | None = "agreed" if statement.parts != {"prompt"} else None
    record = replace(record, extracted=finding.method, vouched=vouched, applies_to=applies_to)
    if approval_policy.is_quoted(record):
        is_sure = statement.chance >= statements.SURE
        return replace(record, confidence=approval_policy.HEARD_FROM_USER if is_sure else approval_policy.IN_PASSING)
    return record
