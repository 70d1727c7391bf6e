"""Takes the secrets out of every field of a record."""

from typing import Any

from harkback.indexing.storage.database import Database
from harkback.memory.safety.private_spans import without_spans
from harkback.memory.safety.secrets.redact import redact, redact_id, redact_json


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
