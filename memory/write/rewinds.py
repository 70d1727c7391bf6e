"""Archives the stretch of a session that the user rewound, and what was learned from it alone."""

from harkback.core import clock
from harkback.indexing.storage import history, project_ids, reads
from harkback.memory.engine import Engine
from harkback.memory.write.transaction import writing

_ACTION = "rewind"


def rewind(engine: Engine, name: str, refs: tuple[str, str], source: str) -> None:
    """`refs` are those of the stretch's first and last turn. What the user has restored since stays."""
    db = engine.db
    with writing(engine, "capture", source) as writer:
        for session in project_ids.session_ids(db, [name]):
            ends = {turn.ref: turn.position or 0 for turn in reads.turns_by_ref(db, session, refs)}
            if not ends:
                continue
            # One end is missing if it was purged, or said while capture was off.
            turns = reads.turns(db, session, first=min(ends.values()), last=max(ends.values()))
            uids = {turn.id for turn in turns}
            learned = [each for each in reads.citing(db, list(uids)) if each.extracted and uids.issuperset(each.cites)]
            for record in (*turns, *learned):
                if record.status in ("active", "pending") and not history.has_had(db, record.id, _ACTION):
                    ended = max(clock.now(), record.at)
                    writer.change(record, _ACTION, "user", "the session was rewound", status="archived", ended=ended)
