"""Values out of foreign JSON, whose shape nothing guarantees. A value of the wrong type reads as empty."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from harkback.core.requests.types import MAX_NAME_CHARS, whole_characters

Json = dict[str, Any]

_FIRST_MILLISECONDS = 10**11


def string(value: object) -> str:
    return whole_characters(value) if isinstance(value, str) else ""


def name(value: object) -> str | None:
    """An id or a path, if the value can be one."""
    text = str(value) if type(value) is int else string(value)
    return text if text.strip() and len(text) <= MAX_NAME_CHARS and "\x00" not in text else None


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def mappings(value: object) -> list[Json]:
    return [each for each in sequence(value) if isinstance(each, dict)]


def number(value: object) -> float | None:
    return value if isinstance(value, int | float) and abs(value) < 1e18 else None


def moment(value: object) -> datetime | None:
    """The time of an ISO string, or of seconds or milliseconds since 1970."""
    with suppress(ValueError, OverflowError, OSError):
        if count := number(value):
            time = datetime.fromtimestamp(count / 1000 if count >= _FIRST_MILLISECONDS else count, UTC)
        else:
            time = datetime.fromisoformat(string(value)).astimezone(UTC)
        return time if 1971 <= time.year <= 2999 else None
    return None


def block_text(content: object) -> str:
    """The text of a message's content, which is a string or a list of blocks. Thinking and images are left out."""
    if isinstance(content, str):
        return string(content)
    blocks = (b for b in mappings(content) if b.get("type") in ("text", "Text", "input_text", "output_text"))
    return "\n".join(string(block.get("text")) for block in blocks)


def share(value: object, *, of: float) -> float | None:
    """A score on a scale up to `of`, as a number from 0 to 1."""
    score = number(value)
    return None if score is None else min(1.0, max(0.0, score / of))
