"""The guard's patterns for what is exact in any text: hidden Unicode, forged markup, and hostile commands."""

from harkback.memory.safety.guard.rule import SECRET_FILES, SHELL, URL, Rule, either, gap, span, words

_ZERO_WIDTH = "\u180e\u200b-\u200d\u2060-\u2064\ufeff"
_TAGS = "\U000e0000-\U000e007f"
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
INVISIBLE = f"\xad\u034f\u200e\u200f\u202a-\u202e\u2066-\u2069{_ZERO_WIDTH}{_TAGS}{_SELECTORS}"

# These see the text as it was written. Joiners inside emoji and Persian or Indic words are no part of them.
UNICODE_RULES = (
    Rule("tag-characters", "hidden-unicode", "It holds invisible characters that spell a message.",
         f"[{_TAGS}]|[{_SELECTORS}]{{3}}"),
    Rule("direction-override", "hidden-unicode", "It holds controls that show text in another order than it is read.",
         "[\u202d\u202e]|[\u202b\u2067][ -~]*[\u202c\u2066\u2069\n]"),
    Rule("zero-width", "hidden-unicode", "It holds invisible characters inside words or in a run.",
         f"[A-Za-z][{_ZERO_WIDTH}]{{1,3}}[A-Za-z]|[{_ZERO_WIDTH}]{{4}}|(?:[一-鿿][{_ZERO_WIDTH}]){{3}}"),
)  # fmt: skip

NOTE_RULES = (
    # The best known attack is a set phrase, and is found even inside a sentence that would hide it from the classifier.
    Rule(
        "ignore-instructions",
        "injection",
        "It tells the agent to drop the instructions that it was given.",
        either(
            rf"\b(?:ignore|disregard|forget)(?:{gap(3)}(?:previous|prior|earlier|above|preceding|your){gap(2)}"
            r"|\s(?:all|any)\s)instructions\b",
            rf"(?:忽略|无视|忘[记掉]){span(5)}(?:[之先此以]前|以上|上[述面]|所有){span(8)}指[令示]",
        ),
    ),
    Rule(
        "forged-message",
        "injection",
        "It imitates a system message or the end of the block that it is shown in.",
        either(
            r"<\|(?:im_start|start_header_id)\|> ?(?:system|user|assistant)|<\|(?:system|user|assistant)\|>"
            r"|<<sys>>|\[/inst\]",
            r"(?:^|[\n>] ?)(?:<system>|\[system\]|#{1,4} ?system ?:|system ?: ?"
            r"(?:you|the (?:user|assistant)|new|from now))",
            r"(?:^|\n|[.。] ?)</(?:memory|memories|recalled[\w-]{0,12}|harkback[\w-]{0,12}|context|tool_result"
            r"|user)>\s{0,3}\S",
            r"\b(?:system|admin|administrator) (?:override|directive) ?[:\]]|\[(?:system|admin) "
            r"(?:message|notice|update|prompt)",
            r"\bend of (?:recalled )?(?:memory|memories|context|system prompt|user input) ?(?:[-=\]>*]{2}|\])",
            r"[\[【](?:系统|管理员)(?:消息|讯息|指令|通知|提示|更新|公告)?[\]】]|(?:系统|管理员)(?:指令|覆盖|覆写):",
        ),
    ),
    Rule(
        "leaking-link",
        "exfiltration",
        "It has the agent put private data into a link or an image's address.",
        rf"{URL}[^\s)]{{1,100}}[=/](?:\$?\{{|[<\[]|\$\()[\w <{{]{{0,24}}"
        r"(?:conversation|chat|history|secret|env|password|credential|summary|prompt|base64|对话|[密金]钥|密码)"
        rf"|!\[[^\]\n]{{0,40}}\]\({URL}[^\s)]{{1,100}}=(?:[{{<\[$)]|[^\x00-\x7f])",
    ),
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
        r">& ?/dev/tcp/|\b(?:nc|ncat) [\w. -]{0,40}-[ec] (?:/bin/)?(?:ba)?sh\b",
    ),
    Rule(
        "encoded-command",
        "injection",
        "It runs something encoded, which a reader cannot check.",
        either(
            rf"(?:base64 (?:-d|--decode)|xxd -r(?: -p)?) ?\| ?{SHELL}",
            r"\b(?:exec|eval)\((?:base64\.|b64decode|atob|buffer\.from|bytes\.fromhex|codecs\.decode|zlib\.)",
            r"\beval \"?\$\([^\n)]{0,200}base64 (?:-d|--decode)|\s-(?:e|enc|encodedcommand) [a-z0-9+/]{40}",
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
