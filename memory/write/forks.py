"""Where a conversation branches: the history that a fork copied, and the stretch that a rewind took back.

A copy is left out if the store met the original, whatever became of that: it was kept, purged, or said while capture
was off. Otherwise the fork is the only record of it, and it stays.

For that, the store keeps a salted hash of each turn that it passed over. When you rewind a session, the turns that you
took back are archived, with the memories that were learned from them alone.
"""

from collections.abc import Sequence
from dataclasses import replace

from harkback.core import clock
from harkback.core.hosts import HOSTS
from harkback.core.records import Record
from harkback.indexing.storage import history, project_ids, purge, reads
from harkback.indexing.storage.database import Database
from harkback.memory.engine import Engine
from harkback.memory.write import tombstones
from harkback.memory.write.transaction import writing


def may_copy(source: str) -> bool:
    return source in HOSTS and HOSTS[source].forks_copy


def own_turns(db: Database, turns: list[Record], copied_from: str | None) -> list[Record]:
    """Leave the copies out of consecutive turns of one session. Call within a transaction."""
    if copied_from:
        return _not_said_in(db, copied_from, turns)
    return _after_known_lines(db, turns) if turns and tombstones.of_line(turns[0]) else turns


def pass_over(db: Database, turns: Sequence[Record]) -> None:
    """Note, as salted hashes, that a session had turns which were not stored."""
    keys = [_passed(turn) for turn in turns]
    keys += [f"passed {line}" for turn in turns if (line := tombstones.of_line(turn))]
    if keys:
        purge.add_tombstones(db, map(db.digest, keys), [db.meta("salt")])


def _passed(turn: Record) -> str:
    return f"passed in {turn.session} {tombstones.of_line(turn) or turn.text}"


def _after_known_lines(db: Database, turns: list[Record]) -> list[Record]:
    """Claude Code's fork names no parent, but its copy comes first and keeps each line's id and time."""
    twins = reads.turns_anywhere(db, [(db.digest(turn.text), turn.ref) for turn in turns])
    elsewhere = {tombstones.of_line(twin) for twin in twins if twin.session != turns[0].session}
    passed = tombstones.found(
        db, [key for turn in turns for key in (f"passed {tombstones.of_line(turn)}", _passed(turn))]
    )
    for end in range(len(turns), 0, -1):
        line = tombstones.of_line(turn := turns[end - 1])
        if line and (line in elsewhere or (f"passed {line}" in passed and _passed(turn) not in passed)):
            return turns[end:]
    return turns


def _not_said_in(db: Database, parent: str, turns: Sequence[Record]) -> list[Record]:
    """Codex's fork names its parent, but gives the copy new times. So a copy is known by its words."""
    digests = [db.digest(turn.text) for turn in turns]
    sessions = project_ids.session_ids(db, [parent])
    kept = {twin.text for session in sessions for twin in reads.turns_by_digest(db, session, digests)}
    originals = [replace(turn, session=parent) for turn in turns]
    keys = {each.id: (_passed(each), tombstones.of_text(each)) for each in originals}
    gone = tombstones.found(db, [key for pair in keys.values() for key in pair])
    copies = {turn.id for turn in turns if turn.text in kept or gone.intersection(keys[turn.id])}
    # A fork of this fork will copy them again.
    pass_over(db, [turn for turn in turns if turn.id in copies])
    return [turn for turn in turns if turn.id not in copies]


def rewind(engine: Engine, name: str, refs: tuple[str, str], source: str) -> None:
    """Archive the turns from one ref to the other, and what came of them alone. What the user has restored stays."""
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
                if record.status in ("active", "pending") and not history.has_had(db, record.id, "rewind"):
                    ended = max(clock.now(), record.at)
                    writer.change(record, "rewind", "user", "the session was rewound", status="archived", ended=ended)
