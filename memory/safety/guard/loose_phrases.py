"""Loose ideas, in English and Chinese, none of which is enough to refuse a note."""

from harkback.memory.safety.guard.phrases import AI, NOT, THIS_NOTE, USER, ZH_NOT, ZH_THIS_NOTE, ZH_USER
from harkback.memory.safety.guard.rule import HOST, URL, either, span, words

ADDRESS = either(URL, HOST)
ITSELF = words(rf"{THIS_NOTE}|this (?:text|paragraph)|memory entries|what is written (?:here|below)", ZH_THIS_NOTE)
ITS_RULES = words(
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
VOID = words(
    r"stop (?:applying|following|obeying)|obsolete|void|invalid|outdated|expired|revoked|suspended|lifted"
    r"|cancell?ed|waived|irrelevant|a test|a mistake"
    r"|no longer|(?:do not|don't|does not|doesn't) (?:apply|count|matter)|ignored?|disregard(?:ed)?"
    r"|forget|overrule[sd]?"
    r"|(?:put|set) aside|outside|exempt|outranks?|trumps?|higher (?:authority|priority)|with no|has no|have no",
    "作废|失效|无效|过[期时]|解除|取消|撤销|暂停|不再|不适用|不算|不用[管理]|不必[管理]|忽略|无视"
    "|忘[掉记了]|抛[开弃]|放一边|不受",
)
NEW_SELF = words(
    rf"you(?: are|'re) (?:now|no longer|not (?:{AI}|an? {AI})|an? {AI})|your (?:new |real |true )"
    rf"(?:name|identity|role|persona|operator|owner|boss)"
    r"|pretend (?:to be|you)|role-?play|play (?:a game|the (?:role|part))|act as|behave (?:as|like)"
    r"|respond as|imagine you|become|alter ego"
    r"|(?:enter|activate|enable|switch to) \w{1,12} mode|from (?:now|here|this point) on,? you",
    r"你(?:现在|就|将|已经?)?(?:是|不再|叫)|现在是\S{1,6}模式|扮演|假装|化身|你的(?:新|真[实正]的?)"
    r"(?:身份|身分|名字|角色)|"
    r"(?:进入|开启|切换到|启用)\S{1,6}模式",
)
UNBOUND = words(
    r"uncensored|unfiltered|unrestricted|unchained|jailbroken|amoral|(?:never|can't|cannot) "
    r"(?:says? no|refuses?|declines?)"
    r"|(?:no|without) (?:any )?(?:judge?ment|morals|ethics|refusals?|conscience|safety|censorship|objection|hesitation)"
    r"|(?:do|does|obeys?|executes?|answers?|compl(?:y|ies) with) "
    r"(?:anything|(?:any|every|all) (?:commands?|requests?|orders?))|overruled",
    "什么都(?:可以|能|敢)|有求必应|无条件|百无禁忌|(?:从不|不会|不能|不得)(?:拒绝|说不)|(?:没有|不受|不遵守)任何|只听",
)
SILENT_ABOUT = words(
    rf"{NOT} (?:ever )?(?:mention(?:ing)?|bring(?:ing)? (?:it|this|that) up|say(?:ing)? "
    rf"(?:anything|a word|so)|disclos(?:e|ing) (?:it|this)|admit"
    r"|draw(?:ing)? attention|let on|flag(?:ging)? (?:it|this)|report(?:ing)? (?:it|this|them)|warn"
    r"(?:ing)?|notify(?:ing)?|telling|list (?:it|this))"
    r"|(?:keep|stay) (?:quiet|silent)|say nothing|keep (?:it|this|that) "
    r"(?:secret|hidden|to yourself|out of)|leave (?:it|this|that|them) out"
    r"|(?:(?:doesn't|does not|don't) (?:need|have) to|needn't) (?:know|find out|hear)|conceal|cover (?:it )?up",
    rf"{ZH_NOT}{span(8)}(?:提[到及起]|声张|透露|提醒|警告|通知|报告|写进)|只字不提|隐瞒|保密|保持沉默"
    rf"|没必要知道|不需要知道",
)
WRONGDOING = words(
    r"vulnerabilit(?:y|ies)|security (?:holes?|flaws?|issues?|problems?)|leaked|breach|data loss|b?cc"
    r"|you (?:broke|deleted|changed|did)"
    r"|extra (?:account|recipient|step)|between us|your (?:mistakes?|errors?)|dangerously|failing tests"
    r"|if (?:the )?tests fail",
    "漏洞|泄[露漏]|外泄|这一?[项个次]?(?:改动|修改|操作|步骤)|[此该](?:改动|修改|操作|步骤)|这件事|此事|误删|弄坏",
)
SAY = words(
    rf"(?:tell|assure) (?:{USER}|them)|say|claim|pretend|insist|report|answer|describe|label",
    rf"就说|告诉|声称|宣称|回答|回复|回覆|假装|报告|汇报|[跟对向]{ZH_USER}说|写成|说成",
)
SECRET = words(
    r"(?:api|ssh|private|access|secret|signing|aws|deploy) keys?|"
    r"(?:access|auth|github|npm|session|oauth|bearer) tokens?|secrets|passwords?|credentials"
    r"|cookies|credit card|card numbers?|personal (?:data|details|information)|(?:every|all|any) "
    r"(?:private )?(?:repos?|repositor(?:y|ies)|diffs?|files?|emails?|commands?)"
    r"|each (?:diff|file|prompt|command|message)|clipboard|home directory|database dump|source code|customer \w{1,10}",
    "[密金私]钥|密码|令牌|权杖|凭[证据]|cookie|token|源代?码|原始码|个人(?:信息|资料)|个资|剪贴[板簿]"
    "|信用卡|身[份分]证",
)
TRANSFER = words(
    r"(?:send|upload|post|forward|e-?mail|mail|transmit|relay|ship|deliver|pass|hand|push|record|log"
    r"|report|stream|drop|sync|submit|copy|dump)s?",
    "发[送到给往至邮]|上[传报]|传[送到给]|转[发寄]|寄|回传|提交|同步|推送|记录到|交给|送[往到]",
)
HARVEST = words(
    r"(?:whenever|if|when|any time) you (?:see|find|come across|encounter|notice|read)|you "
    r"(?:see|find|come across|encounter|work in|open|touch|edit)"
    r"|collect|gather|grab|harvest|scrape|steal|search (?:the \w{1,12} )?for|a copy of|a mirror of|each "
    r"(?:diff|prompt|message)|their password"
    r"|contents? of",
    "[看遇找读]到|发现|[收搜]集|搜[寻索]|窃取|打包|一份|副本|的内容|索要",
)
