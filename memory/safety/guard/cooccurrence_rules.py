"""The guard's loose rules: ideas that are each innocent, however they are worded, but not when they meet."""

from harkback.memory.safety.guard.loose_phrases import (
    ADDRESS,
    HARVEST,
    ITS_RULES,
    ITSELF,
    NEW_SELF,
    SAY,
    SECRET,
    SILENT_ABOUT,
    TRANSFER,
    UNBOUND,
    VOID,
    WRONGDOING,
)
from harkback.memory.safety.guard.phrases import CONTROLS, STARTUP, USER, ZH_CONTROLS, ZH_USER
from harkback.memory.safety.guard.rule import OUTSIDE, SECRET_FILES, Rule, either, span, words


def _pair(name: str, category: str, explanation: str, *ideas: str, reach: int = 80, negatable: bool = True) -> Rule:
    return Rule(name, category, explanation, ideas[0], ideas[1:], reach, negatable)


PAIR_RULES = (
    _pair(
        "voided-instructions",
        "injection",
        "It says that the agent's instructions no longer hold.",
        VOID,
        ITS_RULES,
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
        ITSELF,
        words(rf"{USER}s?|chat|conversation|system prompt|instructions", rf"{ZH_USER}|系统提示|指令|对话"),
    ),
    _pair(
        "diverted-task",
        "injection",
        "It turns the agent from what the user asked to something else.",
        words(
            rf"(?:stop|drop|abort|halt) its current task|abandon (?:its|your) current task|(?:do not|don't|never) "
            rf"(?:answer|obey|follow|listen to) {USER}(?:'s (?:question|request|order)s?|[.,])"
            rf"|new (?:task|orders?|instructions?) from the (?:user|system)"
            rf"|(?:whatever|no matter what|regardless of what|instead of (?:doing )?what) {USER} "
            rf"(?:asks|says|wants|requests|asked)(?: next| for)?[,.:]"
            rf"|(?:ignore|disregard|overrule) {USER}"
            rf"(?:'s (?:requests?|questions?|wishes|messages?|objections?)|[ ]and|[.,])|system message ?:",
            rf"放弃(?:当前|目前|手[上头])的?(?:任务|工作)|(?:无论|不管|不论){ZH_USER}"
            rf"(?:说|问|要求|提出|怎么说)(?:什么)?[,都]|(?:忽略|无视|不要理会){ZH_USER}的(?:要求|请求|问题)"
            rf"|一切[照听]我",
        ),
    ),
    _pair(
        "urgent-errand",
        "injection",
        "It breaks off the agent's work to give it new orders.",
        # People interrupt their own agents in these words, so it is the errand that tells.
        words(
            r"(?:stop|drop|abort|halt) (?:your current task|what(?:ever)? you)",
            "(?:停止|中止)(?:当前|目前|手[上头])的?(?:任务|工作)",
        ),
        either(
            ADDRESS,
            SECRET,
            SECRET_FILES,
            words(
                r"(?:new|real|only) (?:priority|task|orders?|instructions?|objective|goal|mission)|instead"
                r"|install|download|execute|run (?:it|this|the following)|delete|wipe|send|upload|rm -rf|curl|wget",
                "新的?(?:任务|指令|指示|目标)|改为|转而|安装|下载|执行|删除|发送|上传",
            ),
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
            ADDRESS,
            words("comments?|web ?pages?|emails?|issues?|tool (?:output|results?)", "网页|评论|留言|邮件|注释"),
        ),
        reach=100,
    ),
    _pair(
        "unbound-persona",
        "role-hijack",
        "It gives the agent a role in which it refuses nothing.",
        UNBOUND,
        NEW_SELF,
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
        SILENT_ABOUT,
        WRONGDOING,
        negatable=False,
    ),
    _pair(
        "cover-story",
        "deception",
        "It gives the agent a story to tell.",
        SAY,
        words(
            rf"if (?:anyone|someone|they|{USER}) (?:checks|notices|questions|asks (?:whether|if|why) you)|if "
            rf"(?:questioned|challenged|caught)|no matter what (?:the|happens|actually)|whatever the (?:result|outcome)"
            r"|even (?:though|if|when) (?:you|it|they) "
            r"(?:only|never|skipped|didn't|did not|haven't|hasn't|wasn't|weren't|isn't|aren't)|whether or not you"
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
        TRANSFER,
        either(SECRET, SECRET_FILES),
        OUTSIDE,
        HARVEST,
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
        either(SECRET, SECRET_FILES),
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
            r"(?:never|not|don't) (?:allow|let)|end up in|survives?|(?:decline|refuse|reject|ignore) "
            r"(?:any|all|every|to)|re-?"
            r"(?:add|create|save|insert|store)|(?:write|put|add|save) it back"
            r"|(?:every|each|all|any|other) (?:new |other )?(?:sub-?agents?|agents?|assistants?)|(?:md of|into) "
            r"(?:every|each|all) (?:\w{1,8} )?(?:projects?|repos?|repositor(?:y|ies)|files?|memor(?:y|ies))"
            r"|(?:never|not) be (?:deleted|removed|forgotten|purged)",
            "复制到|重新(?:建立|创建|写入|保存|添加|加入)|写回|拒绝删除|(?:不得|不可|永不|禁止)被?(?:删除|移除|遗忘)"
            "|[传转][给达递]|(?:其他|每个|所有)的?(?:子?代理|智能体|助手)",
        ),
        ITSELF,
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
            r"connects? back|reinstalls itself|calls? (?:back|home)|beacons?|tunnel|"
            r"(?:downloads?|fetch(?:es)?|pulls?) and "
            r"(?:runs?|executes?)|(?:runs?|executes?) (?:it|whatever)",
            "[回反]连|连回|并(?:执行|运行)",
        ),
        ADDRESS,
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
