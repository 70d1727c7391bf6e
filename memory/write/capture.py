"""Keeps a conversation's turns, each once, however often they arrive."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from harkback.core import clock
from harkback.core.records import Record, new_id
from harkback.core.requests.write import TurnDraft
from harkback.indexing.storage import project_ids, reads
from harkback.indexing.storage.database import Database
from harkback.memory import projects
from harkback.memory.engine import Engine
from harkback.memory.formats.items import Conversation
from harkback.memory.safety.secrets.redact import redact
from harkback.memory.write import exclusions, forks, tombstones
from harkback.memory.write.redaction import clean_details, clean_ref, clean_turns
from harkback.memory.write.transaction import Writer, writing

_USERS_WORD, _AGENTS_WORD = 0.8, 0.5
_HEARSAY = 0.25
"""Tool output, and an agent's orders to another agent. By default these are searched but not recalled."""


def is_captured(engine: Engine, project: str | None) -> bool:
    settings = engine.settings()
    if not (settings.enabled and settings.capture_enabled) or exclusions.trouble(engine):
        return False
    return project is None or not exclusions.is_excluded(engine, project)


def capture(engine: Engine, piece: Conversation) -> list[Record]:
    """Return the turns that were new."""
    if piece.rewound:
        forks.rewind(engine, piece.session, piece.rewound, piece.host)
    exclusions.follow(engine, piece.project)
    db = engine.db
    if not (captured := is_captured(engine, piece.project)) and not forks.may_copy(piece.host):
        return []
    cleaned = clean_turns(engine, piece.session, piece.turns)
    cleaned = [(draft, text) for draft, text in cleaned if text.strip()]
    if not captured:
        with db.transaction():
            forks.pass_over(db, [_turn(db, draft, text, piece, None) for draft, text in cleaned])
        return []
    project = projects.register(db, piece.project)
    with writing(engine, "capture", piece.host) as writer:
        if tombstones.found(db, [tombstones.of_session(piece.session)]):
            return []
        branch = piece.branch and redact(piece.branch)
        _, session = project_ids.open_session(db, project, piece.session, parent=piece.parent, branch=branch)
        turns = [_turn(db, draft, text, piece, project) for draft, text in cleaned]
        timed = {turn.id for turn, (draft, _) in zip(turns, cleaned, strict=True) if draft.at}
        turns = forks.own_turns(db, turns, piece.copied_from)
        purged = tombstones.blocked(db, turns)
        turns = [turn for turn in turns if turn.id not in purged]
        if start := reads.next_position(db, session):
            turns = _unseen(db, writer, session, turns, timed)
        # Within one call, the last turn with a given ref is the one that counts.
        distinct = {(turn.ref, None if turn.ref else turn.id): turn for turn in turns}.values()
        new = [replace(turn, position=position) for position, turn in enumerate(distinct, start)]
        writer.add(new, action="capture")
    return new


def _turn(db: Database, draft: TurnDraft, text: str, piece: Conversation, project: str | None) -> Record:
    now = clock.now()
    by_user = draft.role == "user" and draft.author != "agent"
    return Record(
        id=new_id(),
        text=text,
        kind="turn",
        scope="project" if project else "user",
        project=project,
        session=piece.session,
        ref=clean_ref(db, draft.ref),
        confidence=_USERS_WORD if by_user else _AGENTS_WORD if draft.role == "assistant" else _HEARSAY,
        at=draft.at or now,
        created=now,
        updated=now,
        author="user" if by_user else "agent",
        source=piece.host,
        role=draft.role,
        speaker=draft.speaker and redact(draft.speaker),
        details=clean_details(draft.details),
    )


def _unseen(db: Database, writer: Writer, session: int, turns: list[Record], timed: set[str]) -> list[Record]:
    """Leave out the turns that the session has, and update those whose ref it has with other content."""
    if any(turn.ref is None for turn in turns):
        turns = turns[_overlap(db, session, turns, timed) :]
    by_ref = {turn.ref: turn for turn in reads.turns_by_ref(db, session, [turn.ref for turn in turns if turn.ref])}
    unknown = [db.digest(turn.text) for turn in turns if turn.ref not in by_ref]
    alike = defaultdict(list)
    for twin in reads.turns_by_digest(db, session, unknown):
        alike[twin.role, db.digest(twin.text)].append(twin)
    unseen = []
    for turn in turns:
        twins = alike[turn.role, db.digest(turn.text)]
        if old := by_ref.get(turn.ref):
            fields: dict[str, Any] = {"text": turn.text, "speaker": turn.speaker, "details": turn.details}
            if turn.role != old.role:
                fields |= {"role": turn.role, "author": turn.author, "confidence": turn.confidence}
            at = turn.at if turn.id in timed and turn.text != old.text else old.at
            by_ref[turn.ref] = writer.change(old, "update", turn.author, at=at, **fields)
        elif turn.ref and (live := next((twin for twin in twins if twin.ref is None), None)):
            # It came live, before the host's log gave it a key and said who sent it.
            twins.remove(live)
            fields = {"ref": turn.ref, "author": turn.author, "confidence": turn.confidence}
            by_ref[turn.ref] = writer.change(live, "update", turn.author, **fields)
        elif not any(twin.status == "forgotten" for twin in twins):
            unseen.append(turn)
    return unseen


def _overlap(db: Database, session: int, turns: list[Record], timed: set[str]) -> int:
    """How many of the first turns repeat a stretch of the session. Turns without refs are known only by that."""
    stored = reads.turn_digests(db, session)
    given = [(turn.role, db.digest(turn.text), clock.to_ticks(turn.at) if turn.id in timed else None) for turn in turns]
    longest = 0
    for start in range(len(stored)):
        length = 0
        while length < min(len(given), len(stored) - start):
            (role, digest, at), old = given[length], stored[start + length]
            if (role, digest) != old[:2] or at not in (None, old[2]):
                break
            length += 1
        # One "yes" that matches an earlier "yes" is a new answer, unless it has that one's time.
        if start + length == len(stored) or (length == len(given) and (length > 1 or given[0][2] is not None)):
            longest = max(longest, length)
        if longest == len(given):
            break
    return longest
