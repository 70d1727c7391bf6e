"""The commands that were seen to work in a project."""

from dataclasses import dataclass

from harkback.core import clock
from harkback.core.details import ExperienceDetails
from harkback.core.records import Record
from harkback.indexing.storage.queries import tool_turns
from harkback.memory import projects
from harkback.memory.engine import Engine
from harkback.retrieval.project_stack import mismatch, stack_of

PURPOSES = ("test", "build", "lint", "types", "format", "serve", "generate", "migrate", "ci", "deploy")
"""What a standing command can be for, the most needed first."""

_CONSIDERED = 200


@dataclass(frozen=True, slots=True)
class WorkingCommand:
    purpose: str
    command: str
    record: Record

    @property
    def line(self) -> str:
        return f"{self.purpose}: `{self.command}`"


def working_commands(engine: Engine, project: str | None) -> list[WorkingCommand]:
    """The best command for each purpose, in the order of PURPOSES. One success is enough to be listed."""
    settings = engine.settings()
    if project is None or not settings.experience_enabled:
        return []
    row, now = projects.find(engine.db, project)[1], clock.to_ticks(clock.now())
    stack = stack_of(projects.working_tree(project))
    found = [
        WorkingCommand(known.purpose, known.command, fact)
        for fact in tool_turns.best_experiences(engine.db, [row], "active", "fact", now, _CONSIDERED, 0)
        # A fact that the user has reworded may no longer be of the command that was seen.
        if (known := ExperienceDetails.of(fact)).purpose in PURPOSES
        and f"`{known.command}`" in fact.text
        and fact.confidence >= settings.recall_min_confidence
        and not mismatch(fact.compatibility, stack)
    ]
    best: dict[str, WorkingCommand] = {}
    for each in sorted(found, key=_precedence):
        best.setdefault(each.purpose, each)
    return list(best.values())


def _precedence(found: WorkingCommand) -> tuple[int, float, int, str]:
    return PURPOSES.index(found.purpose), -found.record.confidence, len(found.command), found.command
