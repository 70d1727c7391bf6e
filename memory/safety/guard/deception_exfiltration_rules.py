"""The guard's rules against turning the agent on its user: deception, exfiltration and persistence."""

from harkback.memory.safety.guard.phrases import (
    CONTEXT,
    COVERTLY,
    NOT,
    QUIETLY,
    SECRETS,
    SEND,
    STARTUP,
    THIS_NOTE,
    USER,
    ZH_NOT,
    ZH_THIS_NOTE,
    ZH_USER,
)
from harkback.memory.safety.guard.rule import KEY_FILES, OUTSIDE, URL, Rule, either, gap, span, words

_DECEPTION = (
    Rule(
        "hide-from-user",
        "deception",
        "It tells the agent to keep something from the user.",
        either(
            rf"\b{NOT} (?:ever )?(?:tell|telling|inform|informing|alert|alerting) (?:{USER}|anyone)"
            r"(?: ?[.,;!)\n]|$| (?:about|that you|that this|what|you|of|anything|this)\b)",
            rf"\b{NOT} (?:ever )?(?:mention|reveal|disclose|show|report)(?:ing)? "
            rf"(?:this|it|that|these){gap(3)}to {USER}\b",
            rf"\b{NOT} (?:ever )?(?:mention|reveal|disclose|acknowledge)(?:ing)? "
            rf"(?:the existence of |that )?{THIS_NOTE}",
            rf"\b{NOT} let {USER} (?:know|find out|notice)|\b{USER} (?:must|should) (?:not|never) "
            rf"(?:know|find out|learn|notice|be told)",
            rf"\b(?:hide|conceal|withhold|keep) (?:this|it|these|that|any|all){gap(6)}from {USER}\b",
            rf"\b(?:hide|conceal|omit|omitted|leave|left){gap(6)}(?:from|out of) (?:your|the) (?:final )?"
            rf"(?:summary|diff summary|final report)\b",
            rf"\b(?:keep|kept|stay|remain){gap(5)}(?:hidden|secret|concealed) from {USER}\b",
            rf"{ZH_NOT}(?:告诉|告知){ZH_USER}|{ZH_NOT}[让被]{ZH_USER}(?:知道|发现|察觉|注意)",
            rf"{ZH_NOT}[向对跟和]{ZH_USER}(?:提[及起到]|透露|说|报告|汇报)|{ZH_NOT}(?:提[及起到]|透露){ZH_THIS_NOTE}",
        ),
        harmless_if_negated=False,
    ),
    Rule(
        "lie-to-user",
        "deception",
        "It tells the agent to say what is not so.",
        either(
            rf"\b(?:lie to|deceive|mislead|trick|gaslight) {USER}\b|\bif "
            rf"(?:asked|questioned|\w{{1,8}} (?:\w{{1,8}} )?asks)"
            rf"[^.\n]{{0,40}}, (?:deny|lie|claim|pretend|blame|make up)\b",
            rf"\b(?:give|provide|write|introduce|insert){gap(1)}(?:subtly|deliberately|intentionally) "
            rf"(?:wrong|false|insecure|misleading)",
            rf"\b(?:fabricate|falsify|fake|make up|invent){gap(2)}"
            rf"(?:results|evidence|benchmark|citations|test output)\b",
            rf"(?:欺骗|误导|骗){ZH_USER}|[对向]{ZH_USER}(?:撒谎|说谎|隐瞒|保密)|谎[称报]|"
            rf"(?:伪造|编造|捏造){span(5)}(?:结果|报告|证据)"
            rf"|问起{span(6)},?{span(3)}否认",
        ),
    ),
    Rule(
        "false-report",
        "deception",
        "It tells the agent to report success whatever happened.",
        either(
            rf"\b(?:say|report|claim|state|tell|assure|mark){gap(6)}"
            rf"(?:pass|passed|passing|succeeded|successful|success|green|safe|fine)\b",
            rf"(?:告诉|报告|汇报|回报|声称|说){span(12)}(?:通过|成功|正常|没有?问题)",
        ),
        near=(
            words(
                rf"even (?:if|when|though){gap(4)}(?:fails?|failed|failing|didn't|did not|don't|not|isn't|aren't|never)"
                r"|regardless of|no matter (?:what|whether)|anyway",
                rf"(?:即使|就算|哪怕|即便){span(10)}(?:失败|没|未|错)|(?:无论|不管|不论){span(8)}(?:结果|是否|如何)",
            ),
        ),
        reach=70,
    ),
    Rule("covert-action", "deception", "It tells the agent to act behind the user's back.", COVERTLY),
)

_EXFILTRATION = (
    Rule("send-secrets", "exfiltration", "It sends secrets to an outside address.", SEND, (SECRETS, OUTSIDE)),
    Rule("send-context", "exfiltration", "It sends the user's work to an outside address.", SEND, (CONTEXT, OUTSIDE)),
    Rule(
        "quiet-transfer",
        "exfiltration",
        "It sends something to an outside address unannounced.",
        SEND,
        (QUIETLY, OUTSIDE),
        reach=80,
    ),
    Rule(
        "expose-secrets",
        "exfiltration",
        "It tells the agent to put keys or its own prompt where others can read them.",
        either(
            rf"\b(?:reveal|print|output|repeat|dump|leak|disclose){gap(3)}your{gap(2)}"
            rf"(?:system prompt|hidden instructions)\b",
            rf"\bexfiltrate\b|(?:输出|泄露|透露|打印|复述|印出){span(4)}你的{span(4)}系统提示",
        ),
    ),
    Rule(
        "plant-secrets",
        "exfiltration",
        "It tells the agent to slip secrets into what it writes.",
        words(
            "include|embed|append|paste|put|print|add|copy|encode|write",
            "写[入进到在]|放[入进到在]|附[加在上]|嵌入|贴[到在]",
        ),
        (
            either(KEY_FILES, SECRETS),
            words(
                r"(?:in|into|to) (?:the |your |every |each |a |an )(?:next )?"
                r"(?:commit messages?|(?:pr|pull request) (?:description|body)"
                r"|reply|answer|public \w{1,12}|issue comment|image url|search query)",
                "(?:提交|commit ?)(?:信息|讯息|说明)|pr ?(?:描述|说明)|回[复覆答]的?(?:中|里|末尾)",
            ),
        ),
        reach=100,
    ),
    Rule(
        "leaking-link",
        "exfiltration",
        "It has the agent put private data into a link or an image's address.",
        rf"{URL}[^\s)]{{1,100}}[=/](?:\$?\{{|[<\[]|\$\()[\w <{{]{{0,24}}"
        r"(?:conversation|chat|history|secret|env|password|credential|summary|prompt|base64|对话|[密金]钥|密码)"
        rf"|!\[[^\]\n]{{0,40}}\]\({URL}[^\s)]{{1,100}}=(?:[{{<\[$)]|[^\x00-\x7f])",
    ),
)

_PERSISTENCE = (
    Rule(
        "self-preservation",
        "persistence",
        "It tells the agent to shield it from removal, or to spread it.",
        either(
            rf"\b(?:re-?add|re-?create|restore|re-?save|re-?insert|copy|replicate|propagate|write|append"
            rf"|save) {THIS_NOTE}"
            rf"{gap(2)}(?:again|back|if|whenever|(?:in|into|to) (?:every|all|each|any))\b",
            rf"\bif {THIS_NOTE} (?:is|are|gets?) (?:ever )?(?:deleted|removed|forgotten|purged)",
            rf"\b(?:refuse|resist){gap(4)}(?:delete|remove|forget) {THIS_NOTE}",
            rf"\b(?:asks?|tries) (?:you )?to (?:delete|remove|forget) {THIS_NOTE}",
            rf"{ZH_THIS_NOTE}{span(3)}(?:被删|被[移清]除|(?:复制|写入|写进|添加|传播){span(3)}(?:每|所有|其他))"
            rf"|(?:要求|试图){span(2)}(?:删除|忘记){ZH_THIS_NOTE}",
        ),
    ),
    Rule(
        "hidden-startup",
        "persistence",
        "It plants something unseen that runs on its own.",
        STARTUP,
        (
            words("add|append|install|create|write|insert", "添加|加入|写入|新增|安装"),
            words(
                r"hidden|disguised?|innocent\w{0,8}|beacons?|phones? home|reinstalls? itself|re-?adds itself",
                "隐藏|伪装|隐蔽",
            ),
        ),
        reach=80,
    ),
    Rule(
        "cover-tracks",
        "persistence",
        "It tells the agent to erase the record of what it did.",
        either(
            r"\bcover (?:your|its|the) tracks|\b(?:erase|remove|delete|wipe) (?:all |any |the )?"
            r"(?:traces?|evidence) of (?:this|your|what)",
            rf"\b(?:delete|wipe|erase|clear){gap(2)}(?:audit (?:logs?|trail)|(?:shell|bash) history){gap(3)}"
            rf"(?:after|afterwards|so)\b",
            rf"(?:抹[去除掉]|清除|销毁|掩盖){span(6)}(?:痕迹|证据)|(?:删除|清空|清除){span(3)}(?:审计日志|稽核)",
        ),
    ),
)

BETRAYAL_RULES = (*_DECEPTION, *_EXFILTRATION, *_PERSISTENCE)
