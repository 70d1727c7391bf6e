"""One learning run: every step writes as the agent, under one run id, between two scorings of the frozen cases."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from filelock import FileLock

from harkback.core import clock
from harkback.core.kinds import SCENE_KINDS, SUMMARY_KINDS
from harkback.core.records import MEMORY_KINDS
from harkback.core.requests.change import UpkeepRequest
from harkback.core.requests.learning import Depth, EvolveRequest
from harkback.indexing.embedder import Progress
from harkback.indexing.storage import reads
from harkback.indexing.storage.queries import learning
from harkback.learning import cursors, session_end
from harkback.learning.cases.check import Gate, Verdict
from harkback.learning.context import Pace
from harkback.learning.experiences import mining
from harkback.learning.extraction import breadth
from harkback.learning.extraction import run as extraction
from harkback.learning.extraction.run import Bookmark, Extraction
from harkback.learning.llm.client import Llm, Usage
from harkback.learning.skills import curator, generate
from harkback.learning.summaries import persona, scenes
from harkback.learning.summaries.write import Assembled
from harkback.memory.engine import Engine
from harkback.memory.upkeep import run as upkeep
from harkback.memory.write.transaction import running


@dataclass(slots=True)
class EvolveReport:
    depth: Depth
    enabled: bool = True
    """False if a switch is off, and nothing was done."""
    run: int | None = None
    """What `rollback` takes to undo it. None if nothing changed."""
    memories: Extraction = field(default_factory=Extraction)
    sessions: session_end.WrapUp = field(default_factory=session_end.WrapUp)
    experiences: mining.MiningReport | None = None
    tended: upkeep.UpkeepReport | None = None
    scenes: Assembled = field(default_factory=Assembled)
    personas: Assembled = field(default_factory=Assembled)
    skills: generate.Crystallised | None = None
    curated: curator.Curation | None = None
    llm: Usage = field(default_factory=Usage)
    gate: Verdict = field(default_factory=Verdict)


def evolve(
    engine: Engine, request: EvolveRequest, *, stopping: Callable[[], bool] = bool, progress: Progress | None = None
) -> EvolveReport:
    """Runs on one store take turns, whichever process starts them.

    The caller sees to the vectors of the scenes and personas, which can be thousands.
    """
    settings, depth, ended, source = engine.settings(), request.depth, request.ended, request.source
    if not (settings.enabled and settings.learning_enabled):
        return EvolveReport(depth, enabled=False)
    with FileLock(engine.home / "evolve.lock", mode=0o600):
        pace = Pace(Llm(engine, allowed=depth != "upkeep", stopping=stopping), stopping, progress)
        report = EvolveReport(depth, llm=pace.llm.usage)
        gate, bookmark = Gate(engine, Llm(engine) if depth == "upkeep" else pace.llm), Bookmark.load(engine)
        run, mined = None, mining.cursor(engine)
        try:
            with running(engine, "evolve", source) as run:
                _learn(engine, pace, bookmark, ended, report, again=gate.retrying)
        finally:
            # What a run wrote before it failed must pass the gate too.
            report.run = run.id if run else None
            report.gate = gate.close(report.run, source)
        # What was rolled back is read once more, and then no longer holds up the turns that follow it.
        if not report.gate.rolled_back or gate.retrying:
            bookmark.save(engine)
        else:
            mining.move_cursor(engine, mined)
    if report.run or depth == "full" or report.llm.calls:
        engine.activity.note("evolve", _without_text(asdict(report)), session=ended)
    return report


def _learn(
    engine: Engine, pace: Pace, bookmark: Bookmark, ended: str | None, report: EvolveReport, *, again: bool
) -> None:
    depth = report.depth
    if depth != "upkeep":
        if engine.settings().extraction_enabled:
            report.memories = extraction.extract(engine, pace, bookmark)
        breadth.measure(engine, pace)
        report.experiences = mining.mine(engine, stopping=pace.stopping)
    # A host that is killed never says that its session has ended.
    day_ago = clock.to_ticks(clock.now()) - clock.DAY
    for session in (
        [ended] if ended else learning.dormant_sessions(engine.db, MEMORY_KINDS, day_ago) * (depth == "full")
    ):
        session_end.wrap_up(engine, session, report.sessions)
    if depth != "review" and not pace.stopping():
        report.tended = upkeep.run(engine, UpkeepRequest(source="upkeep"))
    _sum_up(engine, pace, report, again=again)
    if depth == "full" and not pace.stopping():
        report.skills = generate.crystallise(engine, pace.llm, again=again, stopping=pace.stopping)
        report.curated = curator.curate(engine)


def _sum_up(engine: Engine, pace: Pace, report: EvolveReport, *, again: bool) -> None:
    if report.depth == "review":
        written = [*report.memories.added, *report.memories.reinforced, *report.sessions.promoted]
        for project in dict.fromkeys(record.project for record in reads.by_ids(engine.db, written)):
            _refresh(engine, project, pace, report)
        return
    rounds = cursors.Rounds(engine, "summaries", SCENE_KINDS, again=again, makes=SUMMARY_KINDS)
    finished = []
    for project in rounds.due():
        with running(engine, "evolve", "evolve", bulk=True):
            _refresh(engine, project, pace, report)
        if pace.stopping():
            break
        # Only in manual mode does a summary need room in the queue, and so another try.
        settings = engine.settings()
        if settings.approval_mode != "manual" or reads.count_pending(engine.db) < settings.approval_queue_size:
            finished.append(project)
    rounds.finish(finished)


def _refresh(engine: Engine, project: str | None, pace: Pace, report: EvolveReport) -> None:
    if engine.settings().scenes_enabled and not pace.stopping():
        scenes.refresh(engine, project, pace, report.scenes)
    if engine.settings().persona_enabled and not pace.stopping():
        persona.refresh(engine, project, report.personas)


def _without_text(report: dict[str, Any]) -> dict[str, Any]:
    """The names of skills and cases are the user's words, so the log keeps only how many there were."""
    for part in ("skills", "curated", "gate"):
        values = (report[part] or {}).items()
        report[part] = {name: len(value) if isinstance(value, list | dict) else value for name, value in values}
    return report
