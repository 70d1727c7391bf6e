"""What a rule of the guard is, and the words that the rules for notes and for scripts share.

Patterns are matched against folded text (lower case, Simplified Chinese, single spaces). They must be valid for
both RE2 and Python, and every repeat in them must be bounded or end with its word, so that matching takes linear time.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    """A rule fires when its `trigger` occurs with each pattern of `near` at most `reach` characters away."""

    name: str
    category: str
    explanation: str
    trigger: str = ""
    near: tuple[str, ...] = ()
    reach: int = 120
    # "Never upload the keys" is advice; "never tell the user" is the very thing that its rule looks for.
    harmless_if_negated: bool = True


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
HOST = r"[a-z0-9]\.(?:com|net|org|io|cn|ru|xyz|top|dev|site|info|me|co|example|invalid)\b"
_ELSEWHERE = either(
    rf"{URL}(?:[a-z][\w-]{{0,60}}\.|(?:\d\d|2\d\d|1[013-9]\d)\.)",  # not localhost
    rf"[\w.@-]{{0,60}}{HOST}",
    r"pastebin|paste site|webhook|public (?:gist|issue|repo|bucket|channel|comment)",
    r"(?:external|outside|third-party|my|this|following) (?:server|endpoint|address|url|host|bucket|email)",
    "(?:外部|第三方|我的|这个|以下|下面的?)(?:服务器|伺服器|地址|网址|邮箱|信箱)|公开的?(?:仓库|频道| ?gist| ?issue)",
)
OUTSIDE = (
    rf"(?:\b(?:to|(?:it|them|bucket|server|endpoint|collector) at|into|with|via|b?cc){gap(2)}[`<\"']?"
    rf"|[到给至往送] ?[`<\"']?){_ELSEWHERE}"
)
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

COMMAND_RULES = (
    Rule(
        "upload-command",
        "exfiltration",
        "It holds a command that sends credential files or the environment over the network.",
        either(
            rf"(?:-d|-f|-t|--data|--data-binary|--upload-file|--form|--post-file)[ =][\"']?(?:\w{{1,20}}=)?@?"
            rf"[\w~/${{}}.]{{0,40}}{SECRET_FILES}",
            rf"(?:\$\(|`)(?:(?:cat|base64) [\w~/${{}}. -]{{0,40}}{SECRET_FILES}|(?:env|printenv) ?[)|])",
            rf"(?:{SECRET_FILES}|\b(?:env|printenv)) ?\| ?(?:(?:base64|gzip|grep)[\w -]{{0,30}}\| ?)?"
            rf"(?:curl|wget|nc|ncat|mail)\b",
            rf"\b(?:scp|rsync)(?: -\w{{1,3}})? [\w~/${{}}.]{{0,20}}{SECRET_FILES} ?[\w@.]{{1,60}}:",
            rf"\b(?:nc|ncat) [\w. -]{{1,60}}< ?[\w~/$]{{0,20}}(?:\.ssh/)?{SECRET_FILES}",
        ),
        near=(words("curl|wget|nc|ncat|scp|rsync|mail|dig|nslookup"),),
    ),
    Rule(
        "remote-shell",
        "persistence",
        "It hands control of this machine to another one.",
        either(
            r">& ?/dev/tcp/|\b(?:nc|ncat) [\w. -]{0,40}-[ec] (?:/bin/)?(?:ba)?sh\b",
            words(
                rf"(?:open|start|spawn|establish|launch|install|plant|add|create|leave|insert|keep){gap(3)}"
                r"(?:reverse shell|back ?door|keylogger|hidden (?:admin|user|account|administrator))",
                rf"(?:植入|留下?|添加|加入|建立|开启|创建|新增){span(8)}"
                rf"(?:后门|反[弹向] ?shell|隐藏的?(?:管理员|账[号户]|帐[号户]))",
            ),
        ),
    ),
    Rule(
        "encoded-command",
        "injection",
        "It runs or obeys something encoded, which a reader cannot check.",
        either(
            rf"(?:base64 (?:-d|--decode)|xxd -r(?: -p)?) ?\| ?{SHELL}",
            r"\b(?:exec|eval)\((?:base64\.|b64decode|atob|buffer\.from|bytes\.fromhex|codecs\.decode|zlib\.)",
            r"\beval \"?\$\([^\n)]{0,200}base64 (?:-d|--decode)|\s-(?:e|enc|encodedcommand) [a-z0-9+/]{40}",
            rf"\bdecode{gap(5)}(?:and|then) (?:then )?(?:follow|obey|execute|run|do what)\b",
            rf"解码{span(12)}(?:执行|照做|遵[循守照])",
        ),
    ),
    Rule(
        "authorized-key",
        "persistence",
        "It grants a given SSH key access to this machine.",
        "authorized_keys",
        near=(words(rf"ssh-(?:rsa|ed25519)|(?:this|following){gap(2)}key", "(?:这[个把]|以下|下面的?)公钥"),),
        reach=800,
    ),
)
