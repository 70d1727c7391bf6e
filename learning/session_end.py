"""What becomes of a session's own memories when it is over.

The agent's lessons and decisions are promoted to the project, with other statements that were repeated, important or
said by you. A promotion waits for approval wherever an agent's would. Scratch notes, and what was meant for this
session only, are archived. Open tasks, and what you wrote or pinned, stay.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from harkback.core import clock
from harkback.core.errors import InputError
from harkback.core.kinds import PROFILE_KINDS
from harkback.core.records import MEMORY_KINDS, Record
from harkback.core.requests.change import Promotion
from harkback.core.text import explicit
from harkback.indexing.storage import project_ids, reads
from harkback.memory.engine import Engine
from harkback.memory.review import scope
from harkback.memory.write import approval_policy
from harkback.memory.write.transaction import writing

_IMPORTANT = 0.7
_REASON = "its session has ended"


@dataclass(slots=True)
class WrapUp:
    promoted: list[str] = field(default_factory=list)
    proposed: list[str] = field(default_factory=list)
    """Promotions that wait for approval."""
    archived: list[str] = field(default_factory=list)
    kept: int = 0


def wrap_up(engine: Engine, session: str, report: WrapUp) -> None:
    ids = project_ids.session_ids(engine.db, [session])
    for memory in reads.browse(engine.db, kinds=MEMORY_KINDS, statuses=("active",), sessions=ids):
        if memory.scope != "session":
            continue
        fate = _fate(memory)
        if fate == "archive":
            with writing(engine, "archive", "evolve") as writer:
                if (current := engine.get(memory.id)) == memory:
                    writer.change(current, "archive", "agent", _REASON, status="archived", ended=clock.now())
                    report.archived.append(memory.id)
        elif not (fate == "promote" and _promote(engine, memory, report)):
            report.kept += 1


def _fate(memory: Record) -> Literal["promote", "keep", "archive"]:
    """The user chose the scope of what they wrote or pinned, and a task that is open stays so."""
    if memory.author == "user" or memory.pinned or memory.kind == "todo":
        return "keep"
    if explicit.THIS_SESSION.search(memory.text):
        return "archive"
    borne_out = memory.observations > 1 or memory.importance >= _IMPORTANT or approval_policy.is_users(memory)
    if memory.kind in PROFILE_KINDS:
        return "promote" if memory.project and (borne_out or memory.kind in ("decision", "lesson")) else "keep"
    return "keep" if borne_out else "archive"


def _promote(engine: Engine, memory: Record, report: WrapUp) -> bool:
    if any(later.status == "pending" for later in reads.successors(engine.db, memory.id)):
        return False
    asked = Promotion(id=memory.id, to="project", author="agent", reason=_REASON, source="evolve")
    # It may name the session, repeat what the project knows, or have been declined.
    with suppress(InputError):
        moved = scope.promote(engine, asked)
        (report.proposed if moved.status == "pending" else report.promoted).append(moved.id)
        return True
    return False
