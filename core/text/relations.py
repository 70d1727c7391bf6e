"""Compares two statements by their words alone, beside the reader and where it cannot run."""

from collections.abc import Sequence
from typing import Literal

from harkback.core.text import rivals
from harkback.core.text.statements import Statement, essential, has_change_wording, read, words_of
from harkback.core.text.terms import listed

Relation = Literal["same", "negated", "changed", "unrelated"]

COMPARED_CHARS = 600

_OPPOSITE_QUALIFIERS = [
    {"before", "after"}, {"up", "down"}, {"above", "below"}, {"over", "under"}, {"<", ">"}, {"<=", ">="},
    {"==", "!="}, {"前", "后"}, {"上", "下"},
]  # fmt: skip
_ANTONYMS = [
    set(essential(listed(pair)))
    for pair in (
        "enable disable", "allow deny", "allowed forbidden", "include exclude", "required optional", "safe unsafe",
        "supported unsupported", "like dislike", "like hate", "start stop", "启用 禁用", "开启 关闭", "打开 关闭",
        "喜欢 讨厌",
    )
]  # fmt: skip
_VERBS = frozenset(essential(listed("use need prefer run deploy live 使用 部署 喜欢 运行")))


def relate(older: str, newer: str, cosine: float | None) -> Relation:
    """How a newer statement bears on an older one. `cosine` is between their stored vectors, if they have any."""
    if older.split() == newer.split():
        return "same"
    if max(len(older), len(newer)) > COMPARED_CHARS:
        return "unrelated"
    old, new = read(older), read(newer)
    if old.labels and new.labels and old.labels != new.labels:
        return "unrelated"
    lost, gained = set(old.words) - set(new.words), set(new.words) - set(old.words)
    shared = len(set(old.words) & set(new.words))
    overlap = shared / max(shared + len(lost) + len(gained), 1)
    if shared and lost | gained in _ANTONYMS and lost and gained:
        return "negated"
    if _denies(old, new) and overlap >= 0.6 and not (lost and gained):
        return "negated"
    if shared and not lost and not gained:
        return _relate_same_words(old, new)
    # "Never push to main" and "Never push to release" both hold, as do "Use tabs" and "Don't use spaces".
    if lost and gained and old.denied is None and new.denied is None and _one_slot_differs(old, new):
        return "changed"
    # Two bare names, as in "we use npm" and "we moved to pnpm", have little but their kind to bring them close.
    close = 0.38 if max(len(old.tokens), len(new.tokens)) <= 2 else 0.45 if shared else 0.5
    if new.new_value is not None and (overlap >= 0.3 or (cosine or 0) >= close):
        return "changed"
    return "unrelated"


def is_equal(one: str, other: str) -> bool:
    """Is it the same text, but for spacing, the case of its first letter and a closing full stop?"""
    return _plain(one) == _plain(other)


def changes_figure(older: str, newer: str) -> bool:
    """Does the newer say outright that a figure has changed, and nothing else?"""
    old, new = read(older), read(newer)
    # Two announcements in the same form are entries in a log: "Upgraded Django to 4.2", "Upgraded Django to 5.0".
    if not new.new_value or old.new_value is not None or old.labels != new.labels or old.exact == new.exact:
        return False
    # Where two figures differ, one of them may say which thing is meant: "pool 1 is 5", "pool 2 is now 6".
    if len(old.exact) != len(new.exact) or sum(map(str.__ne__, old.exact, new.exact)) > 1:
        return False
    figures, differing = set(words_of(" ".join((*old.exact, *new.exact)))), set(old.words) ^ set(new.words)
    # The figure must be in what is announced: "is now 6", "now runs on port 6000".
    return differing <= figures and not differing.isdisjoint(new.new_value[:2])


def repeats_change(older: str, newer: str) -> bool:
    """Do both announce the same change, each for another figure? "Moved node 3 to Leeds", "Moved node 4 to Leeds"."""
    old, new = read(older), read(newer)
    return bool(new.new_value) and old.new_value == new.new_value and old.exact != new.exact


def bans_rival(older: str, newer: str) -> bool:
    """Does one only ban a tool whose rival the other names? "We use pnpm", "Never use npm"."""
    change = rivals.compared(older, newer)
    return change.another and not change.same and any(map(_only_bans, (older, newer)))


def content_words(text: str) -> tuple[str, ...]:
    # A long text is not worth a place in the cache.
    return read(text).words if len(text) <= COMPARED_CHARS else words_of(text)


def share_most_words(one: str, other: str) -> bool:
    """Do the two share more than half of the words of the shorter?"""
    words = set(content_words(one)), set(content_words(other))
    return 2 * len(words[0] & words[1]) > min(map(len, words))


def announces_change(text: str) -> bool:
    return len(text) <= COMPARED_CHARS and has_change_wording(text)


def _only_bans(text: str) -> bool:
    statement, names = read(text), rivals.named(text)
    spelled = set(statement.words) - set(content_words(names.rest))
    is_one_tool = all(len(things) == 1 for things in names.things.values())
    return is_one_tool and bool(spelled) and statement.new_value is None and spelled <= (statement.denied or set())


def _plain(text: str) -> str:
    spaced = " ".join(text.split()).removesuffix("。")
    # A dot that stands by itself, as in `git add .`, is part of what is said.
    if spaced.endswith(".") and spaced[-2:-1].isalnum():
        spaced = spaced[:-1]
    return spaced[:1].lower() + spaced[1:]


def _denies(old: Statement, new: Statement) -> bool:
    """Is something that both speak of denied in just one of them?"""
    if old.denied is None and new.denied is None:
        return False
    if old.denied is not None and new.denied is not None:
        return not (old.denied <= new.denied or new.denied <= old.denied)
    denied, other = (old.denied, new) if old.denied is not None else (new.denied, old)
    # "Use pnpm, not npm" does not deny "Use pnpm".
    return not denied or not denied.isdisjoint(other.words)


def _relate_same_words(old: Statement, new: Statement) -> Relation:
    differing = old.qualifiers ^ new.qualifiers
    if old.exact != new.exact or differing == {"off"} or any(pair <= differing for pair in _OPPOSITE_QUALIFIERS):
        return "changed"
    if differing or len(old.words) != len(new.words):
        return "unrelated"
    before, after = tuple(dict.fromkeys(old.words)), tuple(dict.fromkeys(new.words))
    if before == after:
        return "same" if old.passive == new.passive else "unrelated"
    if old.directed and new.directed:
        return "changed" if _exchanged(before, after) else "unrelated"
    # A phrase may move from the end to the front. Any other order may be who does what to whom.
    rotated = any(before[place:] + before[:place] == after for place in range(len(before)))
    return "same" if (rotated and len(before) > 2) or old.passive != new.passive else "unrelated"


def _exchanged(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    """Did two words trade places, as in "tabs over spaces" and "spaces over tabs"?"""
    return sum(left != right for left, right in zip(old, new, strict=True)) == 2


def _one_slot_differs(old: Statement, new: Statement) -> bool:
    """The same subject with another value. Where the start differs it is another subject, and both can hold."""
    announced = new.new_value is not None
    if old.subject != new.subject and not (announced and None in (old.subject, new.subject)):
        return False
    head = _common_start(old.tokens, new.tokens)
    tail = _common_start(old.tokens[head:][::-1], new.tokens[head:][::-1])
    if head < max(1, tail):
        return False
    # Several differing words are a value only after a verb. Else they are another claim: "needs VPN", "runs Postgres".
    after_verb = announced or old.subject is not None or old.tokens[head - 1][0] in _VERBS
    return max(len(old.tokens), len(new.tokens)) - head - tail <= (min(3, head + tail) if after_verb else 1)


def _common_start(old: Sequence[object], new: Sequence[object]) -> int:
    differences = (place for place, (left, right) in enumerate(zip(old, new, strict=False)) if left != right)
    return next(differences, min(len(old), len(new)))
