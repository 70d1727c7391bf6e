"""Keeps a store small and true without an LLM. All that one pass changes is one run, which can be rolled back.

- An expired memory is archived.
- An agent's unused note loses half its confidence in `upkeep_half_life_days`. Events and todos take a third as long.
  Facts, lessons, corrections and experiences take twice as long, and decisions, preferences and instructions four
  times. Use, restatement and importance slow this down, and a use restores the confidence.
- Beyond `upkeep_budget` of an agent's own memories in a project, those that have faded most are archived.
- With `transcript_retention_days`, older turns are archived unless a memory cites them.
- A memory that names a file which its project no longer has keeps 70% of its confidence, and is given as "possibly
  outdated" until the file returns. Git's history tells of files that were removed before the memory was written.
- With `upkeep_mode` at `suggest`, conflicts are flagged, and merging, superseding, archiving and promoting are
  suggested. At `tidy`, the agent's own memories are also merged, superseded and archived unasked; two differing values
  are never settled, and nothing is promoted. At `manual`, none of this is looked for.
- The activity log is cut to 90 days.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal

from harkback.core import clock
from harkback.core.records import MEMORY_KINDS, Record
from harkback.core.requests.change import UpkeepRequest
from harkback.indexing.storage import backups, compaction, reads
from harkback.indexing.storage.activity import STORE_WIDE
from harkback.indexing.storage.queries import upkeep
from harkback.memory.admin import purge
from harkback.memory.engine import Engine
from harkback.memory.upkeep import consolidation, decay, suggestions
from harkback.memory.write import approval_policy, mute_turns, stale_paths
from harkback.memory.write.transaction import running, writing

Mode = Literal["manual", "suggest", "tidy"]

_BATCH = 500
_ACTIVITY_KEPT = timedelta(days=90)
_LAST, _SURVEYED = "upkeep: last", "upkeep: surveyed"


@dataclass(slots=True)
class UpkeepReport:
    enabled: bool = True
    """False if a switch is off, and nothing was looked at."""
    expired: int = 0
    decayed: int = 0
    """Memories whose confidence followed their use, down or up."""
    over_budget: int = 0
    old_turns: int = 0
    stale: int = 0
    """Memories that were found to name a removed file."""
    conflicts: int = 0
    """Pairs that were newly flagged."""
    muted: int = 0
    """Retired memories that further turns were found to repeat."""
    tidied: dict[str, int] = field(default_factory=dict)
    """What tidy mode did by itself, by action."""
    suggestions: int = 0
    """How many wait for the user."""
    run: int | None = None
    """What `rollback` takes to undo it."""


def run(engine: Engine, request: UpkeepRequest) -> UpkeepReport:
    """One pass, in short transactions, so that others can write meanwhile."""
    dry_run, source = request.dry_run, request.source
    if not dry_run:
        purge.finish(engine)
    settings = engine.settings()
    if not (settings.enabled and settings.upkeep_enabled):
        return UpkeepReport(enabled=False)
    started = clock.now()
    with running(engine, "upkeep", source, bulk=True) as its_run:
        tending = _Tending(engine, request.now or started, source, dry_run)
        tending.retire()
        cold = tending.wear()
        if settings.staleness_enabled:
            tending.check_files()
        if (mode := request.mode or settings.upkeep_mode) != "manual":
            tending.consolidate(cold, tidy=mode == "tidy")
        if not dry_run:
            last = engine.activity.get(STORE_WIDE, _LAST)
            tending.report.muted = mute_turns.sweep(engine, last and clock.from_ticks(last), source)
    if not dry_run:
        tending.report.run = its_run.id
        engine.activity.put(STORE_WIDE, _LAST, clock.to_ticks(started))
        engine.activity.trim(started - _ACTIVITY_KEPT)
        backups.sweep_scratch(engine.home, older_than_s=86_400)
        compaction.compact(engine.db)
        engine.index.tidy()
    return tending.report


class _Tending:
    def __init__(self, engine: Engine, now: datetime, source: str, dry_run: bool) -> None:
        self.report = UpkeepReport()
        self._engine, self._now, self._source, self._dry_run = engine, now, source, dry_run
        self._settings = engine.settings()

    def retire(self) -> None:
        db, now = self._engine.db, self._now
        self.report.expired = self._change(
            upkeep.expired(db, MEMORY_KINDS, clock.to_ticks(now)),
            "expire",
            "its time is up",
            lambda old: {"status": "archived", "ended": old.expires} if old.has_expired(now) else {},
        )
        if days := self._settings.transcript_retention_days:
            old = upkeep.old_turns(db, clock.to_ticks(now - timedelta(days)))
            self.report.old_turns = self._change(old, "archive", f"older than {days} days", self._archived)

    def wear(self) -> list[str]:
        """Let confidence follow use, and keep to the budget. Return the ids of the cold memories that are left."""
        worn = decay.survey(self._engine, self._now)
        self.report.over_budget = self._change(
            worn.over_budget,
            "archive",
            "over the budget",
            lambda old: not approval_policy.is_users(old) and self._archived(old),
        )
        self.report.decayed = self._change(
            list(worn.moved), "decay", "follows its use", lambda old: decay.worn(old, worn.moved[old.id])
        )
        return worn.cold

    def check_files(self) -> None:
        found = stale_paths.survey(self._engine)
        gone = [uid for uid, files in found.items() if files.gone]
        self.report.stale = self._change(
            gone, "stale", "it names a removed file", lambda old: found[old.id].fields(old)
        )
        there = [uid for uid, files in found.items() if not files.gone]
        self._change(there, "check", "the files that it names are there", lambda old: found[old.id].fields(old))

    def consolidate(self, cold: Sequence[str], *, tidy: bool) -> None:
        engine = self._engine
        grounds = [consolidation.grounds(engine, cold), tidy]
        if engine.activity.get(STORE_WIDE, _SURVEYED) == grounds:
            self.report.suggestions = len(suggestions.kept(engine))
            return
        found = consolidation.survey(engine, cold)
        self._change(list(found.conflicts), "flag", "it may contradict another", found.flagged)
        self.report.conflicts = sum(map(len, found.conflicts.values()))
        left = suggestions.undismissed(engine, found.suggestions)
        safe = [suggestion for suggestion in left if tidy and suggestion.safe]
        for start in range(0, len(safe), _BATCH):
            part = safe[start : start + _BATCH]
            for done in part if self._dry_run else suggestions.apply(engine, part, "agent", self._source):
                self.report.tidied[done.action] = self.report.tidied.get(done.action, 0) + 1
        left = [suggestion for suggestion in left if not (tidy and suggestion.safe)]
        self.report.suggestions = min(len(left), suggestions.MOST)
        if not self._dry_run:
            suggestions.keep(engine, left)
            engine.activity.put(STORE_WIDE, _SURVEYED, grounds if found.is_whole else None)

    def _archived(self, old: Record) -> dict[str, Any]:
        return {"status": "archived", "ended": max(self._now, old.at)}

    def _change(self, uids: Sequence[str], action: str, reason: str, fields_of: Callable[[Record], Any]) -> int:
        """Change those that are still active, each as `fields_of` says once it is read again. Return how many."""
        if self._dry_run:
            return len(uids)
        changed = 0
        for start in range(0, len(uids), _BATCH):
            with writing(self._engine, "upkeep", self._source) as writer:
                for old in reads.by_ids(self._engine.db, uids[start : start + _BATCH]):
                    if old.status == "active" and (fields := fields_of(old)):
                        # Upkeep's own touch is no sign of life.
                        changed += writer.change(old, action, "agent", reason, updated=old.updated, **fields) is not old
        return changed
