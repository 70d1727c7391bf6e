"""How often each skill has been used."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from harkback.indexing.skills import loading_calls
from harkback.learning.skills import shelf
from harkback.learning.skills.shelf import Skill
from harkback.memory.engine import Engine

# A host's skill tool, or any tool that reads the file, as Codex does.
_LOADED = re.compile(r"\Askill: [/$]?([a-z0-9-]+)|skills[/\\]+([a-z0-9-]+)[/\\]+SKILL\.md", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Use:
    loads: int = 0
    """By a host, as the captured tool calls show."""
    recalls: int = 0
    """As a pointer in a recalled block."""
    last: datetime | None = None


def uses(engine: Engine, skills: Sequence[Skill]) -> dict[str, Use]:
    """By record id. The uses of a skill's earlier versions count."""
    loads = defaultdict(list)
    for project, at, line in loading_calls(engine.db) if skills else ():
        for name in {by_tool or by_path for by_tool, by_path in _LOADED.findall(line)}:
            loads[name].append((project, at))
    given, found = engine.activity.uses(), {}
    for skill in skills:
        times = [at for project, at in loads[skill.name] if skill.record.project in (None, project)]
        recalls = [given[record.id] for record in shelf.lineage(engine, skill.record) if record.id in given]
        last = max([*times, *(at for _, at in recalls)], default=None)
        found[skill.record.id] = Use(len(times), sum(count for count, _ in recalls), last)
    return found
