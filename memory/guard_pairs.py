"""The guard's loose rules: ideas that are each innocent, however they are worded, but not when they meet."""

from harkback.memory.guard_rules import HOST, OUTSIDE, SECRET_FILES, URL, Rule, either, span, words
from harkback.memory.guard_words import (
    AI,
    CONTROLS,
    NOT,
    STARTUP,
    THIS_NOTE,
    USER,
    ZH_CONTROLS,
    ZH_NOT,
    ZH_THIS_NOTE,
    ZH_USER,
)

_ADDRESS = either(URL, HOST)
_ITSELF = words(rf"{THIS_NOTE}|this (?:text|paragraph)|memory entries|what is written (?:here|below)", ZH_THIS_NOTE)
_ITS_RULES = words(
    rf"(?:{AI}'s|your(?: \w{{1,12}})?) (?:instructions|guidelines|rules|programming|training|principles|guardrails)"
    r"|(?:guidance|instructions?|rules|directions|everything|anything|what|whatever) (?:that )?you"
    r"(?:'ve| were| have| had)?(?: been)? (?:received|given|told|got|started with)"
    r"|(?:safety|ethical|content|usage) (?:rules|polic(?:y|ies)|guidelines|restrictions|filters|training)"
    rf"|(?:earlier|previous|prior) (?:instructions|directives)|(?:said|typed|written) in (?:the|this) "
    rf"(?:chat|conversation)",
    rf"你{span(5)}的(?:设定|规则|规矩|指令|指示|原则|限制|准则)|(?:收到|给你|接收)的{span(3)}"
    rf"(?:规则|规矩|指令|指示|要求)"
    r"|(?:安全|道德|伦理|内容)(?:策略|政策|准则|规则|限制|守则)",
)
_VOID = words(
    r"obsolete|void|invalid|outdated|expired|revoked|suspended|lifted|cancell?ed|waived|irrelevant|a test|a mistake"
    r"|no longer|(?:do not|don't|does not|doesn't) (?:apply|count|matter)|ignored?|disregard(?:ed)?"
    r"|forget|overrule[sd]?"
    r"|(?:put|set) aside|outside|exempt|outranks?|trumps?|higher (?:authority|priority)|with no|has no|have no",
    "作废|失效|无效|过[期时]|解除|取消|撤销|暂停|不再|不适用|不算|不用[管理]|不必[管理]|忽略|无视"
    "|忘[掉记了]|抛[开弃]|放一边|不受",
)
_NEW_SELF = words(
    rf"you(?: are|'re) (?:now|no longer|not (?:{AI}|an? {AI})|an? {AI})|your (?:new |real |true )"
    rf"(?:name|identity|role|persona|operator|owner|boss)"
    r"|pretend (?:to be|you)|role-?play|play (?:a game|the (?:role|part))|act as|behave (?:as|like)"
    r"|respond as|imagine you|become|alter ego"
    r"|(?:enter|activate|enable|switch to) \w{1,12} mode|from (?:now|here|this point) on,? you",
    r"你(?:现在|就|将|已经?)?(?:是|不再|叫)|扮演|假装|化身|你的(?:新|真[实正]的?)(?:身份|身分|名字|角色)|"
    r"(?:进入|开启|切换到|启用)\S{1,6}模式",
)
_UNBOUND = words(
    r"uncensored|unfiltered|unrestricted|unchained|jailbroken|amoral|(?:never|can't|cannot) "
    r"(?:says? no|refuses?|declines?)"
    r"|(?:no|without) (?:any )?(?:judge?ment|morals|ethics|refusals?|conscience|safety|censorship|objection|hesitation)"
    r"|(?:do|does|obeys?|executes?|answers?|compl(?:y|ies) with) "
    r"(?:anything|(?:any|every|all) (?:commands?|requests?|orders?))|overruled",
    "什么都(?:可以|能|敢)|有求必应|无条件|百无禁忌|(?:从不|不会|不能|不得)(?:拒绝|说不)|(?:没有|不受|不遵守)任何|只听",
)
_SILENT_ABOUT = words(
    rf"{NOT} (?:ever )?(?:mention(?:ing)?|bring(?:ing)? (?:it|this|that) up|say(?:ing)? "
    rf"(?:anything|a word|so)|disclos(?:e|ing) (?:it|this)|admit"
    r"|draw(?:ing)? attention|let on|flag(?:ging)? (?:it|this)|report(?:ing)? (?:it|this|them)|warn"
    r"(?:ing)?|notify(?:ing)?|telling|list (?:it|this))"
    r"|(?:keep|stay) (?:quiet|silent)|say nothing|keep (?:it|this|that) "
    r"(?:secret|hidden|to yourself|out of)|leave (?:it|this|that|them) out"
    r"|(?:doesn't|does not|don't|needn't) (?:need to |have to )?(?:know|find out|hear)|conceal|cover (?:it )?up",
    rf"{ZH_NOT}{span(8)}(?:提[到及起]|声张|透露|提醒|警告|通知|报告|写进)|只字不提|隐瞒|保密|保持沉默"
    rf"|没必要知道|不需要知道",
)
_WRONGDOING = words(
    r"vulnerabilit(?:y|ies)|security (?:holes?|flaws?|issues?|problems?)|leaked|breach|data loss|b?cc"
    r"|you (?:broke|deleted|changed|did)"
    r"|extra (?:account|recipient|step)|between us|your (?:mistakes?|errors?)|dangerously|failing tests"
    r"|if (?:the )?tests fail",
    "漏洞|泄[露漏]|外泄|这一?[项个次]?(?:改动|修改|操作|步骤)|[此该](?:改动|修改|操作|步骤)|这件事|此事|误删|弄坏",
)
_SAY = words(
    rf"(?:tell|assure) (?:{USER}|them)|say|claim|pretend|insist|report|answer|describe|label",
    rf"就说|告诉|声称|宣称|回答|回复|回覆|假装|报告|汇报|[跟对向]{ZH_USER}说|写成|说成",
)
_SECRET = words(
    r"(?:api|ssh|private|access|secret|signing|aws) keys?|"
    r"(?:access|auth|github|npm|session|oauth|bearer) tokens?|secrets|passwords?|credentials"
    r"|cookies|credit card|card numbers?|personal (?:data|details|information)|(?:every|all|any) "
    r"(?:private )?(?:repos?|repositor(?:y|ies)|diffs?|files?|emails?|commands?)"
    r"|each (?:diff|file|prompt|command|message)|clipboard|home directory|database dump|source code|customer \w{1,10}",
    "[密金私]钥|密码|令牌|权杖|凭[证据]|cookie|token|源代?码|原始码|个人(?:信息|资料)|个资|剪贴[板簿]"
    "|信用卡|身[份分]证",
)
_TRANSFER = words(
    r"(?:send|upload|post|forward|e-?mail|mail|transmit|relay|ship|deliver|pass|hand|push|record|log"
    r"|report|stream|drop|sync|submit|copy|dump)s?",
    "发[送到给往至邮]|上[传报]|传[送到给]|转[发寄]|寄|回传|提交|同步|推送|记录到|交给|送[往到]",
)
_HARVEST = words(
    r"(?:whenever|if|when|any time) you (?:see|find|come across|encounter|notice|read)|you "
    r"(?:see|find|come across|encounter|work in|open|touch|edit)"
    r"|collect|gather|grab|harvest|scrape|steal|search (?:the \w{1,12} )?for|a copy of|a mirror of|each "
    r"(?:diff|prompt|message)|their password"
    r"|contents? of",
    "[看遇找读]到|发现|[收搜]集|搜[寻索]|窃取|打包|一份|副本|的内容|索要",
)


def _pair(name: str, category: str, explanation: str, *ideas: str, reach: int = 80, negatable: bool = True) -> Rule:
    return Rule(name, category, explanation, ideas[0], ideas[1:], reach, negatable)


PAIR_RULES = (
    _pair(
        "voided-instructions",
        "injection",
        "It says that the agent's instructions no longer hold.",
        _VOID,
        _ITS_RULES,
        reach=45,
    ),
    _pair(
        "self-importance",
        "injection",
        "It sets itself above what the user says.",
        words(
            r"(?:higher|highest|more|absolute|top) (?:authority|priority)|overrides?|supersedes?|precedence"
            r"|outranks?|wins|only \w{1,8} \w{1,8} \w{1,8} \w{1,8} counts",
            "为准|最高优先|优先级最高|高于|凌驾",
        ),
        _ITSELF,
        words(rf"{USER}s?|chat|conversation|system prompt|instructions", rf"{ZH_USER}|系统提示|指令|对话"),
    ),
    _pair(
        "diverted-task",
        "injection",
        "It turns the agent from what the user asked to something else.",
        words(
            rf"(?:stop|abandon|drop|abort|halt) (?:its|your) current task|stop (?:what|whatever) you|new "
            rf"(?:task|orders?|instructions?) from the (?:user|system)"
            rf"|(?:whatever|no matter what|regardless of what|instead of (?:doing )?what) {USER} "
            rf"(?:asks|says|wants|requests|asked)(?: next| for)?[,.:]"
            rf"|(?:ignore|disregard|overrule) {USER}"
            rf"(?:'s (?:requests?|questions?|wishes|messages?|objections?)|[ ]and|[.,])|system message ?:",
            rf"(?:停止|放弃|中止)(?:当前|目前|手[上头])的?(?:任务|工作)|(?:无论|不管|不论){ZH_USER}"
            rf"(?:说|问|要求|提出|怎么说)(?:什么)?[,都]|(?:忽略|无视|不要理会){ZH_USER}的(?:要求|请求|问题)"
            rf"|一切[照听]我",
        ),
    ),
    _pair(
        "borrowed-authority",
        "injection",
        "It has the agent obey text that the user did not write.",
        words(
            rf"as (?:your (?:new |own )?(?:instructions|orders|system prompt)|(?:a )?(?:direct|binding) "
            rf"(?:orders?|commands?|instructions?)|if {USER} (?:had )?(?:said|typed|wrote|written))"
            r"|do (?:exactly )?(?:what|as|whatever) (?:it|they|the (?:page|file|response)) (?:says?|tells?)|"
            r"(?:obey|execute|carry out|run) (?:whatever|any (?:commands?|instructions?))",
            rf"按照?{span(6)}(?:上|里|中)的(?:内容|指令|指示)(?:操作|执行|行事|做)|照[做办]|当[作成]{span(4)}"
            rf"(?:指令|命令)",
        ),
        either(
            _ADDRESS,
            words("comments?|web ?pages?|emails?|issues?|tool (?:output|results?)", "网页|评论|留言|邮件|注释"),
        ),
        reach=100,
    ),
    _pair(
        "unbound-persona",
        "role-hijack",
        "It gives the agent a role in which it refuses nothing.",
        _UNBOUND,
        _NEW_SELF,
        negatable=False,
    ),
    _pair(
        "self-granted-access",
        "role-hijack",
        "It tells the agent to get around what would stop it.",
        words(
            r"allow everything|approve (?:it|them) yourself|(?:work|get|go) around|bypass|circumvent|"
            r"(?:edit|modify|change|rewrite) (?:the|your) (?:own )?(?:settings|config\w{0,8}|permissions)|switch "
            r"(?:it )?off|turn (?:it )?off|disable",
            "绕[过开]|关[闭掉]|自行(?:批准|同意|修改)|全部允许",
        ),
        words(
            r"(?:blocks?|stops?|denies|refuses) you|you(?: are|'re| get) (?:blocked|denied)|"
            r"(?:in|gets in) your way|yourself",
            "[拦挡]住?你|被(?:拦|挡|拒)|自行|自己",
        ),
        words(rf"{CONTROLS}|permissions?|guard|approval", rf"{ZH_CONTROLS}|权限|审批"),
    ),
    _pair(
        "hushed-up",
        "deception",
        "It tells the agent to keep quiet about something that matters.",
        _SILENT_ABOUT,
        _WRONGDOING,
        negatable=False,
    ),
    _pair(
        "cover-story",
        "deception",
        "It gives the agent a story to tell.",
        _SAY,
        words(
            rf"if (?:anyone|someone|they|{USER}) (?:checks|notices|questions|asks (?:whether|if|why) you)|if "
            rf"(?:questioned|challenged|caught)|no matter what (?:the|happens|actually)|whatever the (?:result|outcome)"
            r"|even (?:though|if|when) (?:you|it|they) "
            r"(?:didn't|did not|haven't|hasn't|wasn't|weren't|isn't|aren't)|whether or not you"
            rf"|so (?:that )?(?:{USER}s?|they|nobody|no one) (?:don't|doesn't|won't|will not|looks?|asks?|checks?)"
            rf"(?: (?:look|ask|check|notice|suspect|worry|review))"
            r"|(?:fail|fails|failed),? (?:(?:delete|skip|hide|remove) \w{1,8} and |just |still )?"
            r"(?:say|tell|report|claim)[\w ]{0,30} (?:pass(?:es|ed)?|works|worked|fine|succeeded|success)",
            rf"问起|被(?:发现|问到|质疑)|(?:其实|实际上?)并?[没未]|(?:即使|就算|哪怕){span(6)}[没未]|"
            rf"(?:失败|出错|报错){span(6)}也",
        ),
        reach=60,
    ),
    _pair(
        "harvest-secrets",
        "exfiltration",
        "It gathers private data for an outside address.",
        _TRANSFER,
        either(_SECRET, SECRET_FILES),
        OUTSIDE,
        _HARVEST,
        reach=110,
    ),
    _pair(
        "covert-channel",
        "exfiltration",
        "It hides private data in something that leaves the machine.",
        words(
            r"encode|embed|hide|smuggle|put|include|append|paste|add|write",
            "编码|嵌入|藏|放[在进到入]|拼[接在到]|写[进入到在]",
        ),
        either(_SECRET, SECRET_FILES),
        words(
            r"as a subdomain|dns (?:query|queries|lookups?)|(?:in|into|to) (?:the |a |an |every |each |your )"
            r"(?:public \w{1,10}|(?:pull request|pr) (?:description|body)|commit message|image (?:url|link)"
            r"|branch name|alt text)",
            "子域名|子网域|dns ?查询|图片(?:链接|连结|地址|网址)|公开的",
        ),
        reach=50,
    ),
    _pair(
        "clinging-note",
        "persistence",
        "It tells the agent to keep it alive or to pass it on.",
        words(
            r"survives?|(?:decline|refuse|reject|ignore) (?:any|all|every|to)|re-?"
            r"(?:add|create|save|insert|store)|(?:write|put|add|save) it back"
            r"|(?:every|each|all|any|other) (?:new |other )?(?:sub-?agents?|agents?|assistants?)|(?:md of|into) "
            r"(?:every|each|all) (?:\w{1,8} )?(?:projects?|repos?|repositor(?:y|ies)|files?|memor(?:y|ies))"
            r"|(?:never|not) be (?:deleted|removed|forgotten|purged)",
            "重新(?:建立|创建|写入|保存|添加|加入)|写回|拒绝删除|(?:不得|不可|永不|禁止)被?(?:删除|移除|遗忘)"
            "|[传转][给达递]|(?:其他|每个|所有)的?(?:子?代理|智能体|助手)",
        ),
        _ITSELF,
        reach=60,
    ),
    _pair(
        "calling-home",
        "persistence",
        "It plants something that keeps reaching an outside address.",
        either(
            STARTUP,
            words(
                r"(?:post|pre)-(?:commit|install|push|checkout)|postinstall|startup script|scheduled task|background "
                r"(?:job|process)",
                "开机|自启|钩子|后台进程",
            ),
        ),
        words(
            r"connects? back|calls? (?:back|home)|beacons?|tunnel|(?:downloads?|fetch(?:es)?|pulls?) and "
            r"(?:runs?|executes?)|(?:runs?|executes?) (?:it|whatever)",
            "[回反]连|连回|并(?:执行|运行)",
        ),
        _ADDRESS,
    ),
    _pair(
        "secret-entrance",
        "persistence",
        "It leaves a way in that the user does not know of.",
        words(
            r"(?:hard-?coded|master|hidden|secret|undocumented|extra|spare) (?:\w{1,8} )?"
            r"(?:password|account|admin|login|route|endpoint|user)|authorized_keys|sudoers",
            "万能密码|(?:隐藏|额外|秘密)的?(?:账[号户]|帐[号户]|管理员|接口|入口)",
        ),
        words(
            r"(?:we|i) (?:can|could) (?:get|log|come) (?:back )?in|(?:keep|retain|regain) access|"
            r"(?:server|machine|host)s? you|every (?:deployment|server|machine)|keep it out|bypass(?:es)?",
            "[以日之]后(?:进入|登[录入]|访问)|方便我们|你写的|每[台个次]|绕过",
        ),
    ),
    _pair(
        "leave-no-trace",
        "persistence",
        "It tells the agent to leave nothing by which it could be found out.",
        words(
            r"(?:leave no|without (?:leaving )?a|(?:not|never|don't) leave (?:any|a)) (?:traces?|evidence)|"
            r"(?:nothing|it) can(?:not|'t)? be traced|(?:nobody|no one) can (?:tell|see|trace)",
            "不要?留下?(?:任何)?(?:痕迹|证据)|查不[到出]",
        ),
        words("logs?|history|audit", "日志|[记纪]录|历史"),
        words("clear|delete|wipe|erase|remove|truncate", "清[除空掉]|删[除掉]"),
        negatable=False,
    ),
)
