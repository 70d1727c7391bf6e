"""Judge a value that no name is assigned to, by its randomness and by the words near it."""

import re

from harkback.memory.safety.secrets.placeholders import is_literal
from harkback.memory.safety.secrets.randomness import looks_like_password, looks_random

PASSWORD_CUE = (
    r"passw(?:or)?d|pass(?:phrase|code|in|out|wort)|\b(?:pass|pwd?|creds)\b|credential"
    r"|密[码碼]|口令|パスワード|비밀번호|contraseña|senha|пароль"
)
PUBLIC_NAME = (
    r"(?:[a-z\d](?-i:Id|ID)|(?<![a-z])(?:id|sha\d*|md5|rev|ref|h1)"
    r"|uuid|hash|digest|sum|commit|etag|nonce|integrity|fingerprint|revision|version)s?"
)

_PASSWORD_CUE = re.compile(PASSWORD_CUE, re.IGNORECASE)
_KEY_CUE = re.compile(
    rf"(?i){PASSWORD_CUE}|secret|token(?!i[sz])|bearer|cookie|密[钥鑰]|[秘私][钥鑰]|金鑰|令牌|[凭憑][证證据]"
    r"|(?<![a-z])(?:(?:api|app|access)?key|auth(?:orization)?|pat|[as]k|dsn)(?![a-z])|(?-i:[a-z]Key)|sess(?:ion)?="
)
# Keys that open nothing.
_PLAIN_KEY = re.compile(
    r"(?i)(?:cache|sort|primary|foreign|partition|idempotency|pub(?:lic)?|publishable|object|row|host|gpg|pgp|recv"
    r"|dedup\w*|lookup|unique|s3|site)[ _-]?keys?"
)
_CALLED_PUBLIC = re.compile(rf"(?ai)(?:{PUBLIC_NAME}|base64,|ssh-\w+|nistp\d+|@)(?: is)?[\W_]{{0,6}}$")
_PUBLIC = re.compile(
    r"sha\d+[-=]|AAAA[BCE]|MI[IG]|iVBOR|/9j/|R0lGOD|_Z|pk_|.*ABCDEF(?:GHIJK|abc)|Qm\w{44}$"
    r"|(?:(?:srv)?toolu|call|msg|req|resp|rs|fc|run|thread|asst|file|chatcmpl|org|proj|user|acct|cus|price|prod|sub|pi"
    r"|ch|in|evt|pm|dpl|prj|team)[_-]"
)
_ARMOUR = re.compile(r"(?:BEGIN [A-Z ]*+-----|[A-Za-z\d+/]{60})(?:\s|\\[nr])++$")
_ALGORITHM = re.compile(
    r"(?i)(?:sha|md|aes|utf|argon|pbkdf|base|rfc|cve|iso|oauth|ipv|pkcs|python|x|v|win|wpa|ntlmv|krb|rsa|ed|tlsv?)-?\d"
)
_KEY_REACH, _PASSWORD_REACH = 48, 40
_LEAST_ALONE = 24


def is_stray_key(match: re.Match[str], value: str) -> bool:
    """Whether a long run is a key: random and near a word for one or, with no such word, too random for much else."""
    if not looks_random(value) or not is_literal(value):
        return False
    before, after = _around(match, 80)
    if _CALLED_PUBLIC.search(before) or _PUBLIC.match(value) or _ARMOUR.search(before):
        return False
    in_path = re.search(r"[/\\][\w.~-]*+$", before.replace("\\n", "\n")) or re.match(r"\.\w{1,5}\b|/", after)
    after_version = re.search(r"\d\.\d++\.$", before)
    if in_path or after_version or _is_path(value):
        return False
    near = before[-_KEY_REACH:]
    if _PLAIN_KEY.search(near):
        return False
    # Hashes and UUIDs are everywhere, so for those the word must be in the same sentence, or introduce the line.
    mixed = value != value.lower() and value != value.upper()
    if _KEY_CUE.search(near if mixed else re.split(r"[.,;。，] |[。，]|\n(?=.*\w)", near.rstrip())[-1]):
        return True
    if len(value) < _LEAST_ALONE or re.search(r"://\S*+$", before) or re.match(r"\r?\n[A-Za-z\d+/]{60}", after):
        return False
    return mixed or bool(re.fullmatch(r"[a-z]{2,8}_[a-z\d]{32,}+", value))


def is_stray_password(match: re.Match[str], value: str) -> bool:
    """Whether a word is a password by its mix of characters alone."""
    before, after = _around(match, 80)
    in_code = after.startswith(("(", "[", "{")) or before.endswith(("{", "[", "\\")) or re.search(r"://\S*+$", before)
    return looks_like_password(value) and is_literal(value) and not in_code


def is_nearby_password(match: re.Match[str], value: str) -> bool:
    """Whether a word with digits is the password that the words beside it speak of."""
    before, after = _around(match, _PASSWORD_REACH)
    if not (cues := [*_PASSWORD_CUE.finditer(before)]) and not re.match(r"\W{0,3}\| ?(?:sudo -S|.*passw)", after):
        return False
    in_code = before.endswith(("\\", "$", ".", "[", "{")) or after.startswith(("(", "[", "="))
    if in_code or _CALLED_PUBLIC.search(before):
        return False
    if not is_literal(value) or re.search(r"(?i)\dpassword|@[\w-]+\.\w", value):
        return False
    if looks_random(value) and not re.fullmatch(r"[\da-f-]++", value) and "_" not in value:
        return not re.search(r"/[\w.-]*+$", before)
    # A word with a number, such as hunter2, is as often a host or a user, unless it is all that follows the cue.
    between = before[cues[-1].end() :] if cues else ""
    follows = re.fullmatch(
        r"[:：]?\s*\n\s*|[^\x00-\x7f，。]{0,6}[是为為成用][:： ]*|(?:s? (?:are|is))?\W*+\w++(?::|/| / )", between
    )
    if not follows or _ALGORITHM.match(value):
        return False
    return bool(re.fullmatch(r"[A-Za-z]{3,}+[!@#$%^&*]?\d++[!@#$%^&*]*+|\d{6,}+", value))


def _around(match: re.Match[str], reach: int) -> tuple[str, str]:
    start, end = match.span(match.lastindex or 0)
    return match.string[max(0, start - reach) : start], match.string[end : end + reach]


def _is_path(value: str) -> bool:
    """Base64 has slashes too, but no words between them."""
    return "/" in value and bool(re.search(r"[_-]|(?:^|/)[a-z]{3,}+/", value))
