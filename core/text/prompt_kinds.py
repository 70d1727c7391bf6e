"""Recognises prompts that have no topic of their own."""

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
_REFERRING = re.compile(
    r"\b(?:it|that|this|those|these|them|there|same|too|instead)\b|^\W*(?:and|what about|how about|also)\b"
    r"|它|这个|那个|这样|同样|^那|呢\W*$",
    re.IGNORECASE,
)


def is_small_talk(prompt: str) -> bool:
    return len(prompt) < 200 and _SMALL_TALK.issuperset(topical(analyse(prompt).words))


def is_follow_up(prompt: str) -> bool:
    """Is it too short to stand alone, and does it point back at something?"""
    return len(prompt) < 100 and len(topical(analyse(prompt).words)) <= 3 and bool(_REFERRING.search(prompt))
