"""Judge a value that is assigned to, or said to be, something with a secret's name."""

import re
from itertools import takewhile

from harkback.memory.safety.secrets.placeholders import (
    PASSWORD_NAME,
    is_code,
    is_key,
    is_literal,
    is_password,
    is_random,
    is_scrambled,
)

_COUNTED_PASS = re.compile(r"(?:first|second|third|last|next|final|single|multi|one|two|ward|render|proxy|cgi)$")
VARIABLE = r"(?:PASS(?:WORD|WD|PHRASE)?|SECRET|TOKEN)(?:_[A-Z\d]{1,16}){0,3}"
# What a variable may say about a secret without holding it.
_ABOUT = re.compile(
    r"_(?:FILE|PATH|DIR|UR[LI]|ENDPOINT|NAME|ID|ARN|REF|ENV|VAR|FIELD|HEADER|PREFIX|TYPE|MODE|POLICY|PATTERN|REGEX"
    r"|MIN|MAX|LEN|SIZE|LIMIT|COUNT|TTL|EXPIR|TIME|LIFE|RESET|HASH|ALG|ENC|STORE|BACKEND|PROVIDER|MANAGER|COMMAND|CMD"
    r"|PROMPT|LABEL|ERROR|MESSAGE|ISSUER|AUDIENCE|SCOPE|REGION|VERSION|USER$|USERNAME)"
)
PASSWORD_COLUMN = rf"(?:{PASSWORD_NAME}|pass|secret|token|api[ _]?key)"


def is_assigned_secret(match: re.Match[str], value: str) -> bool:
    bare = match["bare"] is not None
    if bare and is_code(value) and not (value.isidentifier() and _is_variable_set(match, value)):
        return False
    if match["name"] == "_pass" and _COUNTED_PASS.search(match.string[max(0, match.start() - 9) : match.start()]):
        return False
    if not re.match(PASSWORD_NAME, match["name"], re.IGNORECASE):
        return _is_named_key(match, value)
    if not bare:
        # Quotes that close one string and open the next, as in input("Password: ") + "...", hold no value.
        return is_literal(value) and (value[0] not in " ),+" or is_scrambled(value)) and not _is_label(value)
    return is_password(value) or (len(value) >= 4 and is_literal(value) and _is_setting(match))


def _is_named_key(match: re.Match[str], value: str) -> bool:
    name = match["name"].lower()
    if name.startswith("_key"):
        # Most names that end so are cache or sort keys; only environment variables name a provider this way.
        return match["name"].isupper() and len(value) >= 16 and is_random(value)
    chosen = "secret" in name and len(value) >= 8 and " " not in value and not value.isupper() and is_literal(value)
    return is_key(value) or (chosen and (match["bare"] is None or (match["name"].isupper() and _is_setting(match))))


def _is_label(value: str) -> bool:
    """Whether a quoted value is an interface's wording, such as "Forgot password?", or a variable's name."""
    return bool(re.search(r"(?i:\bpassword\b(?:$|[ ?:]))|密[码碼]|^[A-Z]++(?:_[A-Z]++)++$", value))


def _is_setting(match: re.Match[str]) -> bool:
    """Whether a plain word is assigned as in a shell, a connection string or YAML, where it cannot be a variable."""
    between = match.string[match.end("name") : match.start("bare")]
    before = match.string[max(0, match.start() - 60) : match.start()]
    after = match.string[match.end() : match.end() + 2]
    starts_line = re.search(r"(?:^|\n|\\n)[ \t-]*+[\w.-]*+$", before, re.ASCII)
    alone = bool(starts_line) and (after[:1] in "\r\n" or after == "\\n")
    if between == "=":
        listed = not match["name"].islower() or before.endswith((";", "?", "&"))
        connects = re.search(r"\b(?:host|user(?:name)?|dbname)=[^\s,]++ $", before)
        return after[:1] not in (",", ")") and bool(listed or connects or (alone and "self." not in before[-20:]))
    if between == " = ":
        return alone and bool(re.search(r"(?m)^\[[\w .-]++\]$", before))
    is_type = re.search(r"Str|Field|Type|Input|Hash|Text|Char|^[A-Z_]++$", match["bare"])
    return between == ": " and alone and not is_type


def _is_variable_set(match: re.Match[str], value: str) -> bool:
    """Whether it is `NAME=value` as in a shell or an env file, where a name on the right would need a `$`."""
    return match["name"].isupper() and match[0].endswith(f"={value}") and not value.isupper() and _is_setting(match)


def is_variables_secret(match: re.Match[str], value: str) -> bool:
    if _ABOUT.search(match["name"]) or not is_literal(value) or (match["bare"] and is_code(value) and "." in value):
        return False
    if match["name"].startswith("TOKEN"):
        return is_key(value)
    named = value.isupper() or value.isdigit() or " " in value or (match["bare"] and re.search(r"[(\[]", value))
    return is_random(value) or (len(value) >= 6 and not named)


def is_stated_secret(match: re.Match[str], value: str) -> bool:
    if not re.match(PASSWORD_NAME, match["name"], re.IGNORECASE):
        return len(value) >= 16 and is_random(value) and not is_code(value) and match["says"] != " "
    if match["bare"] is None and match["says"] != " ":
        return len(value) >= 4 and is_literal(value) and not is_code(value) and not _is_label(value)
    before = match.string[max(0, match.start() - 40) : match.start()]
    if match["says"] in (" to ", " as ") and not re.search(r"(?i)chang|set|updat|rotat", before):
        return False
    # Joined words, as in CorrectHorse or a passphrase with hyphens, are no way to go on with a sentence.
    if match["says"].endswith(" is ") and re.fullmatch(r"(?:[A-Z][a-z]{2,}+){2,}+|[a-z]++(?:-[a-z]++){3,}+", value):
        return is_literal(value)
    return len(value) >= 6 and is_password(value) and not re.match(r"(?i)\d+-?[a-z]+$|(?:sha|md|aes|utf)-?\d", value)


def is_in_secret_column(match: re.Match[str], value: str) -> bool:
    """Whether a table's cell lies under a heading such as "password"."""
    *above, row = match.string[max(0, match.start() - 2000) : match.start() + 1].split("\n")
    mark = match[0][0]
    heading = [*takewhile(lambda line: mark in line or line.startswith(("+-", "--")), reversed(above))]
    cells = next((line for line in reversed(heading) if mark in line), "").split(mark)[row.count(mark) :]
    named = cells and re.fullmatch(rf"(?i)\W*+\w*?{PASSWORD_COLUMN}\W*+", cells[0])
    return bool(named) and is_password(value) and not re.fullmatch(r"[\d.%/]{1,5}", value)
