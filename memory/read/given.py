"""Keeps track of what each session has been given, so that it hears each thing once."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from harkback.core import clock
from harkback.core.records import Block, Record
from harkback.indexing.storage import reads
from harkback.indexing.storage.errors import SQL_FAILURES
from harkback.memory import projects
from harkback.memory.engine import Engine
from harkback.retrieval.filters import Filter

log = logging.getLogger(__name__)


def known(engine: Engine, session: str | None, wanted: Filter, records: Sequence[Record]) -> set[str]:
    """The ids of what the session was given, and of the records that repeat or come from what it said."""
    if session is None or not records:
        return set()
    found = engine.activity.given(session)
    if wanted.in_context:
        digests = [engine.db.digest(record.text) for record in records]
        cited = [uid for record in records for uid in record.cites]
        uids, said = reads.said_since(engine.db, wanted.in_context, wanted.context_since, digests, cited)
        found |= uids | {record.id for record, digest in zip(records, digests, strict=True) if digest in said}
    return found


def note(
    engine: Engine,
    kind: str,
    block: Block,
    details: Callable[[], dict[str, Any]] = dict,
    *,
    session: str | None,
    project: str | None,
) -> None:
    """Count a block as given at once, and log it off the caller's path. Any text in the details must be redacted."""

    def logged() -> None:
        hits = [{"id": hit.id, "relevance": hit.relevance, "why": hit.why} for hit in block.hits]
        name = projects.name_of(engine.db, project)
        engine.activity.note(kind, {**details(), "hits": hits}, session=session, project=name)

    try:
        if ids := _ids(block):
            engine.activity.give(session, ids)
    except SQL_FAILURES as error:
        log.warning("What was given could not be counted: %s", error)
    engine.activity.later(logged)


def take_back(engine: Engine, session: str, block: Block) -> None:
    """A block never reached its session, so it may be given again."""
    engine.activity.take_back(session, _ids(block))
    if block.reason == "profile":
        engine.activity.put(session, "profiled", None)


def compacted(engine: Engine, session: str) -> None:
    """The agent has lost its context, so what it was given, and what it said, may be recalled again."""
    engine.activity.take_back(session)
    engine.activity.put(session, "compacted", clock.to_ticks(clock.now()))


def _ids(block: Block) -> list[str]:
    """What was cut short may still be recalled whole."""
    return [uid for hit in block.hits if "cut" not in hit.why for uid in (hit.id, *hit.why.get("stands_for", ()))]
