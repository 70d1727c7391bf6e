"""Takes secrets out of a record's fields and a session's turns, and out of whatever repeats them later."""

from collections.abc import Sequence
from typing import Any

from harkback.core.requests.write import TurnDraft
from harkback.indexing.storage.database import Database
from harkback.memory.engine import Engine
from harkback.memory.safety.private_spans import without_private, without_spans
from harkback.memory.safety.secrets import repeats
from harkback.memory.safety.secrets.redact import redact, redact_id, redact_json, take_secrets

_KEY, _ANY_SESSION = "secrets", "*"
_MOST_KEPT = 64


def clean_turns(engine: Engine, session: str, drafts: Sequence[TurnDraft]) -> list[tuple[TurnDraft, str]]:
    """Each draft with its redacted text."""
    digest = engine.db.digest
    taken = [take_secrets(without_private(draft.text)) for draft in drafts]
    taken = [(text, [*draft.taken, *secrets]) for draft, (text, secrets) in zip(drafts, taken, strict=True)]
    # Each mark names the turn that gave it. If that turn is passed again, those before it must come out as they did.
    saved: dict[str, int] = engine.activity.get(session, _KEY) or {}
    again = {digest(text) for text, secrets in taken if secrets}
    marks = {mark: turn for mark, turn in saved.items() if turn not in again}
    cleaned = []
    for draft, (text, secrets) in zip(drafts, taken, strict=True):
        for secret in repeats.worth_following(secrets, text, typed=draft.role == "user"):
            marks.setdefault(repeats.mark(secret, digest), digest(text))
        if latest := [*marks][-_MOST_KEPT:]:
            text = repeats.without_marked(text, latest, digest)
            draft = draft.model_copy(update={"details": repeats.without_marked(draft.details, latest, digest)})
        cleaned.append((draft, text))
    if new := {mark: turn for mark, turn in marks.items() if mark not in saved}:
        with engine.activity.transaction():
            for name in (session, _ANY_SESSION):
                known = (engine.activity.get(name, _KEY) or {}) | new
                engine.activity.put(name, _KEY, dict([*known.items()][-_MOST_KEPT:]))
    return cleaned


def without_recent(engine: Engine, value: Any) -> Any:
    """For text beside the turns, such as an agent's memory, whose session is often unknown."""
    return repeats.without_marked(value, engine.activity.get(_ANY_SESSION, _KEY) or (), engine.db.digest)


def clean_ref(db: Database, ref: str | None) -> str | None:
    """A key that holds a secret is replaced by one that is just as distinct."""
    if ref is None or (cleaned := redact_id(ref)) == ref:
        return ref
    return f"{cleaned}#{db.digest(ref) & 0xFFFFFFFFFFFF:x}"


def clean_tags(tags: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (redact(without_spans(tag.strip())) for tag in tags)))) if tags else ()


def clean_details(details: dict[str, Any]) -> dict[str, Any]:
    cleaned: Any = redact_json(details) if details else {}
    return dict(cleaned)
