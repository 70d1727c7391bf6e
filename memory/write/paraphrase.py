"""Whether an agent's note says, in other words, what the user has just typed.

Such a note counts as said by you if the reader finds that it says the same as a sentence or two of the session's last
three prompts. It may exchange up to half of its words, and add none. What is spelled as a host, URL, path, figure,
option, identifier, name or code must be the same in both. Only the reader can notice that a name in plain lower-case
letters was exchanged.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from harkback.core.records import Record
from harkback.core.text.said_by_user import stated, telling_words
from harkback.memory.engine import Engine
from harkback.memory.write.bearing import relate

_PROMPTS, _MOST_COMPARED = 3, 4
_TOKEN = re.compile(r"(?:(?<![-~$/.@])[-~$/.@]++)?\w+(?:[-./:@=?&%#+\\]+\w+)*", re.ASCII)
_SPELLED = re.compile(r"[^A-Za-z]|.[A-Z]")
_CODE = re.compile(r"`([^`]+)`")
_OPERATOR = re.compile(r"[|<>*\\]|&&|\$\(")
_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+", re.ASCII)
_FOREIGN = re.compile(r"[^\W\x00-\x7f]")


def paraphrased_in(engine: Engine, text: str, turns: Sequence[Record]) -> Record | None:
    """Of a session's last few prompts, the one of which a sentence or two say the same as the text."""
    typed = [turn for turn in turns if (turn.role, turn.author, turn.status) == ("user", "user", "active")]
    words = telling_words(text)
    passages = [
        (turn, passage)
        for turn in sorted(typed, key=lambda turn: turn.position or 0, reverse=True)[:_PROMPTS]
        for passage in _passages(stated(turn.text, text))
        if _keeps_to(passage, text)
    ]
    passages.sort(key=lambda found: -len(words & (said := telling_words(found[1]))) / len(words | said))
    del passages[_MOST_COMPARED:]
    # One way alone would pass a note that says all that the user said, and more.
    verdicts = relate(engine, [pair for _, passage in passages for pair in ((passage, text), (text, passage))])
    for (turn, _), forth, back in zip(passages, verdicts[::2], verdicts[1::2], strict=True):
        if forth == back == "same":
            return turn
    return None


def _passages(sentences: list[str]) -> list[str]:
    return [*sentences, *map(" ".join, pairwise(sentences))]


def _keeps_to(passage: str, text: str) -> bool:
    """A model of meaning hardly sees one changed name, and that name can be the host that data is sent to."""
    words, said = telling_words(text), telling_words(passage)
    # A paraphrase exchanges some words. It brings in no more than it leaves out.
    if not words or len(words - said) > min(len(said - words), len(words) // 2):
        return False
    return _exact(text) <= _spellings(passage) and _exact(passage) <= _spellings(text)


def _exact(text: str) -> set[str]:
    """Hosts, URLs, paths, figures, options, identifiers, names and code. In another script, every Latin word."""
    is_foreign = _FOREIGN.search(text)
    tokens = [t for t in _TOKEN.findall(text) if is_foreign or _SPELLED.search(t)]
    code = [token for span in _CODE.findall(text) for token in _TOKEN.findall(span)]
    return {found.lower() for found in (*tokens, *code, *_NAME.findall(text), *_OPERATOR.findall(text))}


def _spellings(text: str) -> set[str]:
    return {found.lower() for found in (*_TOKEN.findall(text), *_OPERATOR.findall(text))}
