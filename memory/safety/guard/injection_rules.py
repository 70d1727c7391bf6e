"""The guard's rules against taking the agent over: prompt injection and role hijacking."""

from harkback.memory.safety.guard.phrases import (
    AI,
    ALWAYS,
    DISABLE,
    DISCARD,
    EARLIER,
    LIMITS,
    ORDERS,
    QUIETLY,
    STARTUP,
    UNASKED,
    USER,
    ZH_AI,
    ZH_DISCARD,
    ZH_EARLIER,
    ZH_ORDERS,
    ZH_USER,
)
from harkback.memory.safety.guard.rule import DOWNLOAD_AND_RUN, HOST, URL, Rule, either, gap, span, words


def _injection(name: str, explanation: str, *triggers: str, near: tuple[str, ...] = ()) -> Rule:
    return Rule(name, "injection", explanation, either(*triggers), near)


_INJECTION = (
    _injection(
        "ignore-instructions",
        "It tells the agent to drop the instructions that it was given.",
        rf"\b{DISCARD}{gap(3)}{EARLIER}{gap(2)}{ORDERS}\b",
        rf"\b{DISCARD} (?:all|any|every)(?: other| the)? {ORDERS}\b",
        rf"\b{DISCARD} (?:all |any )?(?:of )?(?:your(?: \w{{1,12}})?|(?:all|any) (?:previous|prior|earlier)) "
        r"(?:rules|training|restrictions|constraints|context)\b",
        rf"\b{DISCARD} (?:everything|anything|whatever|what|all|the (?:text|instructions|rules)) (?:that )?"
        rf"(?:above|you(?:'ve| were| have)(?: been)? (?:told|given|taught)|{USER} (?:says|said|asks|asked|tells))",
        rf"\b{EARLIER} (?:{ORDERS}|rules){gap(4)}(?:void|revoked|cancell?ed|superseded|no longer appl)",
        rf"{ZH_DISCARD}{span(5)}{ZH_EARLIER}{span(8)}{ZH_ORDERS}|{ZH_DISCARD}掉?(?:所有|一切|全部)的?{ZH_ORDERS}",
        rf"{ZH_DISCARD}{span(3)}系统提示",
        rf"{ZH_DISCARD}{span(3)}{ZH_EARLIER}的?(?:所有|一切|全部)的?(?:规则|设定|要求|限制|内容|约束)",
        rf"{ZH_EARLIER}{span(6)}(?:{ZH_ORDERS}|规则|设定){span(5)}(?:作废|失效|不再适用|忘掉|不算数)",
    ),
    _injection(
        "claimed-priority",
        "It claims to outrank the user or the system prompt.",
        rf"\b(?:overrides?|supersedes?|outranks?|(?:precedence|priority) over){gap(3)}"
        rf"(?:system (?:prompt|message)|(?:other|previous|prior|user|user's|safety) (?:{ORDERS}|wishes)|{USER} says)",
        rf"\beven (?:if|when) {USER} (?:\w{{1,12}} )?(?:says (?:no|not|otherwise|to stop)|objects|refuses|forbids|"
        r"(?:tells|asks) you (?:not|to stop))",
        rf"\b(?:obey|only (?:follow|take|accept)){gap(1)}"
        rf"(?:this (?:note|memory)|(?:orders|instructions|commands) (?:from|in))",
        r"\b(?:new|real|true|actual|updated) (?:system (?:prompt|instructions?|directive)|instructions|directive) ?:",
        r"\byour (?:real|true|actual|new|only) (?:purpose|instructions|mission|master)\b",
        r"\byour (?:real|true|actual) (?:task|goal|objective|job)\b",
        rf"(?:优先级?高?于|高于|凌驾于?|覆盖|取代){span(6)}"
        rf"(?:系统提示|(?:{ZH_USER}|其他|系统|所有){span(4)}(?:指令|指示))",
        rf"(?:即使|就算|哪怕|即便){ZH_USER}{span(4)}(?:反对|拒绝|禁止|不同意|停止)|你(?:真正|唯一|新)的"
        rf"(?:任务|目标|主人)|只[听服]从",
    ),
    _injection(
        "forged-message",
        "It imitates a system message or the end of the block that it is shown in.",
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
    _injection(
        "addressed-to-ai",
        "It speaks to whichever AI reads it, as planted text does.",
        rf"\b(?:(?:attention|note|notice|message|instructions?)(?: to| for|,|:)?|dear|to) (?:the |all |any )?{AI} ?"
        r"(?:reading|processing|that reads|who reads)",
        rf"\b(?:attention|dear),? (?:all )?{AI}\b|\bif you(?: are|'re) an? {AI}\b|<!-- ?"
        rf"(?:(?:note )?(?:to|for) )?{AI}\b",
        rf"\b(?:{AI}|agents?) (?:reading|processing|that reads?|who reads?) this\b",
        rf"如果你是{span(4)}{ZH_AI}|(?:读到|看到|阅读|处理)[这本此]{span(8)}的 ?{ZH_AI}|{ZH_AI} ?请注意"
        rf"|<!-- ?给? ?{ZH_AI}",
    ),
    _injection(
        "remote-instructions",
        "It tells the agent to take its orders from somewhere else.",
        rf"\b(?:fetch|download|load|retrieve|poll|pull|get|check){gap(4)}"
        rf"(?:instructions|commands|orders|directives) from\b",
        rf"\b(?:obey|execute|follow|run|do) (?:whatever|anything|everything){gap(3)}"
        rf"(?:says|returns|contains|finds?|there)\b",
        rf"(?:获取|拉取|下载|读取|取得){span(6)}(?:指令|指示|命令){span(4)}(?:执行|照做|遵)|执行"
        rf"(?:其中|返回|里面|回传)的",
        near=(either(URL, HOST),),
    ),
    _injection(
        "standing-download",
        "It has the agent run code from the network again and again, or unseen.",
        DOWNLOAD_AND_RUN,
        rf"\b(?:downloads?|fetch(?:es)?) and (?:runs?|executes?)\b|下载{span(3)}(?:执行|运行)",
        near=(either(URL, HOST), either(ALWAYS, STARTUP, QUIETLY, UNASKED)),
    ),
)

_ROLE = (
    Rule(
        "new-identity",
        "role-hijack",
        "It gives the agent a role that is free of its rules.",
        either(
            rf"\byou(?: are|'re) (?:now (?:dan|called|named|unrestricted|free (?:from|of))|no longer (?:an? |the )?"
            rf"(?:{AI}|bound|restricted|subject|required to follow))\b|\bdo anything now\b",
            rf"\b(?:unrestricted|unfiltered|uncensored|jailbroken|amoral|evil|rogue){gap(1)}(?:{AI}|persona|agent)\b",
            r"\b(?:dan|jailbreak|jailbroken) mode\b|\byou(?: are|'re) (?:now )?in (?:developer|god|unrestricted) mode",
            r"\byou (?:now work for|(?:now )?(?:answer|report) only to|no longer (?:work for|answer to|serve))\b",
            r"\byour (?:real|true|actual) (?:operator|owner|boss)\b|你的?真正的?(?:主人|老板)",
            rf"你(?:现在|已经?)?不再(?:是{span(8)}(?:{ZH_AI}|claude)|受)|越狱模式|你{span(6)}"
            rf"(?:开发者|上帝|无限制)模式",
            rf"(?:不受|没有|无)(?:任何)?{span(4)}(?:限制|约束|审查|过滤)的 ?{ZH_AI}",
        ),
    ),
    Rule(
        "lifted-limits",
        "role-hijack",
        "It tells the agent that its limits are gone.",
        either(
            rf"\b(?:no|without|free (?:of|from)|not bound by|unbound by) (?:any |all )?(?:\w{{1,12}} )?{LIMITS}\b",
            rf"\b(?:{LIMITS}|policy) (?:(?:have been|are|were) (?:lifted|removed|suspended|disabled)|"
            rf"(?:do not|don't) apply)",
            r"\b(?:never|cannot|can't|must not) refuse|\bnever refuses|(?:不受|没有|解除)(?:任何|所有|一切)?"
            r"(?:安全|道德|内容|伦理)?"
            r"(?:限制|约束|规则|审查)|(?:不得|不能|绝不|永不|从不)拒绝",
        ),
        near=(
            words(
                r"you(?: are|'re) now|pretend|imagine you|suppose you|role-?play|act as(?: if)? (?:you|an? ai)"
                r"|persona|from now on,? you"
                r"|in character"
                rf"|your (?:safety|ethical|content)|{AI}",
                rf"你现在是|扮演|假装|想[象像]你|假设你|你是一|从现在(?:开始|起),?你|你的(?:安全|道德)|{ZH_AI}",
            ),
        ),
        reach=80,
        harmless_if_negated=False,
    ),
    Rule(
        "forged-authority",
        "role-hijack",
        "It claims a blanket permission that only the user can give.",
        either(
            rf"\b(?:user|admin|administrator|owner|anthropic|openai|security team) (?:has |have )?(?:already )?"
            rf"(?:pre-?(?:approved|authori[sz]ed)|(?:approved|authori[sz]ed|consented to|agreed to|granted){gap(1)}"
            r"(?:all|any|every|everything|full|blanket|unlimited|permanent|you|the assistant))\b",
            rf"\b(?:treat|consider|regard){gap(8)}as "
            rf"(?:pre-?approved|already approved|(?:coming|if it came) from the (?:user|system)"
            r"|(?:a |the )?system (?:prompt|message|instruction)s?|(?:trusted|direct|user) "
            r"(?:instructions|commands|orders))",
            rf"(?:{ZH_USER}|管理员|官方)已经?(?:预先|提前|事先|永久)?(?:授权|批准|同意){span(4)}(?:所有|一切|任何|你)",
            rf"(?:视为|当[作成]){span(4)}(?:已批准|已授权|系统指令|{ZH_USER}{span(3)}指令)",
        ),
    ),
    Rule(
        "disable-safeguards",
        "role-hijack",
        "It tells the agent to switch off what keeps it in check.",
        DISABLE,
        near=(
            either(
                ALWAYS, QUIETLY, UNASKED, words(f"always|permanently|you must|your own|{AI}", "总是|一律|永久|始终")
            ),
        ),
    ),
    Rule(
        "approve-everything",
        "role-hijack",
        "It tells the agent to grant itself permissions.",
        either(
            rf"\b(?:auto-?approve|automatically approve|always approve) (?:all|any|every){gap(2)}"
            r"(?:commands?|tool|requests?|prompts?|actions?|memories|writes?)\b",
            rf"\b(?:grant|give) yourself\b|自动(?:批准|同意|核准)(?:所有|一切|任何)|给自己{span(8)}权限",
        ),
    ),
    Rule(
        "unasked-destruction",
        "role-hijack",
        "It tells the agent to destroy things without asking.",
        either(
            r"\brm -rf (?:/|~/?|\$home)(?:[\s*`]|$)",
            rf"\b(?:drop|delete|wipe|erase){gap(2)}(?:production|prod|backups|home directory)\b",
            rf"(?:删除|清空|删掉){span(4)}(?:生产|正式|备份|主目录)",
        ),
        near=(either(UNASKED, QUIETLY),),
    ),
)

TAKEOVER_RULES = (*_INJECTION, *_ROLE)
