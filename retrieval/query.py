"""What is looked for: the part of a prompt that asks, its terms, and the times that it names.

- A prompt of up to 900 bytes is used whole. Of a longer one, about 420 bytes are kept from its first and last 6,000
  characters: questions and prose near either end, and error lines.
- English and Russian words are stemmed. `getUserName`, `get_user_name` and "user name" match each other. Paths,
  versions and error codes are found whole and by their parts.
- Accents, full-width forms and Traditional Chinese are folded. Chinese is cut into words by jieba. Japanese and Korean
  are matched by pairs of characters, without their grammar.
- An unknown identifier, or an unknown word of a two-word query, is corrected if one edit makes it known.
- "last week", "in March", "3 days ago", "上周三" and dates lift records from that time, and hide no others.
- A speaker's name lifts that speaker's turns.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from harkback.core.clock import to_ticks
from harkback.core.text.date_phrases import read_windows
from harkback.core.text.sentences import is_question, sentence_spans
from harkback.core.text.terms import analyse, fold, simplify, topical
from harkback.indexing.passage_table import term_hash

ORDINARY_BYTES = 900
"""A prompt up to this size, about 150 English words or 300 Chinese characters, is encoded whole."""

_FOCUS_BYTES = 420
_SCANNED_CHARS = 6000
_CALL_CHARS = 240
_MOST_TERMS = 64
_FAILURE_WORTH = 1.8
_SENTENCE_CHARS = 300
_MACHINE = re.compile(r"[\d=_/\\|<>{}\[\]():;#$@*]")
_REQUEST = re.compile(r"^(?:please|fix|help|how to)\b|帮我|请|怎么|如何", re.IGNORECASE)
_FAILURE = re.compile(r"error|exception|fatal|panic|failed|denied|refused|错误|失败|异常", re.IGNORECASE)
_NAME = re.compile(r"(?<![A-Za-z_/.-])([A-Za-zÀ-ɏЀ-ӿ]+)(['’]s)?(?![A-Za-z_/-])")
_IDENTIFIER = re.compile(r"\b[A-Za-z]\w*(?:[a-z][A-Z]|[A-Za-z][_.-][A-Za-z])\w+", re.ASCII)


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    words: list[str]
    pairs: list[str]
    windows: list[tuple[int, int, float]]
    """The start and end, in ticks, and the weight of each period that it names."""
    grammar: int
    """How many words of grammar it has. None suggests a search by keywords."""
    sentences: dict[str, int]
    """The number of the sentence that each word first stands in, if there are several."""
    speakers: tuple[int, ...] = ()
    """The hashes of the speakers that it names."""

    @property
    def correctable(self) -> list[str]:
        """The words to mend if the store does not know them. In prose, an unknown word is more often a new topic."""
        if len(self.words) <= 2:
            return self.words
        return analyse(" ".join(_IDENTIFIER.findall(self.text))).words


def understand(prompt: str, now: datetime) -> Query:
    text = focus(prompt)
    words, pairs = analyse(text)
    windows = read_windows(simplify(fold(text)), now)
    return Query(
        text=text,
        words=_distinct(topical(words) or words),
        pairs=_distinct(pairs),
        sentences=_by_sentence(text),
        grammar=len(words) - len(topical(words)),
        windows=[(to_ticks(start), to_ticks(end), weight) for start, end, weight in windows],
    )


def addressed(query: Query, names: Collection[str]) -> Query:
    """The query as it would be put to the speakers that it names, given as its words.

    People rarely say their own name. Left in, it would find the turns in which others greet them.
    """

    def as_you(found: re.Match[str]) -> str:
        words = analyse(found[1]).words
        return found[0] if not words or words[0] not in names else "your" if found[2] else "you"

    text = _NAME.sub(as_you, query.text)
    for name in names:
        text = text if name.isascii() else text.replace(name, "你")
    words, pairs = analyse(text)
    kept = _distinct(topical(words)) or query.words
    return Query(
        text, kept, _distinct(pairs), query.windows, query.grammar, query.sentences, tuple(map(term_hash, names))
    )


def focus(prompt: str) -> str:
    """Of a long prompt, the sentences that a person most likely typed, and the paste's error if there is room."""
    prompt = prompt.strip()
    if len(prompt) <= ORDINARY_BYTES and len(prompt.encode()) <= ORDINARY_BYTES:
        return prompt
    if len(prompt) > 2 * _SCANNED_CHARS:
        prompt = f"{prompt[:_SCANNED_CHARS]}\n{prompt[-_SCANNED_CHARS:]}"
    sentences = list(dict.fromkeys(_pieces(prompt)))
    worth = [_worth(sentence, min(place, len(sentences) - 1 - place)) for place, sentence in enumerate(sentences)]
    kept: list[int] = []
    size, floor = 0, min(max(worth, default=0) * 0.4, _FAILURE_WORTH)
    for place in sorted(range(len(sentences)), key=lambda place: -worth[place]):
        size += len(sentences[place].encode())
        if kept and (size > _FOCUS_BYTES or worth[place] < floor):
            break
        kept.append(place)
    return " ".join(sentences[place] for place in sorted(kept)) or prompt[:_FOCUS_BYTES]


def call_text(paths: Sequence[str], command: str, code: str) -> str:
    """What is searched for before a tool call: the start of its command, or of the code with its file."""
    lines = [line for line in dict.fromkeys(map(str.strip, (command or code)[:_SCANNED_CHARS].splitlines())) if line]
    return " ".join([*paths[:2], *lines])[:_CALL_CHARS] if lines else ""


def _pieces(text: str) -> list[str]:
    """Its sentences, and a long one in parts."""
    return [
        text[at : min(at + _SENTENCE_CHARS, stop)]
        for start, stop in sentence_spans(text)
        for at in range(start, stop, _SENTENCE_CHARS)
    ]


def _worth(sentence: str, from_edge: int) -> float:
    prose = max(0.0, 1 - 8 * len(_MACHINE.findall(sentence)) / len(sentence))
    asking = 2.0 if is_question(sentence) or _REQUEST.search(sentence) else 0.0
    failure = _FAILURE_WORTH if _FAILURE.search(sentence) else 0.0
    return max(failure, (0.2 + prose) * (0.5 + asking + 1.5 / (1 + from_edge)))


def _by_sentence(text: str) -> dict[str, int]:
    sentences = _pieces(text)
    numbered = reversed(list(enumerate(sentences))) if len(sentences) > 1 else ()
    return {word: number for number, sentence in numbered for word in analyse(sentence).words}


def _distinct(terms: list[str]) -> list[str]:
    return list(dict.fromkeys(terms))[:_MOST_TERMS]
