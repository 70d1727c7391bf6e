"""How an agent's own memories fade when nothing uses them. What the user wrote, said, approved or pinned does not."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from harkback.core import clock
from harkback.core.kinds import HALF_LIVES
from harkback.core.records import Record
from harkback.indexing.storage.queries import upkeep
from harkback.memory.engine import Engine
from harkback.memory.write import approval_policy

_STEP = 0.1
"""Confidence moves in steps of this share, so that a daily pass does not fill the history."""
_COLD = 0.5
_LEAST = 0.1


@dataclass(frozen=True, slots=True)
class Wear:
    moved: dict[str, float] = field(default_factory=dict)
    """The share of its confidence that each memory should now have."""
    cold: list[str] = field(default_factory=list)
    over_budget: list[str] = field(default_factory=list)


def survey(engine: Engine, now: datetime) -> Wear:
    settings, uses, ticks = engine.settings(), engine.activity.uses(), clock.to_ticks(now)
    by_project = defaultdict(list)
    for memory in upkeep.agents_own(engine.db, list(HALF_LIVES)):
        count, last = uses.get(memory.id, (0, None))
        idle_days = max(ticks - max(memory.updated, clock.to_ticks(last) if last else 0), 0) / clock.DAY
        patience = HALF_LIVES[memory.kind] * (1 + math.log(count + memory.observations)) * (0.5 + memory.importance)
        by_project[memory.project].append((idle_days / patience, memory))
    wear = Wear()
    for memories in by_project.values():
        memories.sort()
        budget = settings.upkeep_budget or len(memories)
        wear.over_budget.extend(memory.id for _, memory in memories[budget:])
        for age, memory in memories[:budget]:
            share = 0.5 ** (age / settings.upkeep_half_life_days) if settings.upkeep_half_life_days else 1.0
            if (stepped := round(max(math.ceil(share / _STEP) * _STEP, _LEAST), 2)) != memory.decay:
                wear.moved[memory.id] = stepped
            if share < _COLD:
                wear.cold.append(memory.id)
    return wear


def worn(record: Record, share: float) -> dict[str, Any]:
    """The fields of a memory that is left with this share of its confidence."""
    if approval_policy.is_users(record):
        return {}
    return {"confidence": min(1.0, round(record.confidence / record.decay * share, 6)), "decay": share}
