"""The shapes that secrets take.

Every pattern starts at a literal or at the start of a run, and repeats possessively or within a bound, so that
matching takes linear time.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from harkback.memory.safety.secrets import context, named
from harkback.memory.safety.secrets.placeholders import (
    KEY_NAME,
    NAME_SUFFIX,
    PASSWORD_NAME,
    is_code,
    is_key,
    is_literal,
    is_password,
    is_random,
    is_scrambled,
)


@dataclass(frozen=True)
class SecretRule:
    """`pattern` (Python's syntax) runs on texts that hold `hint` (RE2's). Its last group to match is the secret."""

    hint: str
    pattern: str
    confirm: Callable[[re.Match[str], str], bool] = lambda _, value: is_literal(value)


# Prefixes that nothing but a key starts with.
_ISSUED = (
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}",  # AWS
    r"ABSK[A-Za-z0-9+/=]{60,}",  # Amazon Bedrock
    r"LTAI[A-Za-z0-9]{12,}",  # Alibaba Cloud
    r"AKID[A-Za-z0-9]{28,}",  # Tencent Cloud
    r"AK(?:LT|TP)[\w-]{18,}",  # Volcengine, Kingsoft Cloud
    r"(?:bce-v3/)?ALTAK[\w/-]{18,}",  # Baidu Cloud
    r"JDC_[A-Z0-9]{24,}",  # JD Cloud
    r"[0-9a-f]{32}\.[A-Za-z0-9]{16}",  # Zhipu
    r"SEC[0-9a-f]{64}",  # DingTalk
    r"AIza[\w-]{30,}|GOCSPX-[\w-]{20,}|ya29\.[\w-]{20,}(?:\.[\w-]+)*|1//0[\w-]{40,}",  # Google
    r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{30,}",
    r"gl(?:pat|dt|rt|ptt|cbt|oas|soat)-[\w-]{20,}(?:\.[\w-]+)*",  # GitLab
    r"x(?:ox[abeoprs]|app)-\d[A-Za-z0-9-]{9,}",  # Slack
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/=]{24,}",  # Stripe
    r"SG\.[\w-]{20,24}\.[\w-]{39,}",  # SendGrid
    r"SK[0-9a-f]{32}|[0-9a-f]{32}-us\d{1,2}",  # Twilio, Mailchimp
    r"pypi-Ag[\w-]{40,}|AGE-SECRET-KEY-1[A-Z0-9]{50,}|ATATT3[\w=-]{40,}|AKCp[A-Za-z0-9]{60,}",
    r"\d{8,10}:AA[\w-]{32,}",  # Telegram
    r"[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,38}",  # Discord
    r"[\w~.]{3}\dQ~[\w~.-]{31,34}",  # Microsoft Entra
    r"eyJ[\w-]{8,}(?:\.[\w-]*){1,3}\.[\w-]+",  # JWT and JWE
)
# Prefixes that a name could start with too, so what follows must be random. `sk-` serves OpenAI, Anthropic,
# DeepSeek, Moonshot, DashScope, SiliconFlow, OpenRouter and many more.
_PREFIXES = (
    r"(?:sk|xai|pplx|nvapi|tvly|csk|fc|ms|key|xkeysib|PMAK|NRAK)-"
    r"|(?:sk|hf|gsk|r8|npm|jina|pcsk|lsv2|do[opr]_v1|shp(?:at|ss|ca|pa)|sbp|sb_secret|lin_api|ntn|secret|dckr_pat"
    r"|glsa|glc|sntry[su]|figd|pscale_(?:tkn|pw)|nfp|rubygems|ops|fw|re)_"
    r"|hv[sb]\.|dp\.(?:pt|st)\.|sq0(?:atp|csp)-|dapi"
)
# A token may follow an escaped line break or URL-encoded punctuation, whose last character is a letter or digit.
_START = r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%[23][0-9A-D])|(?<=/bot))"
_BREAK = r"(?:\s|\\{1,4}[nrt])"
_KEY_HEADER = r"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}(?:PRIVATE|SECRET) KEY(?: BLOCK)? ?-{4,5}"
_KEY_FOOTER = r"-{4,5} ?END [A-Z0-9 ]{0,30}(?:PRIVATE|SECRET) KEY(?: BLOCK)? ?-{4,5}"
# What may part the lines of a key: breaks, the quotes of joined strings, a diff's or a listing's margin.
_KEY_GAP = rf"(?:{_BREAK}|[\"',>#*|\\→]|\+|(?!-{{4,5}} ?END)-|\d{{1,6}}[\t→:|]){{0,80}}+"
_KEY_LINE = r"(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}+|(?:[A-Za-z0-9+/=]|\\/){16,}+)"
_KEY_TAIL = r"[A-Za-z0-9+/=]{1,15}+"

_QUOTED = r"""\\"([^"\\\n]{1,4096}+)\\"|"((?:[^"\\\n]|\\.){1,4096}+)"|'([^'\n]{1,4096}+)'"""
_QUOTED += r"|[`“‘「]([^`“”‘’「」\n]{1,256}+)[`”’」]"
_BARE_CHARACTER = r"[!#-%(*+\--:<-\[^_a-{|~]"
# Punctuation that ends a sentence or a URL's parameter is no part of the value.
_BARE = rf"(?P<bare>(?:(?![.:?](?:\s|$)){_BARE_CHARACTER}|&(?![\w.-]{{1,40}}=|&|\s)|(?<=\[redacted)\])++)"
_VALUE = rf"(?:[bru]?(?:{_QUOTED})|{_BARE})"
_ARGUMENT = rf"(?:{_QUOTED}|([^\s\"'`\\;|<>\-\x80-\U0010ffff][^\s\"'`\\;|\x80-\U0010ffff]*+))"
_NAME = rf"(?:{PASSWORD_NAME}|{KEY_NAME}){NAME_SUFFIX}"
_ASSIGNS = r"""\\?["'`*\]]{0,2}[ \t]{0,40}(?::=|=>|[:=：＝])"""
_TYPE = r"(?:[ \t]?&?(?:str|string|SecretStr)[ \t]?=)?"
_SAYS = r"(?: (?:for|of|to|on) [\w .@'-]{1,40}?)? (?:is|was)(?: now| still| set to)?:? | (?:to|as) "
_SAYS += r"| ?(?:就?是|[为為]|[改设設换換][置定]?[成为為])[:：]? ?| "
_SAME_COMMAND = r"[^\n|;]{0,200}?[ \t]"


def _always(_: re.Match[str], __: str) -> bool:
    return True


SECRET_RULES = (
    SecretRule(
        _KEY_HEADER,
        rf"({_KEY_HEADER}(?:{_KEY_GAP}{_KEY_LINE})++"
        rf"(?:(?:{_KEY_GAP}{_KEY_TAIL}){{0,2}}{_KEY_GAP}{_KEY_FOOTER}|{_BREAK}++{_KEY_TAIL}(?![^\n\"'.…]))?)",
        _always,
    ),
    # The end of a key whose beginning was cut off. The footer is optional so that a run of lines is read only once.
    SecretRule(
        _KEY_FOOTER,
        rf"(?a)(?:{_START}|(?<=-))((?:[A-Za-z0-9+/=]{{16,}}+{_KEY_GAP})++"
        rf"(?:(?:{_KEY_TAIL}{_KEY_GAP}){{0,2}}{_KEY_FOOTER})?)",
        lambda _, value: value.endswith("----"),
    ),
    SecretRule("Private-Lines: ", rf"Private-Lines: \d++{_BREAK}++((?:{_BREAK}*+[A-Za-z0-9+/=]{{16,}}+)++)", _always),
    SecretRule(
        "|".join(_ISSUED),
        rf"(?a){_START}({'|'.join(_ISSUED)})(?![A-Za-z0-9])",
        lambda _, value: len(set(value[-12:])) > 1,
    ),
    SecretRule(
        rf"(?:{_PREFIXES})[\w-]{{20}}",
        rf"(?a){_START}((?:{_PREFIXES})[\w-]{{20,}}+)",
        lambda _, value: _has_random_tail(value),
    ),
    SecretRule(
        r"hooks\.slack\.com/|/api/webhooks/|/bot/v2/hook/|webhook/send\?key=|[?&]sig=|Signature=",
        r"(?a)(?:hooks\.slack\.com/[a-z]++/|/api/webhooks/\d++/|/bot/v2/hook/|webhook/send\?key=|[?&]sig=|Signature=)"
        r"([\w/%+=-]{16,}+)",
        lambda _, value: is_random(value),
    ),
    SecretRule(r"://[^\s/]*:[^\s/]*@", r"://[^\s/:\"'<>]{0,128}+:(?!\d{2,5}[?#,])([^\s/\"'`]{1,512})@(?=[\w\[$<{])"),
    # A slash in the password, which a port followed by a path with an @ must not be taken for.
    SecretRule(
        r"://[\w.-]*:[^\s@]*/[^\s@]*@",
        r"://[\w.-]{0,128}+:(?!\d{1,5}[/?#,]|[$<{])([^\s@\"'`]{1,128}+)@(?=[\w\[$<{])",
        lambda _, value: "://" not in value and "[redacted]" not in value,
    ),
    SecretRule(r"://[\w-]{20,}@", r"(?a)://([\w-]{20,}+)@", lambda _, value: is_random(value)),
    SecretRule(r":\S+@tcp\(", r"\w:([^\s:\"'`]{1,128})@tcp\("),
    SecretRule(
        r"(?i)bearer\s+[\w.~+/=-]{8}|authorization\W{1,8}\w+ ",
        r"(?ai)(?:bearer|authorization\W{1,8}(?:token|bot|apikey|key))[ \t]++([\w~+/=-]++(?:[.:|][\w~+/=-]++)*+)",
        lambda _, value: is_key(value),
    ),
    SecretRule(
        r"(?i)authorization\W{1,8}[\w-]|basic [a-z0-9+/]{8}|\"auth\\?\"",
        r"(?a)(?:(?i:authorization\W{1,8}basic )|Basic (?=[A-Za-z0-9+/]{12,}+=)|\"auth\\?\": ?\\?\""
        r"|(?i:authorization)\\?[\"']?: ?\\?[\"']?(?=[\w-]{20}))([\w+/-]{8,}+=*+)",
        lambda _, value: is_random(value) or value.endswith("="),
    ),
    SecretRule(
        r"(?i)cookie\W{1,8}\w",
        r"(?i)(?:cookie\W{1,8}|; )[\w.-]{0,30}?(?:sess(?:ion)?(?:_?id)?|sid|auth|jwt)=([\w%.+/=:-]{16,}+)",
        lambda _, value: is_random(value),
    ),
    SecretRule(
        r"(?i)--[\w-]*(?:pass(?:word|wd|phrase)?|pwd)[ =]|sshpass -p|-(?:store|key)pass |identified (?:with \w+ )?by ",
        r"(?ai)(?:(?<![\w-])--(?!no-|ask-)(?:[\w-]{0,30}-)?(?:pass(?:word|wd|phrase)?|pwd)"
        r"(?:=| (?=[\"']|\S{0,64}[\d!@#]|\S{1,64}+(?: -|$|\n)))"
        rf"|sshpass -p ?|-(?:store|key)pass |identified (?:with \w++ )?by (?=')){_ARGUMENT}",
        lambda _, value: is_literal(value) and not (value.isalpha() and value.isupper()),
    ),
    SecretRule(
        r"(?i)--[\w-]*(?:token|secret|key)[ =]",
        rf"(?ai)(?<![\w-])--[\w-]{{0,30}}(?:token|secret|(?:api|access|secret|auth)-?key)[ =]{_ARGUMENT}",
        lambda _, value: is_key(value),
    ),
    SecretRule(
        r"(?s)curl.*\s(?:-[a-zA-Z]*[uU]|--(?:proxy-)?user)",
        r"curl\b(?:[^\n|;]|(?<=\\)\n){0,400}?\s(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])\\?[\"']?"
        r"[^\s:\"']{0,128}+:([^\s\"'`\\]++)",
    ),
    SecretRule(
        r"(?:mysql|mariadb|mongo|redis-cli| login ).*-[pa]",
        rf"(?:(?:mysql|mariadb){_SAME_COMMAND}-p|redis-cli{_SAME_COMMAND}-a "
        rf"|(?:mongo(?:sh|dump|restore)|(?:docker|podman|az) login)\b{_SAME_COMMAND}-p ){_ARGUMENT}",
    ),
    SecretRule(r"machine\s+\S+\s+login\s", r"\slogin\s++\S{1,128}+\s++password\s++(\S++)"),
    SecretRule(
        rf"(?i){_NAME}>",
        rf"(?ai)(?P<name>{_NAME})>(?P<bare>[^<>\s]{{1,4096}}+)</",
        lambda match, value: is_key(value) or ("pass" in match["name"].lower() and is_literal(value)),
    ),
    # An unquoted, generated password runs to the next space, whatever punctuation it holds.
    SecretRule(
        rf"(?i)(?:{PASSWORD_NAME}|secret(?:_key)?){NAME_SUFFIX}(?:=|: |：| is )[!-~]{{10}}",
        rf"(?ai)(?:{PASSWORD_NAME}|secret(?:_key)?){NAME_SUFFIX}(?:=|: |：| is )"
        r"((?:(?![.,;)](?![!-~])|[&;]\w{2,40}=)[!#-&(-\[\]-_a-~]){10,128}+)",
        lambda _, value: is_scrambled(value) and is_literal(value) and not is_code(value),
    ),
    SecretRule(
        rf"(?i){_NAME}{_ASSIGNS}",
        rf"(?ai)(?P<name>{_NAME}){_ASSIGNS}(?![=:]){_TYPE}(?:\*\* )?[ \t]{{0,40}}+{_VALUE}",
        named.is_assigned_secret,
    ),
    # A name and its value as neighbours: setenv("API_KEY", "..."), or Kubernetes' name: and value: lines.
    SecretRule(
        rf"(?i){_NAME}(?:[\"'], ?[\"']|[\"']?,?\s+\"?value\"?[:=])",
        rf"(?ai)(?P<name>{_NAME})(?:[\"'], ?(?=[\"'])|[\"']?,?\s{{1,40}}+\"?value\"?[:=] ?){_VALUE}",
        lambda match, value: (
            (len(value) >= 16 and is_random(value)) or ("PASS" in match["name"] and is_password(value))
        ),
    ),
    SecretRule(
        rf"(?i)(?:{PASSWORD_NAME})(?:{_SAYS})(?:[\"'`“‘「]|[!-~]{{6}})|密[码碼]\w"
        rf"|(?:{KEY_NAME})(?:{_SAYS})[“‘「]?[!-~]{{16}}",
        rf"(?ai)(?P<name>{PASSWORD_NAME}|{KEY_NAME})(?P<says>{_SAYS}|(?<=[码碼])){_VALUE}",
        named.is_stated_secret,
    ),
    # The name holds the word anywhere, or a command sets it without an equals sign.
    SecretRule(
        r"(?:PASS(?:WORD|WD|PHRASE)?|SECRET|TOKEN)_",
        rf"(?a)(?<![A-Z])(?P<name>{named.VARIABLE}_[A-Z\d]{{1,16}}+)(?:=|: ){_VALUE}",
        named.is_variables_secret,
    ),
    SecretRule(
        r"(?:ENV|ARG|setx|setenv|set -\w+) [A-Z]",
        rf"(?a)\b(?:ENV|ARG|setx|setenv|set -\w{{1,3}}) \w{{0,40}}?(?P<name>{named.VARIABLE}) ++{_VALUE}",
        named.is_variables_secret,
    ),
    # Where a program or a file has a place for a password.
    SecretRule(
        r"requirepass |masterauth |pass:|SecureString |(?i:password) '|[aA]uth ?[=(]|\.login\(|sudo -S|chpasswd|-stdin",
        r"(?:(?:requirepass|masterauth) \"?|-pass(?:in|out)? pass:|SecureString (?:-String )?[\"']"
        r"|(?:WITH|with|ENCRYPTED|LOGIN) (?i:password) '|(?:[aA]uth ?=? ?|\.login)\([\"'][^\"'\n]{1,64}+[\"'], ?[\"']"
        r"|echo (?:-n )?[\"']?(?:\w{1,32}+:)?(?=[^\s|]{1,128}+ ?\| ?(?:sudo -S|(?:sudo )?chpasswd|[^\n|]{0,80}-stdin)))"
        r"([^\s\"'`|\x80-\U0010ffff]{4,128}+)",
    ),
    SecretRule(
        r"(?:htpasswd -\w*b|sqlcmd |zip |ldap\w+ |smbclient |sqlplus |:(?:5432|\*):)",
        rf"(?:htpasswd -[a-zA-Z]{{0,3}}b[a-zA-Z]{{0,3}} (?:\S{{1,128}}+ ){{1,2}}"
        rf"|(?:sqlcmd|zip)\b(?:{_SAME_COMMAND}| )-P "
        rf"|ldap[a-z]{{3,8}}{_SAME_COMMAND}-w |smbclient{_SAME_COMMAND}-U ?[\w.]{{1,64}}+%|sqlplus \w{{1,64}}+/"
        r"|(?m:^)[\w.*-]{1,128}+:(?:5432|\*):[\w*-]{1,64}+:[\w*-]{1,64}+:)[\"']?([^\s\"'`;|]{4,128}+)",
        lambda _, value: is_password(value),
    ),
    SecretRule(
        rf"(?i)[|,\t_] ?\**{named.PASSWORD_COLUMN}[ *]*(?:[|\t\r\n]|,\w)",
        r"[|,\t] {0,40}+`?([^\s|,`]{4,128}+)(?=`? {0,40}+(?:[|,\t\r\n]|$))",
        named.is_in_secret_column,
    ),
)
_WORD = r"[\w!@#$%^&*+-]"
GUESSING_RULES = (
    SecretRule(
        r"\d[A-Za-z]+\d|[a-z][A-Z][A-Z\d]|[a-z]{20}",
        r"(?a)(?:(?<![\w+/\\-])|(?<=\\[nrt]))([\w+/-]{16,4096}+(?:={1,2}+(?![\w\"']\w))?)(?![\w+/-])",
        context.is_stray_key,
    ),
    SecretRule(
        r"\d[A-Za-z_]*[!@#$%^&*]|[!@#$%^&*][A-Za-z_+-]*\d",
        rf"(?a)(?<!{_WORD})\*{{0,2}}+((?=[\w+-]*+[!@#$%^&*])(?:(?!\*\*){_WORD}){{8,64}}+(?:\.\w++)*+)",
        context.is_stray_password,
    ),
    SecretRule(
        rf"(?i){context.PASSWORD_CUE}",
        rf"(?a)(?<!{_WORD})((?=[A-Za-z_!@#$%^&*+-]*+\d){_WORD}{{6,64}}+)(?!{_WORD}|\.\w)",
        context.is_nearby_password,
    ),
)
"""Rules that go by a value's looks. Ids look the same, so these are not run on what is known to be an id."""


def _has_random_tail(value: str) -> bool:
    if value.startswith(("ms-", "fc-", "key-", "secret_", "re_", "ops_", "fw_", "dapi")) and len(value) < 27:
        return False
    tail = re.sub(rf"^(?:{_PREFIXES})", "", value)
    return is_random(tail) and any(len(part) >= 12 for part in re.split("[_-]", tail))
