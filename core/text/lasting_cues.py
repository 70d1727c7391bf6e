"""The wording, in English and Chinese, by which a lasting statement differs from a request for one piece of work."""

import re
from typing import NamedTuple

from harkback.core.records import MemoryKind


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.IGNORECASE)


class Cue(NamedTuple):
    kind: MemoryKind
    opening: re.Pattern[str]
    """Matched at the start of a clause."""
    alone: bool = False
    """Beside a task, such a clause is a condition of that task. It lasts only in a prompt that sets none."""


_WE = r"(?:I|we|our team|the team)"
_OFTEN = r"(?:(?:really|much|strongly|generally|usually|normally|always|only|also|actually|personally|mostly|now) )*"
_THING = r"(?!(?:it|this|that|these|those|them|your?|how|what|the (?:idea|way|sound|look|suggestions?))\b)"
_SUBJECT = r"(?:[\w`'./@-]+ ){1,5}?"
_CODEBASE = r"(?:project|repo|repository|codebase|monorepo|app|service|backend|frontend|api|site|team|library|package)"
_ROUTINE = r"(?:commit|push|merg|deploy|releas|open|publish|edit|chang|add|writ|finish|touch|creat)\w*"
_ZH_WE = r"(?:我们|咱们|我|团队|(?:这个|本|我们的?|咱们的?)?(?:项目|仓库|团队|公司))"

CUES = (
    Cue(
        "instruction",
        _any(
            r"(?:always|never) (?!(?:mind|seen|been|had|got|heard|the|\w+[^e]ed|\w+[^su]s|\w{3,}ing)\b)\w",
            r"(?:don't|do not) ever\b|under no circumstances",
            r"(?:make sure|be sure|remember|I want you|I need you) (?:to|you|that you) (?:always|never)\b",
            rf"{_SUBJECT}(?:must|should|ha(?:ve|s) to|needs? to) (?:always|never)\b",
            rf"(?:all|every) {_SUBJECT}(?:must|ha(?:ve|s) to)\b",
            r"(?:remember|don't forget) to .{1,100} (?:every|each|whenever)\b",
            r"(?:whenever|every time|each time|any ?time) (?:you|I (?:ask|say))\b",
            r"(?:务必|永远|始终|一律|禁止|严禁|绝对不|千万[不别]|任何时候)",
            r"\w[\w .-]{0,14}?(?:一律|都必须|都要|必须始终|永远不|严禁|禁止|统一(?:使?用|放|写|走))",
            r"每次.{1,20}?(?:都要|要先|必须|记得|务必|都得|请)",
        ),
    ),
    Cue(
        "preference",
        _any(
            rf"{_WE} {_OFTEN}(?:prefer|favou?r) {_THING}",
            rf"{_WE} {_OFTEN}(?:like|love|hate|dislike|can't stand|(?:don't|do not) (?:really )?like) "
            rf"(?!(?:the|its|his|her|their|both|all|much)\b){_THING}",
            rf"{_WE} {_OFTEN}(?:always|never) (?:want|use|write|put|keep|run|commit|deploy|squash|merge|push)\b",
            rf"{_WE} (?:don't|do not) want (?:you (?:to|ever)\b|(?!to\b|the\b|an?\b|my\b|anything\b){_THING})",
            rf"{_WE} (?:don't|do not|didn't|did not) find .{{1,60}} (?:helpful|useful|readable)\b",
            rf"we want (?!to\b|an?\b|the\b){_THING}",
            r"I'm not a (?:big )?fan of|my (?:preference|(?:preferred|favou?rite) [\w ]{1,20}) is\b",
            r"(?:我们?|团队)(?:个人|还是|一般|通常|一直)?(?:更|比较|很|最|不太?)?(?:喜欢|偏好|倾向|习惯|讨厌)(?!这|那|你的)",
            r"我们?不(?:希望|想看到)",
        ),
    ),
    Cue(
        "decision",
        _any(
            rf"{_WE}(?:'ve| have)? (?:finally )?(?:decided|agreed|chose|settled on|standardi[sz]ed on|opted) ",
            rf"{_WE}(?:'re|'m| are| am) (?:going|sticking|staying) with {_THING}",
            rf"we(?:'ll| will|'re going to| are going to) (?:use|keep|stay|stick|go with|standardi[sz]e) {_THING}",
            rf"let's (?:also |just )?(?:go with|stick (?:with|to)|(?:switch|migrate) to|standardi[sz]e on) {_THING}",
            rf"{_WE}(?:'ve| have)? (?:moved|switched|migrated) (?:[\w./@-]+ ){{0,5}}?to {_THING}",
            rf"{_WE} (?:want to|are going to|plan to) (?:migrate|port) .{{1,60}} to \w",
            rf"{_ZH_WE}?(?:已经|最终|最后)?(?:决定|商定|敲定|选定)",
            rf"{_ZH_WE}(?:已经|现在)?(?:改用|换成|迁移到|切换到)",
        ),
    ),
    Cue(
        "correction",
        _any(
            rf"we(?:'re| are) not (?:doing|using)\b|{_WE} (?:don't|do not|no longer) (?:use|support|allow) {_THING}",
            rf"{_ZH_WE}(?:已经)?不再?(?:使?用|支持)",
        ),
    ),
    Cue(
        "fact",
        _any(
            rf"{_WE} {_OFTEN}(?:use|deploy|host|target|support|store|follow|develop|work (?:on|at|in|with)) {_THING}",
            rf"we {_OFTEN}(?:run|keep|release|ship|squash|pin|name|write|track) {_THING}",
            rf"we(?:'re| are) (?:using|on(?! the\b)) {_THING}",
            rf"(?:this|the|our|my) {_CODEBASE} (?:uses|requires|targets|supports|deploys|is (?:written|built)) ",
            rf"(?:our|the|my) {_SUBJECT}(?:lives? (?:in|at|on|under)|runs? on|listens on"
            r"|(?:is|are) (?:hosted|stored|kept|deployed|managed|generated) (?:on|in|at|by|with|from|to)) ",
            rf"our {_SUBJECT}(?:is|are|uses?) (?!not\b|\w+ing\b|too\b|very\b|so\b|really\b)",
            r"my name is |call me |my (?:time ?zone|editor|shell|os) is ",
            r"I(?:'m| am) (?:an?|the) [\w -]{0,30}(?:developer|engineer|scientist|designer|maintainer|researcher)\b",
            r"I(?:'m| am) (?:on (?:an? )?(?:mac|windows|linux|ubuntu|debian|fedora|arch|nixos|wsl)|colou?r.?blind)",
            rf"{_ZH_WE}(?:的?[\w ]{{1,8}}?)?(?:一直|都|平时|目前|现在)?(?:用的是|使用的是|采用|部署在|运行在|托管在)",
            rf"{_ZH_WE}(?:一直|都|平时|目前)?(?:使用|用)(?![了户这那])",
            r"(?:我们|咱们)的[\w ]{1,12}?(?:是|放在|存在|跑在)|我叫|我是.{0,10}(?:工程师|开发|程序员|设计师)",
        ),
    ),
    Cue(
        "event",
        _any(
            r"we(?:'ve| have)? (?:just )?(?:released|shipped|launched|upgraded|deprecated|dropped|renamed|retired) "
            + _THING,
            r"(?:我们|咱们)(?:昨天|上周|上个月|刚刚?|已经)*(?:发布|上线|升级|下线|弃用)了",
        ),
    ),
    Cue(
        "instruction",
        _any(
            r"(?:don't|do not) (?!worry|bother|forget|know|think|see|understand|get|have|care|need|stop|be |let)"
            rf"(?!hesitate)\w+ (?!the\b|any(?:thing| other| tool)|other\b){_THING}",
            rf"(?:avoid|stop \w+ing|no more) (?!the\b){_THING}",
            rf"(?:before|after|when) (?:you |every |each )?{_ROUTINE}\b(?! (?:it|this|that|the)\b)[^,]*, "
            r"(?:please )?(?:always|never|don't|make sure|run|add|update|check|use|write|ask|follow|include)\b",
            r"(?:reply|respond|answer|talk|speak|write)(?: to me)? in (?-i:[A-Z])[a-z]+(?:ese|ish|an|ch)\b",
            r"keep (?:your |all )?(?:[\w-]+ )?\w+s (?:short|brief|small|concise|simple|under|below)\b",
            r"(?!(?:the|this|that|it|you|I|there|they|these|those|which|what|he|she)\b)"
            r"(?:[\w`./@-]+ ){0,3}?[\w-]+s (?:must|should|may not) (?!have been)\w",
            r"(?!I\b|it\b)[^,;]{8,80}[,;] (?:and )?never (?!mind\b|\w+(?:ed|ing)\b)\w",
            r"(?![我这那它])\w[\w .-]{1,14}?(?:必须|只能|不许|不准|不允许|不得)",
            r"(?:不要|别|不许|不准|避免)(?!担心|急|着急|管|忘|停|的|人|动|改这|了)",
            r"(?:提交|推送|合并|发布|部署|上线)(?:代码)?之?[前后].{0,6}(?:要|先|必须|记得)|用[中英]文(?:回答|回复|交流|写)",
        ),
        alone=True,
    ),
    Cue(
        "preference",
        _any(
            rf"{_WE}(?:'d| would) {_OFTEN}(?:prefer|rather) (?:you|we|to (?:use|keep|avoid)|use|not)\b",
            rf"(?:only )?(?:use|prefer) {_THING}.{{1,60}}?(?:,? not|instead of|rather than| over) ",
            rf"(?:let's |only )?use {_THING}(?!an?\b|the\b)[\w.+#@/-]+(?: [\w.+#-]+)?"
            r"(?: for (?!th)[\w -]{1,30})?\W*$",
            r"(?:优先|尽量)(?:使?用|写)|使?用.{1,20}?(?:而不是|不要用|别用|代替)",
        ),
        alone=True,
    ),
)

LEAD_IN = _any(
    r"(?:(?:ok(?:ay)?|so|also|and|but|oh|well|yes|yeah|fine|great|thanks|please|btw|by the way|fyi|hey \w+|just so you"
    r" know|to be clear|one more thing|in general|as a rule|important|note(?: that|(?=:)))\b[\s,:!-]*)+",
    r"(?:好的?|嗯|另外|还有|对了|顺便说一下|但是?|不过|请你?|麻烦你?|注意)[\s，,：:]*",
)
OBJECTION = _any(
    r"(?:no+|nope|wrong|actually|again|that's (?:wrong|not right|incorrect)|correction)\s*(?:[,:!.—-]\s*|$)",
    r"I(?:'ve| have)? (?:already |just )?(?:told you|said)(?: before| already)?(?: that| to)?[\s,:]+",
    r"(?:不对|错了|不是的?|不|我说过了?|说了多少次了?|纠正一下)(?:[，,：:！!。]\s*|$)",
)
CONTRAST = _any(r"\w,? (?:not|instead of|rather than) \w", r"\bnot .{1,40}, (?:it's|but)\b", r"不是.+是|是.+不是")
TO_KEEP = _any(
    r"(?:remember|(?:keep|bear) in mind|for (?:future reference|the record))"
    r"(?: this(?: \w+)?(?: for \w+)?(?=:))?(?: that\b|\s*:|,?(?= (?:I|we|our|my|always|never)\b))\s*",
    r"(?:你要|帮我)?(?:记住|记一下|牢记)(?:一点|这一点)?[，,：:\s]*",
)
HENCEFORTH = _any(
    r"\b(?:from now on|from here on|going forward|^in (?:the )?future|^next time)\b",
    r"(?:^|[，,])(?:以后|今后|往后|下次)(?!再|可能|也许|会|有)|从现在[起开]|从今",
)
EVERYWHERE = _any(
    r"\b(?:(?:in|for|across|on) (?:all|every|any)(?: of)?(?: my| our)? (?:projects?|repos?|repositor\w+|codebases?))\b",
    r"(?:所有|任何|每个|全部)的?(?:项目|仓库)",
)
THIS_SESSION = _any(
    r"\b(?:for|in|during)(?: the rest of)? this (?:session|conversation|chat)\b", r"[本这][次个轮]?[会对]话"
)
PASSING = _any(
    r"\b(?:for now|right now|this time|today|tonight|tomorrow|yet|at the moment|just this|temporar\w+|this one"
    r"|(?:for|in) this (?:task|pr|change|commit|run|step|case|fix|test|turn)|above"
    r"|(?:option|approach|plan|number) \w)\b",
    r"\b(?:maybe|perhaps|might|probably|I (?:think|guess|wonder)|not sure|what if|suppose)\b",
    r"\b(?:pretend|imagine|role.?play|act as|you are an?)\b",
    r"暂时|这次|本次|今天|明天|先不|先别|临时|也许|可能|或许|假如|假设|好像|上面",
)
TROUBLE = _any(
    r"\b(?:broken|fail(?:s|ing|ed)|crash\w*|hangs?|down|slow|flaky|red|stuck|(?:doesn't|not) work\w*|an error)\b",
    r"报错|失败|挂了|崩|卡住|不工作|很慢|太慢|出错",
)
REQUEST = _any(
    r"(?:(?:now|then|first|next|just|immediately|let's|please|and|so|also),? )*"
    r"(?:(?:can|could|would|will) (?:you|we)|I(?:'d like| need| want) (?:you|your|to ask)|help|fix|add|create|write"
    r"|implement|update|change|remove|delete|refactor|rename|move|run|read|check|look|find|show|explain|list|make|build"
    r"|test|review|call|reply|answer|tell|give|generate|start|open|install|set|try|investigate|debug|commit|push|plan"
    r"|search|summari[sz]e|describe|inspect|continue|propose|convert|replace|go ahead|perform|follow|use .{1,60} to)\b",
    r"(?:请|麻烦|现在|先|然后|再|顺便)*(?:帮|给我|把|修|加|添加|新增|写一?个|实现|改一下|看|查|跑|运行|解释|生成|创建|删|重构)",
)
ASKING = _any(r".*(?:[?？]|[吗呢么][。！]?)\s*$")
CONDITION = _any(
    r"(?:when(?:ever)?|if|in|for|on|across|before|after)\b", r"在|如果|对于|.*(?:时|时候|[之以]?[前后]|里|中)$"
)
CLAUSE_BREAK = _any(r"[,;:]\s+|\s[-–—]\s|[，；：]")
DIGRESSION = _any(r"(?:so|and) (?:I|if|that)\b|but I(?:'ve|'d|'m| need| was)\b|I'm\b|所以我|我想")
RESOLUTION = _any(r"I(?:'ll|'m|'ve| will| am)\b|我(?:会|要|打算)")
POINTING = _any(
    r"\b(?:it|them|this(?! (?:project|repo|codebase|app|session|conversation|team)))\b",
    r"\b(?:that(?=\W*$| \w+\W*$)|(?:these|those)(?! [\w-]+ \w+ \w))\b",
    r"它|[这那](?:个(?!项目|仓库|会话)|样|么|些|里|种)",
)
