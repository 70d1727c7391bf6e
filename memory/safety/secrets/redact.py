"""Take secrets out of text before it reaches a file, an index, a log or a model."""

import re
from functools import cache, lru_cache, partial
from typing import Any

from harkback.memory.safety.prefilter import Prefilter
from harkback.memory.safety.secrets.patterns import SECRET_RULES, SecretRule
from harkback.memory.safety.secrets.placeholders import KEY_NAME, NAME_SUFFIX, PASSWORD_NAME, is_key, is_literal

REDACTED = "[redacted]"
_MOST_PASSES = 10

_PASSWORD_FIELD = re.compile(rf"(?i)(?:{PASSWORD_NAME}|^pass|secret|(?:api|secret|private)[_-]?key){NAME_SUFFIX}s?$")
_KEY_FIELD = re.compile(rf"(?i)(?:(?!_key)(?:{KEY_NAME})|(?-i:_KEY)|^auth|authorization|cookie){NAME_SUFFIX}s?$")


def redact(text: str) -> str:
    """Replace each secret, and nothing around it, with `[redacted]`. Redacting the result changes nothing."""
    for _ in range(_MOST_PASSES):
        before = text
        for position in _prefilter().matching(text):
            text = _pattern(position).sub(partial(_replace, SECRET_RULES[position]), text)
        # Taking one secret out can uncover another that was joined to it.
        if text == before:
            return text
    # Only a chain of secrets, each hiding the next, gets here; a pass for each would take quadratic time.
    return REDACTED


def redact_json(value: Any) -> Any:
    """Copy a JSON value with every string redacted, and the strings under keys such as "password" replaced."""
    return _redact_field("", value)


def _redact_field(name: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {_redact_name(key): _redact_field(str(key), item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_redact_field(name, item) for item in value]
    if isinstance(value, str):
        return REDACTED if _is_secret_field(name, value) else redact(value)
    return value


def _redact_name(name: Any) -> Any:
    return redact_recurring(name) if isinstance(name, str) and len(name) < 40 else _redact_field("", name)


# For what each row of an import has again, such as its source and the names of its fields.
redact_recurring = lru_cache(maxsize=256)(redact)


def _is_secret_field(name: str, value: str) -> bool:
    if _PASSWORD_FIELD.search(name):
        return is_literal(value)
    return bool(_KEY_FIELD.search(name)) and is_key(value.rpartition(" ")[2])


def _replace(rule: SecretRule, match: re.Match[str]) -> str:
    start, end = match.span(match.lastindex or 0)
    if not rule.confirm(match, match.string[start:end]):
        return match[0]
    return match.string[match.start() : start] + REDACTED + match.string[end : match.end()]


@cache
def _prefilter() -> Prefilter:
    return Prefilter([rule.hint for rule in SECRET_RULES])


@cache
def _pattern(position: int) -> re.Pattern[str]:
    return re.compile(SECRET_RULES[position].pattern)
