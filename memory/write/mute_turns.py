"""Keeps a retired memory from coming back through the turns that say the same.

A turn is never injected once a retired memory cites it. So such a memory is made to cite the turns that repeat it.
"""

from datetime import datetime

from harkback.core import clock
from harkback.core.kinds import STATEMENT_KINDS
from harkback.core.records import RETIRED, Author, Record
from harkback.core.text.said_by_user import repeats
from harkback.indexing.storage import project_ids, reads
from harkback.indexing.storage.queries import upkeep
from harkback.memory.engine import Engine
from harkback.memory.write import approval_policy
from harkback.memory.write.proposals import is_proposal
from harkback.memory.write.transaction import Writer, batch
from harkback.retrieval.filters import Filter
from harkback.retrieval.query import understand

_MOST_CITES = 100
_BATCH = 200


def nearby_turns(engine: Engine, memory: Record, limit: int) -> list[Record]:
    """The turns that share most words with a memory, wherever the memory is seen."""
    now = clock.now()
    project = project_ids.project_id(engine.db, memory.project) if memory.project else None
    wanted = Filter(project=project, now=clock.to_ticks(now), kinds=("turn",), statuses=("active", "archived"))
    return [turn for turn, _ in engine.ranker.similar(understand(memory.text, now), None, wanted, limit=limit)]


def mute(engine: Engine, writer: Writer, memory: Record, by: Author) -> Record:
    """Call it in a `ledger.batch`, on a memory that has been retired. What the user said later still counts."""
    if memory.kind not in STATEMENT_KINDS or memory.status not in RETIRED or is_proposal(memory):
        return memory
    # An agent cannot silence the user by writing their words down and then forgetting its own note.
    roles = ("user", "assistant") if by == "user" or approval_policy.is_users(memory) else ("assistant",)
    found = [
        turn.id
        for turn in nearby_turns(engine, memory, _MOST_CITES)
        if turn.role in roles
        and memory.project in (None, turn.project)
        and turn.id not in memory.cites
        and (turn.known_since <= memory.updated or turn.role != "user")
        and repeats(turn.text, memory.text)
    ][: max(_MOST_CITES - len(memory.cites), 0)]
    if not found:
        return memory
    fields = {"cites": (*memory.cites, *found), "echoes": (*memory.echoes, *found), "updated": memory.updated}
    return writer.change(memory, "mute", by, "turns that repeat it are no longer injected", **fields)


def unmuted(memory: Record) -> dict[str, object]:
    """The fields of a memory that is brought back."""
    return {"cites": tuple(cited for cited in memory.cites if cited not in memory.echoes), "echoes": ()}


def sweep(engine: Engine, since: datetime | None, source: str) -> int:
    """Mute what was captured, or retired in bulk, since then. Return how many memories had further echoes."""
    retired = upkeep.retired_beside_new_turns(engine.db, clock.to_ticks(since) if since else None)
    muted = 0
    for start in range(0, len(retired), _BATCH):
        authors = dict(retired[start : start + _BATCH])
        with batch(engine, "upkeep", source, vectors=False) as writer:
            memories = reads.by_ids(engine.db, list(authors))
            muted += sum(mute(engine, writer, memory, authors[memory.id]) is not memory for memory in memories)
    return muted
