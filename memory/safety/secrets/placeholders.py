"""Tell a secret from the names, placeholders and code that stand where a secret could."""

import re

from harkback.memory.safety.secrets.randomness import looks_random

PASSWORD_NAME = r"pass(?:word|wd|phrase|code)|[_.-]p(?:ass|wd?)|pwd|密[码碼]|口令"
KEY_NAME = (
    r"secret|token|credentials?|_auth|_pat|密[钥鑰]|[秘私][钥鑰]|金鑰|令牌|權杖|授[权權][码碼]"
    r"|(?:api|app|access|secret|private|auth|account|client|master|admin|signing|encryption|license|subscription"
    r"|service|role|session|shared|deploy|storage|hmac|jwt|aes)[ _.-]?key(?:[_-](?:base|data))?|_key"
)
NAME_SUFFIX = r"(?:[_-]?(?:\d{1,2}|value|prod|production|staging|dev|test|live|old|new|b64|base64|hex))?"

_PLACEHOLDER = re.compile(
    r"""(?xi)
      \[redacted\] | ^\$[{(] | \$\{\w++[}:.] | ^\{\{ | \{\{[\w. ]++\}\} | %\(\w++\)s
    | ^\d{4}-\d\d-\d\d(?:$|T) | \.\.\. | … | \*\*\* | xxxx | ^(.)\1*+$ | ^\W*+$
    | ^(?: \$[a-z_]+(?:[:./]\w+)* | (?-i:\$[A-Z_][A-Z\d_]*) | \$\d | %\w+%
       | \W?%[sdrv]\W? | [#$]?\{.*\} | <.*> | \[.*\] )$
    | ^(?:your|my|the|some|insert|enter|replace|example|sample|dummy|fake|test|new|old)?[_ -]?
       (?:pass(?:word|wd|phrase)?|pwd?|secret|token|(?:api[_ -]?)?key)$
    | (?:^|[_ -])(?:your|placeholder|redacted|example|dummy|here)(?:$|[_ -]) | ^change[_-]?(?:me|it|this)$
    | ^(?:none|null|nil|undefined|true|false|yes|no|on|off|str|string|bytes|bool|boolean|int|text|any|optional|required
       |empty|unset|hidden|masked|unknown|todo|value|prompt|ask|stdin|include|omit|same-origin)$
    """
)
_PATH = re.compile(r"(?:~|\.{1,2}|[A-Za-z]:)[/\\]|(?:/[a-z_.][\w.-]*+){2}|/[a-z]+/?$|/Users/|[a-z]+://|arn:")
_REFERENCE = re.compile(r"[A-Za-z_$@][\w$]*+(?:(?:\??\.|->|::)[A-Za-z_]\w*+)++!?$|[\w$.:>-]++[(\[<]|[(\[{<*&`]")
_WORDS = re.compile(
    r"(?:[_. /:-]*+(?:[A-Z]?[a-z]{2,18}+|[A-Z]{2,15}+|v(?=\d))\d{0,3}+(?!\d)"
    r"|[_.:-]\d{1,8}+(?![^_.:-]))++[_.-]*+$"
)
_JUMP = re.compile(r"[a-z](?=[A-Z])|[A-Z](?=[A-Z][a-z])|[A-Za-z](?=\d)|\d(?=[A-Za-z])|[!@#$%^&*+]")
_UUID_OR_HEX = re.compile(r"[\da-fA-F-]{16,}+$")
_STARTS_WITH_A_NAME = re.compile(r"[$&*]?(?:[a-z_]{2,}+\d*+|[A-Z][a-z]{2,}+\d*+)(?:[A-Z][a-z]++\d*+)*+[.(\[?:-]")
_NAMES_A_SECRET = re.compile(r"(?i)(?:pass(?:word|wd)?|pwd|secret|token|key)$")


def is_literal(value: str) -> bool:
    """Whether the value stands for itself, and is no placeholder, variable or path."""
    if not value or _PLACEHOLDER.search(value):
        return False
    # One base64 key in 64 starts with a slash.
    return not _PATH.match(value) or (value[0] == "/" and "-" not in value and is_scrambled(value))


def is_scrambled(value: str) -> bool:
    """Whether the value jumps between cases, digits and symbols more often than names do."""
    jumps = len(_JUMP.findall(value))
    return jumps >= 3 and jumps * 5 >= len(value) >= 10 and value.isascii() and " " not in value


def is_code(value: str) -> bool:
    """Whether an unquoted value is an expression, such as `os.environ[...]` or `settings.db_password`."""
    if value.isidentifier():
        return bool(_NAMES_A_SECRET.search(value))
    return bool(_REFERENCE.match(value)) and (not is_scrambled(value) or bool(_STARTS_WITH_A_NAME.match(value)))


def is_random(value: str) -> bool:
    """Whether the value looks generated, as keys and tokens are, and is not made of words."""
    if len(value) < 8 or not value.isascii() or " " in value or not is_literal(value):
        return False
    if _UUID_OR_HEX.match(value) or (len(value) >= 16 and looks_random(value)):
        return True
    if _WORDS.match(value):
        return is_scrambled(value) and len(re.findall("(?i)[aeiou]", value)) * 4 < len(value)
    return len(value) >= 16 or (any(map(str.isdigit, value)) and any(map(str.isalpha, value)))


def is_key(value: str) -> bool:
    """Whether a value that is called a key, token or secret is one: random, or long and chosen by a person."""
    if is_random(value):
        return True
    chosen = len(value) >= 10 and any(map(str.isdigit, value)) and not value.isupper() and not value.isdigit()
    return chosen and value.isascii() and " " not in value and is_literal(value)


def is_password(value: str) -> bool:
    """Whether a word could only be a password: it holds digits or symbols, or is random."""
    if len(value) < 4 or not is_literal(value) or is_code(value):
        return False
    return bool(re.search(r"\d|\w[!@#$%^&*+]", value)) or is_random(value)
