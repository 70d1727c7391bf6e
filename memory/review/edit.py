"""Changes to a memory that leave its words alone."""

from typing import Any

from harkback.core.errors import InputError
from harkback.core.records import Record
from harkback.core.requests.change import Edit, Feedback, OnRecord
from harkback.memory.engine import Engine
from harkback.memory.write import approval_policy, mute_turns
from harkback.memory.write.proposals import is_proposal
from harkback.memory.write.redaction import clean_tags
from harkback.memory.write.transaction import batch, writing
from harkback.retrieval.project_stack import canonical

_AGENTS_FLOOR = 0.5
"""An agent's doubt cannot push the user's own word out of recall."""


def feedback(engine: Engine, request: Feedback) -> Record:
    if request.author == "agent":
        approval_policy.check_enabled(engine.settings())
    stops = (request.author, request.verdict) == ("user", "wrong")
    with batch(engine, "feedback", request.source, vectors=False) as writer:
        record = engine.get(request.id)
        if stops and record.status == "forgotten":
            return record
        if record.status != "active":
            raise InputError(f"{record.id} is {record.status}. Only an active record takes feedback.")
        fields: dict[str, Any] = {"confidence": round(_judged(record, request), 6)}
        if stops:
            # `unforget` gives back what decay has taken.
            fields |= {"status": "forgotten", "decay": record.decay / 2}
            return mute_turns.mute(
                engine, writer, writer.change(record, "wrong", "user", request.reason, **fields), "user"
            )
        if request.verdict == "wrong":
            # Being wrong is no sign of life, and must not put off its decay.
            fields["updated"] = record.updated
        return writer.change(record, request.verdict, request.author, request.reason, **fields)


def pin(engine: Engine, request: OnRecord, *, pinned: bool) -> Record:
    action = "pin" if pinned else "unpin"
    with writing(engine, action, request.source) as writer:
        record = _memory(engine, request.id)
        if pinned and record.status != "active":
            raise InputError(f"{record.id} is {record.status}. Only an active memory can be pinned.")
        fields = approval_policy.undecayed(record) if pinned else {}
        return writer.change(record, action, "user", request.reason, pinned=pinned, **fields)


def edit(engine: Engine, request: Edit) -> Record:
    fields = {name: value for name, value in request if name not in OnRecord.model_fields and value is not None}
    if not fields:
        raise InputError(
            "Name a field to change: kind, tags, applies_to, importance, confidence, compatibility or expires."
        )
    fields |= {name: clean_tags(fields[name]) for name in ("tags", "applies_to") if name in fields}
    if request.compatibility:
        fields["compatibility"] = canonical(request.compatibility)
    if request.expires == "never":
        fields["expires"] = None
    with writing(engine, "edit", request.source) as writer:
        record = _memory(engine, request.id)
        if request.confidence is not None:
            fields["decay"] = 1.0
        return writer.change(record, "edit", "user", request.reason, **fields)


def _judged(record: Record, request: Feedback) -> float:
    old = record.confidence
    if request.author == "user":
        return old + (1 - old) / 3 if request.verdict == "helpful" else old / 2
    if request.verdict == "helpful":
        # An agent cannot talk a tool's output or its own turn up to the level of a memory.
        return old if record.kind == "turn" else max(old, min(old + 0.05, approval_policy.AGENTS_CEILING))
    return min(old, max(old - 0.1, _AGENTS_FLOOR if approval_policy.is_users(record) else 0.0))


def _memory(engine: Engine, uid: str) -> Record:
    record = engine.get(uid)
    if record.kind == "turn" or is_proposal(record):
        raise InputError(
            f"{record.id} is {'a captured turn' if record.kind == 'turn' else 'a proposal'}, not a memory."
        )
    return record
