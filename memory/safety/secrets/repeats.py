"""Recognises a secret that was redacted earlier when it comes back without its name.

What is kept of a secret is its length and a short salted hash, in the activity log, which lets go of old sessions.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any

from harkback.memory.safety.left_out import REDACTED
from harkback.memory.safety.secrets.redact import is_distinctive

_START = re.compile(r"(?<![A-Za-z0-9])\S")
_LEAST_WORD = 9
"""Shorter words that serve as passwords are mostly the names of what they protect, such as "postgres"."""


def worth_following(secrets: Iterable[str], rest: str, *, typed: bool) -> list[str]:
    """Those that cannot be taken for an ordinary word. `rest` is the redacted text that they were in."""
    return [
        secret
        for secret in secrets
        if is_distinctive(secret)
        or (typed and secret.isalpha() and len(secret) >= _LEAST_WORD and secret.lower() not in rest.lower())
    ]


def mark(secret: str, digest: Callable[[str], int]) -> str:
    return f"{len(secret)}:{digest(secret) & 0xFFFFFFFF:x}"


def without_marked(value: Any, marks: Iterable[str], digest: Callable[[str], int]) -> Any:
    """Copy a text or a JSON value with the marked secrets redacted, where they are no part of a longer word."""
    known = set(marks)
    return each_string(value, lambda text: _without(text, known, digest)) if known else value


def each_string(value: Any, change: Callable[[str], str]) -> Any:
    """Copy a JSON value with each of its strings changed."""
    if isinstance(value, dict):
        return {key: each_string(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [each_string(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _without(text: str, marks: set[str], digest: Callable[[str], int]) -> str:
    lengths = sorted({int(known.partition(":")[0]) for known in marks})
    kept, done = [], 0
    for word in re.finditer(rf"\S{{{lengths[0]},}}", text):
        for start in (found.start() for found in _START.finditer(text, word.start(), word.end())):
            for end in (start + length for length in reversed(lengths) if start + length <= word.end()):
                goes_on = text[end : end + 1].isalnum() and text[end].isascii()
                if start >= done and not goes_on and mark(text[start:end], digest) in marks:
                    kept += [text[done:start], REDACTED]
                    done = end
    return "".join(kept) + text[done:]
