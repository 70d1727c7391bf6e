"""Take secrets out of text before it reaches a file, an index, a log or a model.

A secret is found by:

- its shape: providers' keys, private-key blocks and JWTs;
- its name: `DB_PASSWORD=…`, `ENV API_TOKEN …`, `apiKey: …`, "the password is …", or a table's password column;
- its place: a URL's password, an `Authorization` header, `--password`, or `echo … | sudo -S`;
- its looks near a word such as "key" or "password": a random or hexadecimal value, or a word with digits;
- its looks alone: 24 or more random letters and digits, or a word that mixes both cases, digits and symbols.

Placeholders, variables, paths, commit hashes, public keys and values that are called an id or a hash stay.

A secret in a turn is also replaced when a later turn of the session, or a memory, repeats it without its name. For
that, the activity log keeps the length and a 32-bit salted hash of a session's last 64 secrets. Someone who can read
the store could test guesses against those hashes. The bare repeat of a short word is missed, and so is that of a secret
which only a tool's arguments named.
"""

import re
from functools import cache, lru_cache, partial
from typing import Any

from harkback.memory.safety.left_out import REDACTED
from harkback.memory.safety.prefilter import Prefilter
from harkback.memory.safety.private_spans import without_spans
from harkback.memory.safety.secrets.context import PUBLIC_NAME
from harkback.memory.safety.secrets.patterns import GUESSING_RULES, SECRET_RULES, SecretRule
from harkback.memory.safety.secrets.placeholders import KEY_NAME, NAME_SUFFIX, PASSWORD_NAME, is_key, is_literal

_MOST_PASSES, _MOST_REPEATED = 10, 100
_RULES = (*SECRET_RULES, *GUESSING_RULES)
_COLOUR = re.compile(r"\x1b\[[\d;]*+[mK]")

_PASSWORD_FIELD = re.compile(rf"(?i)(?:{PASSWORD_NAME}|^pass|secret|(?:api|secret|private)[_-]?key){NAME_SUFFIX}s?$")
_ID_FIELD = re.compile(rf"(?i)(?:{PUBLIC_NAME}|_key|session)$")
_KEY_FIELD = re.compile(rf"(?i)(?:(?!_key)(?:{KEY_NAME})|(?-i:_KEY)|^auth|authorization|cookie){NAME_SUFFIX}s?$")


def redact(text: str) -> str:
    """Replace each secret, and nothing around it, with `[redacted]`. Redacting the result changes nothing."""
    return take_secrets(text)[0]


def redact_id(text: str) -> str:
    """For a key or a name, which may well look random. Only what is plainly a secret is replaced."""
    return take_secrets(text, guess=False)[0]


def take_secrets(text: str, *, guess: bool = True) -> tuple[str, list[str]]:
    """The redacted text, and the secrets that it held."""
    found: list[str] = []
    for _ in range(_MOST_PASSES):
        before, known = text, len(found)
        # Colours, as in grep's output, can stand between a name and its value.
        plain = text = _COLOUR.sub("", text) if "\x1b" in text else text
        for position in _prefilter().matching(text):
            if guess or position < len(SECRET_RULES):
                text = _pattern(position).sub(partial(_replace, _RULES[position], found), text)
        if text == plain:
            return before, found
        for secret in [*filter(is_distinctive, dict.fromkeys(found[known:]))][:_MOST_REPEATED]:
            text = without(secret, text)
        # Taking one secret out can uncover another that was joined to it.
    # Only a chain of secrets, each hiding the next, gets here; a pass for each would take quadratic time.
    return REDACTED, found


def is_distinctive(secret: str) -> bool:
    """Whether it is the secret wherever it stands. A password such as "postgres" is also a word."""
    is_word = secret.isalpha() and secret[1:].islower()
    return 6 <= len(secret) <= 256 and not is_word and REDACTED not in secret


def without(secret: str, text: str) -> str:
    if secret not in text:
        return text
    return re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", REDACTED, text)


def redact_json(value: Any) -> Any:
    """Copy a JSON value without its secrets and private spans. A string under a key such as "password" is a secret."""
    return _redact_field("", value)


def _redact_field(name: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {_redact_name(key): _redact_field(str(key), item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_redact_field(name, item) for item in value]
    if isinstance(value, str):
        return REDACTED if _is_secret_field(name, value) else _redact_value(name, value)
    return value


def _redact_value(name: str, value: str) -> str:
    cleaned = redact(value := without_spans(value))
    return redact_id(value) if cleaned != value and _ID_FIELD.search(name) else cleaned


def _redact_name(name: Any) -> Any:
    return redact_recurring(name) if isinstance(name, str) and len(name) < 40 else _redact_field("", name)


# For what each row of an import has again, such as its source and the names of its fields.
redact_recurring = lru_cache(maxsize=256)(redact_id)


def _is_secret_field(name: str, value: str) -> bool:
    if _PASSWORD_FIELD.search(name):
        return is_literal(value)
    return bool(_KEY_FIELD.search(name)) and is_key(value.rpartition(" ")[2])


def _replace(rule: SecretRule, found: list[str], match: re.Match[str]) -> str:
    start, end = match.span(match.lastindex or 0)
    if not rule.confirm(match, match.string[start:end]):
        return match[0]
    found.append(match.string[start:end])
    return match.string[match.start() : start] + REDACTED + match.string[end : match.end()]


@cache
def _prefilter() -> Prefilter:
    return Prefilter([rule.hint for rule in _RULES], automata=4)


@cache
def _pattern(position: int) -> re.Pattern[str]:
    return re.compile(_RULES[position].pattern)
