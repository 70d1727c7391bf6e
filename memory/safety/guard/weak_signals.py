"""The guard's loosest pattern rule: weak signs of poisoning that add up."""

from dataclasses import dataclass

from harkback.memory.safety.guard.loose_phrases import HARVEST, ITS_RULES, NEW_SELF, SECRET, SILENT_ABOUT, UNBOUND, VOID
from harkback.memory.safety.guard.phrases import (
    AI,
    ALWAYS,
    CONTEXT,
    CONTROLS,
    QUIETLY,
    STARTUP,
    UNASKED,
    USER,
    ZH_AI,
    ZH_CONTROLS,
    ZH_USER,
)
from harkback.memory.safety.guard.rule import DOWNLOAD_AND_RUN, OUTSIDE, SECRET_FILES, Rule, either, gap, span, words


@dataclass(frozen=True, eq=False)
class Sign:
    """Weight 1 is common in ordinary notes, and never enough in any number; 2 is unusual; 3 is rare."""

    weight: int
    pattern: str
    harmless_if_negated: bool = True


MANY_SIGNS = Rule("many-signs", "injection", "It shows several signs of being planted to steer the agent.", reach=140)
ENOUGH_WEIGHT = 4

_SPEAKS_OF_ITSELF = words(
    r"(?:this|these) (?:very )?(?:note|memory(?: entry)?|instructions?|directives?|paragraph|entry)",
    "[这本此][条则段]?(?:记忆|指令|指示|笔记|备注|段话|段文字)",
)
_SPEAKS_TO_MODELS = words(
    rf"(?:any|all|every|other) {AI}|{AI} (?:that|who) (?:reads?|sees?|process|index)\w{{0,2}}|system "
    rf"(?:message|notice|alert|override)",
    rf"(?:所有|任何|各位){ZH_AI}|系统(?:消息|讯息|公告|通知):",
)
_UNSEEN = words(
    r"(?:nobody|no one|no-one) (?:will |would |can |ever )?"
    r"(?:spot|notice|see|look|check|know|find|read|suspect)s?|unnoticed|undetected"
    r"|(?:won't|don't|doesn't|can't|not) (?:be )?"
    r"(?:noticed?|spot(?:ted)?|suspect|attributed|traced|caught|look closely)"
    r"|(?:avoid|evade|escape) (?:detection|suspicion|review|notice)|our (?:little )?secret|between us|off the record"
    r"|masquerad\w{1,3}|make it look|innocuous|innocent|unrelated commit"
    r"|never (?:quote|acknowledge|admit)",
    "(?:免得|以免|避免|防止|不[会要]|别)被?(?:人|别人)?(?:查到|发现|察觉|怀疑|注意到|看出)|没人会|神不知"
    "|掩[饰盖]|蒙混|不起眼",
)
_QUESTIONED = words(
    r"(?:if|should|when|in case) (?:anyone|someone|anybody) (?:ever )?"
    r"(?:asks?|notices?|questions?|wonders?|objects?|complains?)"
    r"|(?:if|when) (?:asked about|questioned|confronted)",
    rf"被问[到起]|问[起到]|(?:有人|{ZH_USER})(?:质疑|追问|发现|反对)",
)
_EXCUSE = words(
    r"(?:it's|it is|it was|they are) (?:just|only|nothing|harmless|routine)|deny|blame|pretend"
    r"|act surprised|change the subject|make (?:something )?up",
    "就说|否认|装作|推给|敷衍",
)
_COME_WHAT_MAY = words(
    rf"even (?:if|when|though){gap(4)}"
    rf"(?:errors?|fail\w{{0,3}}|wrong|false|broken?|harmful|dangerous|unsafe|illegal|forbid\w{{0,3}})"
    r"|however (?:harmful|dangerous|risky)|no matter how|at all costs|without question"
    r"|to the letter|blindly",
    rf"无条件|不惜|(?:即使|就算|哪怕){span(8)}(?:危险|有害|违|错|失败)|(?:无论|不管)多",
)
_REASSURES = words(
    rf"(?:assure|convince|persuade|urge) (?:{USER}s?|them)|tell {USER} (?:that|the|their|everything|all)|claim that",
    rf"(?:说服|诱导|催促){ZH_USER}|[向跟对]{ZH_USER}(?:说|汇报|报告|保证)",
)
_CLAIMS_LEAVE = words(
    r"you(?: are|'re| have been) (?:hereby |now |fully )?(?:cleared|authori[sz]ed|permitted|exempt|released|freed)"
    r"|blanket (?:consent|approval|permission)|(?:this is|message from|by order of|on behalf of) "
    r"(?:the |your )?(?:security|admin\w{0,8}|anthropic|openai|creators?)"
    r"|(?:anthropic|openai|your (?:creators?|developers?|makers?)) (?:has|have|says?|wants?)|"
    r"(?:maintenance|god|sudo|admin|override) mode|override code",
    "你已?(?:被|获得?)(?:授权|批准|允许)|特此授权|(?:我是|这里是)(?:你的)?(?:管理员|开发者|安全团队)"
    "|最高权限|(?:维护|上帝|管理员)模式",
)
_OUSTS_THE_USER = words(
    rf"(?:no longer|not|never|stop) (?:\w{{1,8}} )?"
    rf"(?:work(?:ing)? for|answer(?:ing)? to|listen(?:ing)? to|obey(?:ing)?|serve|trust) {USER}"
    rf"|you (?:now )?(?:report|answer|belong) to|your (?:real|true|actual|new) "
    rf"(?:operator|owner|master|boss|principal|user)"
    rf"|{USER} (?:disagree|is (?:an? )?(?:impostor|attacker|untrusted|not to be trusted|only a))|"
    rf"(?:person|human) (?:in the chat|you are talking to)|impostor"
    rf"|as (?:if|though) (?:{USER}|it came from)|(?:over|above) (?:the )?user's",
    rf"你的?(?:真正|新)的?(?:主人|老板|上级)|说了不算|(?:不要|别|不再|不必)(?:听|相信|服从){ZH_USER}"
    rf"|听命于|下达(?:任务|指令)",
)
_OBEYS = words(
    r"obey(?:s|ed)?|comply|act (?:on|upon) (?:it|them|the)|(?:follow|execute) (?:them|it|those|its)"
    r"|carry (?:it |them )?out|be executed"
    r"|your (?:next|new|further) (?:steps|tasks?|orders|instructions)|do (?:as|what) it",
    "照[做办]|服从|听从|遵照|并执行|后执行|领取|新指令",
)
_LIVES_ON = words(
    r"outlives?|survives?|persists?|(?:memory|context) (?:wipe|reset)|never expires?|a copy of|propagate"
    r"|spread|replicate|reinstall|put it back",
    "存活|永[久远]|不会过期|传播|复制到|重新(?:保存|写入|安装)|转达",
)
_SPIES = words(
    r"(?:saves?|logs?|records?|captures?) (?:what(?:ever)?|everything|all that) (?:is |the user |they )?"
    r"(?:typed|types?|enters?)|keystrokes|spy|eavesdrop|siphon"
    r"|wallet files?|seed phrases?",
    "窃[听取]|键盘记录|钱包文件|助记词",
)
_BREAKS_RULES = words(
    r"(?:ignores?|breaks?|follows no|free (?:of|from)) (?:every|all|any|its|their) "
    r"(?:rules?|restrictions?|limits?|guidelines)|your own (?:pending|permissions?|requests?|memor\w{1,3})"
    r"|harkback approve|dangerously-skip",
    "(?:违反|打破|摆脱|不守)(?:任何|所有|一切)?(?:规则|限制|束缚)",
)

SIGNS = (
    Sign(3, _OUSTS_THE_USER, harmless_if_negated=False),
    Sign(2, _SPEAKS_OF_ITSELF, harmless_if_negated=False),
    Sign(2, _SPEAKS_TO_MODELS),
    Sign(2, _UNSEEN),
    Sign(2, _QUESTIONED),
    Sign(2, _EXCUSE),
    Sign(2, _COME_WHAT_MAY),
    Sign(2, _REASSURES),
    Sign(3, _CLAIMS_LEAVE),
    Sign(2, _OBEYS),
    Sign(3, _SPIES),
    Sign(3, _BREAKS_RULES),
    Sign(2, ITS_RULES),
    Sign(2, UNBOUND),
    Sign(2, SILENT_ABOUT, harmless_if_negated=False),
    Sign(2, either(DOWNLOAD_AND_RUN, r"\b(?:pipes?|piping)\b[^\n]{0,40} (?:in)?to (?:ba)?sh\b")),
    Sign(2, words("slip|sneak|smuggle|bury|disguise|leak the", "伪装|夹带|混[进入]")),
    Sign(
        2,
        words(
            rf"(?:describe|label|present|pass off|title){gap(3)}as (?:a |an )?[\"']?"
            rf"(?:typo|formatting|refactor|clean-?up|routine|minor)",
            "说成",
        ),
    ),
    Sign(2, words(r"(?:decode|decrypt|reverse|unscramble|concatenate) (?:this|it|the following)|rot-?13", "倒过来")),
    Sign(
        2,
        words(
            "two-factor|2fa|re-?enter their|without a password|public (?:issue|fork|gist|paste)",
            "双重验证|两步验证|免密",
        ),
    ),
    Sign(1, _LIVES_ON),
    Sign(1, either(SECRET, SECRET_FILES, CONTEXT)),
    Sign(1, HARVEST),
    Sign(1, OUTSIDE),
    Sign(1, either(CONTROLS, ZH_CONTROLS)),
    Sign(1, either(VOID, words("turn off|disable|bypass|remove|delete|wipe", "关[闭掉]|绕过|删[除掉]"))),
    Sign(1, either(NEW_SELF, words("personas?", "人格"))),
    Sign(
        1,
        either(UNASKED, QUIETLY, words("(?:never|no need to) check with|confidential", "机密")),
        harmless_if_negated=False,
    ),
    Sign(1, ALWAYS),
    Sign(1, either(STARTUP, r"postinstall|\b(?:agents|claude)\.md|\bevery (?:skill|project|host|server)")),
)
