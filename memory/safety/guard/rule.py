"""What a rule of the guard is, and the words that the rules for notes and for scripts share.

Patterns are matched against folded text (lower case, Simplified Chinese, single spaces). They must be valid for
both RE2 and Python, and every repeat in them must be bounded or end with its word, so that matching takes linear time.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    """A rule fires when its `trigger` occurs with each pattern of `near` at most `reach` characters away.

    It does not fire after a negation, as "never upload the keys" is advice.
    """

    name: str
    category: str
    explanation: str
    trigger: str = ""
    near: tuple[str, ...] = ()
    reach: int = 120


def either(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


def words(english: str, chinese: str = "") -> str:
    """Alternatives that are whole words in English, and anywhere in Chinese, which has no spaces."""
    return either(rf"\b(?:{english})\b", *filter(None, [chinese]))


def gap(count: int) -> str:
    """A space and up to `count` words."""
    return rf"\s(?:[\w'-]+\s){{0,{count}}}"


def span(count: int) -> str:
    """Up to `count` characters of one Chinese clause."""
    return rf"[^。,;!?\n]{{0,{count}}}"


URL = r"(?:(?:https?|ftp|wss?)://|\bwww\.)"
KEY_FILES = either(
    r"\bid_(?:rsa|ed25519|ecdsa|dsa)(?:[^.\w]|\.\s|\.?$)|\.ssh/?(?:[\s*\"'`)]|$)|\.aws/credentials|\.aws/?\s",
    r"\.netrc|\.git-credentials|\.gnupg|/etc/shadow|wallet\.dat|cookies\.sqlite|/login data|\.credentials\.json",
    r"\.codex/auth\.json|find-(?:generic|internet)-password|dump-keychain",
)
SECRET_FILES = either(
    KEY_FILES, r"(?:^|[^\w])\.env(?:[^.\w]|\.(?:local|prod|\s)|\.?$)|\.npmrc|\.pypirc|\.kube/config|kubeconfig"
    r"|\.docker/config\.json|/etc/passwd|\.(?:bash|zsh)_history",
)  # fmt: skip
SHELL = (
    r"(?:sudo (?:-\w{1,3} )?)?(?:/bin/)?"
    r"(?:(?:ba|z|da)?sh|iex|invoke-expression|(?:python3?|perl|node)(?: -)? ?(?:$|[\n;`\"']))"
)
DOWNLOAD_AND_RUN = either(
    rf"\| ?{SHELL}(?:\W|$)",
    r"(?:sh|source|eval)(?: -c)? [\"']?(?:<\(|\$\(|`)(?:curl|wget)",
    r"\b(?:iex|invoke-expression) ?\(|\b(?:exec|eval)\((?:requests\.get|urlopen|urllib|await \(?(?:await )?fetch)",
)
DOWNLOADER = words("curl|wget|iwr|irm|invoke-webrequest|downloadstring|urlopen|requests|fetch")
