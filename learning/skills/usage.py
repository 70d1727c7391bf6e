"""How often each skill has been used."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from harkback.indexing.storage import changelog
from harkback.indexing.storage.activity import STORE_WIDE
from harkback.indexing.storage.queries import learning
from harkback.indexing.storage.queries.skills import loading_rows, recalls, successful_calls
from harkback.learning.skills import queries
from harkback.learning.skills.queries import Skill
from harkback.memory.engine import Engine

# A host's skill tool, or any tool that reads the file, as Codex does, or a prompt that starts with its name.
_LOADED = re.compile(
    r"\Askill: [/$]?([a-z0-9-]+)|skills[/\\]+([a-z0-9-]+)[/\\]+SKILL\.md|\A[/$]([a-z0-9-]+)(?!\S)", re.IGNORECASE
)
_FOUND = "skill loads"


@dataclass(frozen=True, slots=True)
class Use:
    loads: int = 0
    """By a host, as the captured tool calls and prompts show."""
    recalls: int = 0
    """As a pointer in a recalled block."""
    last: datetime | None = None


def uses(engine: Engine, skills: Sequence[Skill]) -> dict[str, Use]:
    """By record id. The uses of a skill's earlier versions count."""
    loads = defaultdict(list)
    for project, at, line in successful_calls(engine.db, _loading_rows(engine)) if skills else ():
        for name in set(map("".join, _LOADED.findall(line))):
            loads[name].append((project, at))
    found = {}
    for skill in skills:
        times = [at for project, at in loads[skill.name] if skill.record.project in (None, project)]
        given = recalls(engine.activity, [record.id for record in queries.lineage(engine, skill.record)])
        last = max([*times, *(at for _, at in given)], default=None)
        found[skill.record.id] = Use(len(times), sum(count for count, _ in given), last)
    return found


def _loading_rows(engine: Engine) -> list[int]:
    """Only the records that are new since the last time are searched."""
    epoch, last = changelog.head(engine.db).epoch, learning.last_row(engine.db)
    saved = engine.activity.get(STORE_WIDE, _FOUND)
    searched, rows = saved[1:] if saved and saved[0] == epoch else (0, [])
    if last > searched:
        rows = rows + loading_rows(engine.db, searched, last)
        engine.activity.put(STORE_WIDE, _FOUND, [epoch, last, rows])
    return list(rows)
