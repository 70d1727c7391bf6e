"""Recognises prompts that have no topic of their own, and prompts that tell nothing that lasts."""

import re

from harkback.core.text.terms import analyse, listed, topical

_SMALL_TALK = frozenset(
    listed(
        """ok okay k kk yes yeah yep yup nope sure thanks thank thx ty cheers hi hello hey bye goodbye morning night
        good great nice cool perfect awesome excellent fine right alright correct exactly lgtm done go ahead continue
        carry proceed keep going next retry try stop wait hold sounds looks look makes sense got see understood agreed
        lot works worked well job hmm oh ah wow sorry never mind nevermind now pls one sec moment really appreciate
        好 行 嗯 对 谢谢 多谢 感谢 谢 辛苦 继续 接着 你好 您好 再见
        收到 明白 知道 懂 不错 太好了 完美
        没 问题 开始 下 一步 等等 稍 等 停 重试 试试 一次 哈哈 啦 来 做 先 看起来"""
    )
)
_ROUTINE = _SMALL_TALK | frozenset(
    listed(
        """commit push pull merge rebase pr branch main master stage change diff run rerun build lint test check format
        type fix finish create open new plan present step task show display summary summarise status update still
        either way nothing happen fail failure error broken wrong result data output
        提交 推送 合并 分支 代码 运行 跑 测试 检查 构建 修复 完成 新建 计划 方案 总结 还是 不行 报错 失败 结果"""
    )
)
_INQUIRY = re.compile(r"\b(?:how|why|what|when|where|which|who)\b|怎么|什么|如何|哪|谁|多少", re.IGNORECASE)
_REFERRING = re.compile(
    r"\b(?:it|that|this|those|these|them|there|same|too|instead)\b|^\W*(?:and|what about|how about|also)\b"
    r"|它|这个|那个|这样|同样|^那|呢\W*$",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r"(?:[^\n.!?。！？]|[.!?](?=\S))+[.!?。！？]?")
"""Unlike a query's, these are of any length: the rest of a long order would not read as one."""
_ERRAND = re.compile(
    r"\W*(?:(?:hey \w+|ok|okay|now|then|also|first|next|and|so|just|please|finally)\W+)*"
    r"(?:(?:can|could|would) you|let'?s|i (?:want|need|would like) you to|use (?:the \w+|\w+) tool|do not|"
    r"fix|create|inspect|read|write|add|run|implement|make|reply|respond|check|look|update|call|open|show|tell|say|"
    r"evaluate|search|have a look|"
    r"explain|find|list|review|refactor|remove|delete|rename|try|investigate|help|print|answer|give|summari[sz]e|stop|"
    r"帮我|请|麻烦|看一?下|修一?下|改一?下|写一?个|加一?个)(?![a-z])"
    r"|.*(?:\b(?:still|not working|doesn'?t work|nothing happens|is showing up)\b|还是不行|没反应)",
    re.IGNORECASE,
)
_LASTING = re.compile(
    r"\b(?:always|never|every|whenever|remember|prefer|because|from now on|instead of|rather than|make sure|"
    r"before|unless|must|convention|in this (?:repo|project))\b|记住|以后|每次|总是|一律|不要|必须|因为",
    re.IGNORECASE,
)


def is_errand(turn: str) -> bool:
    """Is a user's turn nothing but orders, questions and complaints about the moment? It was for that session."""
    if len(turn) > 600 or _LASTING.search(turn):
        return False
    sentences = map(str.strip, _SENTENCE.findall(turn))
    return all(part.endswith(("?", "？")) or _ERRAND.match(part) or is_small_talk(part) for part in sentences)


def opens_with_errand(turn: str) -> bool:
    return bool(_ERRAND.match(turn[:200].partition(". ")[0])) and not _LASTING.search(turn)


def is_small_talk(prompt: str) -> bool:
    return len(prompt) < 200 and _SMALL_TALK.issuperset(topical(analyse(prompt).words))


def is_routine(prompt: str) -> bool:
    """Is it mostly in words that fit any task, as "commit and push" and "still not working" are, and no inquiry?"""
    words = topical(analyse(prompt).words) if len(prompt) < 200 and not _INQUIRY.search(prompt) else []
    return sum(word in _ROUTINE for word in words) > 0.7 * len(words)


def is_follow_up(prompt: str) -> bool:
    """Is it too short to stand alone, and does it point back at something?"""
    return len(prompt) < 100 and len(topical(analyse(prompt).words)) <= 3 and bool(_REFERRING.search(prompt))
