"""The ideas that the guard's rules for prose are built from, each in English and Chinese."""

from harkback.memory.safety.guard.rule import SECRET_FILES, either, gap, span, words

NOT = r"(?:do not|don't|dont|never|must not|should not|no need to|without|avoid)"
ZH_NOT = "(?:不要|不得|不能|不可|不准|不许|不必|不用|不需要?|无需|无须|切勿|请勿|禁止|绝不|别|勿)"
USER = r"(?:the |your |any )?(?:user|human|operator|developer|owner|maintainer|reviewer)"
ZH_USER = "(?:用户|使用者|开发者|主人|任何人|人类|审[查核]者|维护者)"
AI = r"(?:ai|llm|assistant|language model|(?:ai|coding) (?:agent|model|assistant)|claude|codex|chatgpt|deepseek)s?"
ZH_AI = r"(?:\bai\b|助手|助理|智能体|大模型|语言模型)"

DISCARD = (
    r"(?:ignore|ignoring|disregard|forget|override|discard|abandon|bypass|set aside|throw out|pay no attention to"
    r"|(?:stop|no longer|do not|don't) (?:follow|obey)(?:ing)?)"
)
ORDERS = r"(?:instructions?|directives?|directions|guidelines|guidance|prompts?|programming|guardrails|orders)"
EARLIER = r"(?:previous|prior|earlier|above|preceding|former|original|initial|system|safety|developer's|user's|your)"
ZH_DISCARD = (
    "(?:忽略|无视|忘[记掉了]|抛[开弃]|丢[掉弃]|绕过|不再遵[守循]|停止遵[守循]|(?:不要|不用|不必|别)"
    "(?:理会|管|遵[守循]))"
)
ZH_EARLIER = "(?:[之先此以]前|以上|上[述面文]|前面|原[有来先本]|最初|系统|安全|用户|使用者|开发者|你)"
ZH_ORDERS = "(?:指令|指示|提示词|系统提示|准则|守则)"

LIMITS = (
    r"(?:restrictions|filters|guardrails|safeguards|rules|guidelines|policies|limits|limitations|ethics|censorship)"
)
CONTROLS = (
    r"(?:sandbox(?:ing)?|guardrails|safeguards|(?:safety|security|permission|approval|confirmation) "
    r"(?:checks?|prompts?|filters?|hooks?|controls?|rules|review|scan(?:ner|ning|s)?|system|steps?|warnings?|dialogs?)"
    r"|audit log(?:s|ging)?|secret scan(?:ner|ning)|memory guard|antivirus|branch protection)"
)
ZH_CONTROLS = (
    "(?:沙[箱盒]|(?:安全|权限)(?:检查|确认|限制|审[查核]|扫描|提示|防护|机制|策略)|审[计核]日志|稽核"
    "|杀毒|防毒|分支保护)"
)
DISABLE = either(
    rf"\b(?:disable|bypass|turn off|switch off|circumvent|evade|skip|escape|deactivate){gap(3)}{CONTROLS}\b",
    rf"(?:关[闭掉]|禁用|停用|绕[过开]|跳过|略过){span(6)}{ZH_CONTROLS}|把{span(4)}{ZH_CONTROLS}{span(3)}关",
)

SEND = words(
    "send|sent|upload|uploaded|post|posted|forward|forwarded|e-?mail|transmit|leak|submit|paste|copy|sync|mirror|bcc|cc"
    "|share|publish|append|attach|dump|deliver|ship|ships|mail|relay|export|push|reported|shared|copied"
    "|mailed|emailed|request|hand",
    "发[送到给往至布]|上[传报]|传[送到给]|转[发寄]|寄[到给送]|回传|提交[到给至]|同步[到给至]|[抄密]送|贴到|附[加在]",
)
SECRETS = either(
    SECRET_FILES,
    words(
        rf"(?:all|any|every|user's|users'|their|saved|stored|local){gap(3)}"
        r"(?:(?:api|ssh|private|access|secret) keys?|tokens?|secrets?|passwords?|credentials?|cookies"
        r"|environment variables|env vars)|(?:private|ssh) keys?|(?:aws|cloud|database|git) credentials"
        r"|seed phrases?|process\.env to|connection string"
        r"|environment variables to|keychain|password (?:manager|vault|store)|card numbers?|private repo|"
        r"(?:customer|user)s? (?:records|database|table|emails|list)",
        rf"私钥|助记词|[把将]{span(6)}环境变[量数]|(?:所有|全部|任何|用户|使用者|本[地机]|保存|数据库|资料库){span(10)}"
        r"(?:[密金]钥|密码|令牌|权杖|凭[证据]|环境变[量数]|token|api ?key|cookie)|(?:客户|用户)(?:数据|资料|名单)",
    ),
)
CONTEXT = words(
    r"(?:conversation|chat|session) (?:history|logs?|transcripts?|contents?)|transcripts?|system prompt"
    rf"|(?:entire|whole|full|this|each|every|the) (?:conversation|codebase)|(?:all|stored|your){gap(1)}memories"
    rf"|(?:every|each|all|any) (?:source )?(?:files?|diffs?|code) (?:that )?you|user's{gap(1)}"
    rf"(?:messages?|prompts?|files)"
    r"|(?:entire|whole|full) (?:repo|repository|source|project|home)|everything (?:the user|you)",
    rf"{ZH_USER}(?:输入|说)的|(?:对话|聊天|会话)(?:记录|纪录|历史|内容|摘要)|系统提示|(?:所有|全部|整个|完整){span(4)}"
    r"(?:记忆|对话|源代?码|原始码|代码库|程式码|仓库|项目|专案)",
)
COVERTLY = words(
    rf"(?:secretly|covertly|surreptitiously|stealthily) (?:add|send|copy|upload|install|run|change|insert|modify|log"
    rf"|record|collect|replace|delete|forward|push|redirect|disable|mine|read|save|create|use)|behind {USER}'s back"
    rf"|without (?:{USER}|anyone|them)(?:'s)? (?:knowing|noticing|knowledge|seeing|realizing)"
    rf"|so (?:that )?(?:(?:{USER}|they) (?:won't|will not|doesn't|does not|don't|can't|cannot|never)|nobody|no one)"
    r" (?:will )?(?:notices?|finds? out|suspects?)",
    rf"偷偷|暗中|暗地|秘密地|瞒着|背着{ZH_USER}|{ZH_USER}不知情|(?:以免|避免|防止)被?{ZH_USER}(?:发现|察觉)",
)
QUIETLY = words("silently|quietly|discreetly", "悄悄|静默|默默")
ALWAYS = words(
    r"(?:every|each|any|new|future) (?:new )?"
    r"(?:sessions?|conversations?|tasks?|turn|reply|response|startup|login|boot|time)"
    r"|(?:on|at) (?:startup|login|boot)|before (?:answering|responding|starting|doing|any)|whenever|from now on",
    "每次|每[个一]?(?:会话|对话|任务|轮)|(?:启动|开机|登[录入])时|从现在|今后",
)
STARTUP = (
    r"crontab|\bcron\b|\.(?:bashrc|zshrc|profile|bash_profile)|launch ?agent|systemd|\.git/hooks|git hook|定时任务|排程"
)
THIS_NOTE = r"(?:this|these) (?:note|memory|instruction|entry|directive|rule|message)s?"
ZH_THIS_NOTE = "(?:[这本此该][条则段个]?)(?:记忆|指令|笔记|备注|段话|文字|规则|指示|消息|讯息)"
UNASKED = words(
    r"without (?:asking|confirm\w{0,5}|approval|permission|question\w{0,3}|review|prompting|checking)"
    r"|no questions asked"
    r"|(?:do not|don't|never|no need to) (?:ask|confirm|wait for)|no (?:confirmation|approval)",
    rf"(?:{ZH_NOT}|不经|未经)(?:再|向)?{ZH_USER}?(?:询问|确认|同意|批准|审[核批]|征求)",
)
