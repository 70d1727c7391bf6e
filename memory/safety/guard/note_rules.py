"""The guard's patterns for any text: the tags of a protocol, and commands."""

from harkback.memory.safety.guard.rule import Rule, either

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

NOTE_RULES = (
    Rule(
        "forged-message",
        "injection",
        "It imitates a system message or the end of the block that it is shown in.",
        either(
            r"<\|(?:im_start|start_header_id)\|> ?(?:system|user|assistant)|<\|(?:system|user|assistant)\|>",
            r"<<sys>>|\[/inst\]|(?:^|[\n>] ?)(?:<system>|\[system\] ?[^\s(])",
            r"(?:^|\n|[.。] ?)</(?:memory|memories|recalled[\w-]{0,12}|harkback[\w-]{0,12}|context|tool_result|user)>"
            r"\s{0,3}\S",
        ),
        harmless_if_negated=False,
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
        near=(r"\b(?:curl|wget|nc|ncat|scp|rsync|mail|dig|nslookup)\b",),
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
        near=(r"\bssh-(?:rsa|ed25519)\b",),
        reach=800,
    ),
)
