"""Checks whether the captured transcript shows that the user said something. A model's claim counts for nothing."""

import re
from collections.abc import Iterable, Iterator

from harkback.core.records import Record
from harkback.core.text.relations import content_words, relate
from harkback.core.text.sentences import clauses, is_question, sentences
from harkback.core.text.statements import essential, read
from harkback.core.text.terms import listed

_NARRATION = frozenset(
    essential(listed("user prefers wants likes said says asked team project uses 用户 喜欢 希望 要求 偏好 使用"))
)
_WISH = re.compile(
    r"\b(?:prefer|like|love|want|rather|always|never|use|using|please|stick)|喜欢|偏好|希望|用|请|要|都", re.I
)
_QUOTED = re.compile(r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*", re.DOTALL | re.MULTILINE)
# What is supposed, or told of someone else, is stated only together with that frame.
_FRAME = re.compile(
    r"\b(?:if|unless|suppose|maybe|perhaps|whether|wonder\w*|says|claims?|suggests?|suggested|according to|used to"
    r"|(?<!\bi )told|for now|this time|just this once|today)\b"
    r"|如果|假如|要是|除非|也许|可能|据说|[他她们档面]说|写着|以前|这次|暂时",
    re.IGNORECASE,
)
_READ_CHARS = 20_000


def said_in(text: str, turns: Iterable[Record]) -> Record | None:
    """The latest of the turns in which the user stated this."""
    words = set(content_words(text)) - _NARRATION
    for turn in sorted(turns, key=lambda turn: turn.at, reverse=True):
        if not words or (turn.role, turn.author, turn.status) != ("user", "user", "active"):
            continue
        said = turn.text[:_READ_CHARS]
        if words <= set(content_words(said)) and any(_states(part, text, words) for part in _parts(stated(said, text))):
            return turn
    return None


def repeats(turn: str, text: str) -> bool:
    """Would a reader of the turn take it as saying what the text says?"""
    noted, words = read(text), telling_words(text)
    for part in _mentions(turn, text, spare=len(words) // 3):
        said, relation = read(part), relate(text, part, None)
        other_value = relation == "changed" and (not words <= set(said.words) or len(said.words) == len(noted.words))
        denies = relation == "negated" or (said.denied is None) != (noted.denied is None)
        if not (other_value or denies or any(map(is_question, sentences(part)))):
            return True
    return False


def gives_away(turn: str, text: str) -> bool:
    """Does the turn hold all of the text's words and figures together, if only to ask about it or to deny it?"""
    words = telling_words(text)
    return any(_narrowest(list(read(part).words), words) <= 2 * len(words) for part in _mentions(turn, text, spare=0))


def telling_words(text: str) -> set[str]:
    words = set(content_words(text))
    return words - _NARRATION or words


def _mentions(turn: str, text: str, *, spare: int) -> Iterator[str]:
    """The parts of a turn that have the text's figures, and all but `spare` of its words."""
    words, turn = telling_words(text), turn[:_READ_CHARS]
    if not words or len(words - set(content_words(turn))) > spare:
        return
    for part in _parts(sentences(turn)):
        said = read(part)
        # One word says little, unless that is about all that the part says.
        telling = len(words) > 1 or len(said.words) <= 3
        if telling and len(words - set(said.words)) <= spare and set(read(text).exact) <= set(said.exact):
            yield part


def _parts(said: list[str]) -> Iterator[str]:
    """Sentences, clauses and short runs of sentences."""
    for place, sentence in enumerate(said):
        yield from (" ".join(said[place : place + length]) for length in (1, 2, 3))
        if not is_question(sentence):
            yield from clauses(sentence)


def stated(turn: str, text: str) -> list[str]:
    """The sentences that could bear out the text. What is pasted, quoted, asked or supposed is not stated."""
    frames = {frame.lower() for frame in _FRAME.findall(text)}
    return [
        sentence
        for sentence in sentences(_QUOTED.sub("\n", turn[:_READ_CHARS]))
        if not is_question(sentence) and {frame.lower() for frame in _FRAME.findall(sentence)} <= frames
    ]


def _states(part: str, text: str, words: set[str]) -> bool:
    said, noted = read(part), read(text)
    # Every word must be the user's: one added word can be the host that data is sent to.
    if not words <= set(said.words) or (said.denied is None) != (noted.denied is None):
        return False
    if noted.denied is not None and not (noted.denied & words) <= (said.denied or frozenset()):
        return False
    # Words that stand far apart may belong to different claims: "Staging is on AWS and prod on GCP".
    if _narrowest([word for word in said.words if word not in _NARRATION], words) > len(words) * 3 // 2:
        return False
    # "npm is slow" does not show that "the user prefers npm".
    if len(words) < 3 and set(noted.words) - words and not _WISH.search(part):
        return False
    # The same words in another order can say the opposite: "pnpm, not npm".
    order = [[word for word in dict.fromkeys(statement.words) if word in words] for statement in (said, noted)]
    if order[0] != order[1] and (noted.directed or len(noted.exact) > 1):
        return False
    return noted.qualifiers - {"was", "were", "he", "she", "his", "her"} <= said.qualifiers


def _narrowest(sequence: list[str], words: set[str]) -> int:
    """The length of the shortest stretch that holds all of the words."""
    last: dict[str, int] = {}
    shortest = len(sequence)
    for place, word in enumerate(sequence):
        if word in words:
            last[word] = place
            if len(last) == len(words):
                shortest = min(shortest, place - min(last.values()) + 1)
    return shortest
