"""Turns the prompts that were captured since the last run into memories."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from harkback.core import clock
from harkback.core.errors import InputError, RefusedError
from harkback.core.records import Extractor, Record, Scope
from harkback.core.requests.write import MemoryDraft
from harkback.core.text import lasting_statements
from harkback.core.text.lasting_statements import Statement
from harkback.core.text.relations import content_words
from harkback.indexing.storage import reads
from harkback.indexing.storage.queries import learning
from harkback.learning.context import Pace
from harkback.learning.extraction import llm_extraction
from harkback.memory.engine import Engine
from harkback.memory.write import remember
from harkback.memory.write.capture import is_captured

_BATCH = 500
_IMPORTANCE = {"instruction": 0.7, "correction": 0.7, "preference": 0.6, "decision": 0.6, "fact": 0.5, "event": 0.4}


@dataclass(slots=True)
class Extraction:
    turns: int = 0
    """How many prompts were read."""
    added: list[str] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)
    reinforced: list[str] = field(default_factory=list)
    refused: int = 0
    """By the guard."""
    deferred: int = 0
    """Prompts that are read again once the approval queue has room."""


@dataclass(slots=True)
class Bookmark:
    """How far extraction has read."""

    row: int = 0
    deferred: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, engine: Engine) -> "Bookmark":
        return cls(*learning.cursor(engine.db, "extracted"))

    def save(self, engine: Engine) -> None:
        learning.move_cursor(engine.db, "extracted", self.row, self.deferred)


def extract(engine: Engine, pace: Pace, bookmark: Bookmark) -> Extraction:
    """Read on from the bookmark, and move it. The caller saves it once the run stands."""
    report = Extraction()
    if bookmark.deferred and reads.count_pending(engine.db) < engine.settings().approval_queue_size:
        bookmark.deferred = _study(engine, pace, reads.by_ids(engine.db, bookmark.deferred), report)
    through = learning.last_row(engine.db)
    while bookmark.row < through and not pace.stopping():
        found = learning.prompts_between(engine.db, bookmark.row, through, _BATCH)
        bookmark.deferred += _study(engine, pace, [turn for _, turn in found], report)
        bookmark.row = found[-1][0] if len(found) == _BATCH else through
    report.deferred = len(bookmark.deferred)
    return report


def _study(engine: Engine, pace: Pace, turns: Sequence[Record], report: Extraction) -> list[str]:
    """Return the ids of the turns whose memories found the queue full."""
    # Once the user or upkeep has dealt with what came from a turn, that turn has had its say.
    settled = {
        uid
        for memory in reads.citing(engine.db, [turn.id for turn in turns])
        if memory.status not in ("active", "pending") or memory.author == "user"
        for uid in memory.cites
        if memory.extracted or memory.status != "active"
    }
    wanted = {project for project in {turn.project for turn in turns} if is_captured(engine, project)}
    turns = [turn for turn in turns if turn.status == "active" and turn.id not in settled and turn.project in wanted]
    report.turns += len(turns)
    deferred: list[str] = []
    # Oldest first, so that a later "we moved to pnpm" finds the statement that it replaces.
    for statement, cited, method in sorted(_findings(engine, pace, turns), key=lambda found: found[1][-1].known_since):
        if not _keep(engine, pace, _draft(statement, cited), method, report):
            deferred += [turn.id for turn in cited]
    return list(dict.fromkeys(deferred))


def _findings(
    engine: Engine, pace: Pace, turns: Sequence[Record]
) -> Iterator[tuple[Statement, list[Record], Extractor]]:
    """The rules always run, so an LLM can add to what they find and can lose none of it."""
    sessions = defaultdict(list)
    known = defaultdict(list)
    for turn in turns:
        sessions[turn.project, turn.session].append(turn)
        for statement in lasting_statements.statements(turn.text):
            known[turn.id].append(set(content_words(statement.text)))
            yield statement, [turn], "rules"
    for session in reversed(sessions.values()):
        for statement, cited in llm_extraction.propose(engine.db, pace.llm, session):
            words = set(content_words(statement.text))
            others = [other for turn in cited for other in known[turn.id]]
            if not any(2 * len(words & other) > min(len(words), len(other)) for other in others):
                yield statement, cited, "llm"


def _draft(statement: Statement, cited: Sequence[Record]) -> MemoryDraft:
    turn = cited[-1]
    scope: Scope = "project" if turn.project and statement.reach == "project" else "user"
    return MemoryDraft(
        text=statement.text,
        kind=statement.kind,
        project=turn.project,
        session=turn.session if statement.reach == "session" else None,
        scope="session" if statement.reach == "session" else scope,
        importance=_IMPORTANCE[statement.kind],
        at=turn.at,
        author="agent",
        source="evolve",
        cites=tuple(turn.id for turn in cited),
    )


def _keep(engine: Engine, pace: Pace, draft: MemoryDraft, method: Extractor, report: Extraction) -> bool:
    """False if it must be tried again."""
    try:
        record = replace(remember.prepare(engine, draft, draft.project, clock.now()), extracted=method)
    except InputError:
        report.refused += 1
        return True
    try:
        (outcome,) = remember.admit(engine, [record], "bulk")
    except RefusedError:
        return False
    if outcome.result == "added":
        (report.pending if outcome.record.status == "pending" else report.added).append(outcome.record.id)
    elif outcome.result == "reinforced" and outcome.record.id not in (*report.added, *report.reinforced):
        report.reinforced.append(outcome.record.id)
    return True
