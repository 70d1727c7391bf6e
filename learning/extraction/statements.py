"""Makes whole statements of the sentences that the reader found lasting, in the speakers' own words."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from harkback.core.records import MemoryKind
from harkback.core.text import explicit
from harkback.core.text.prompt_kinds import is_small_talk
from harkback.core.text.relations import content_words
from harkback.learning.extraction import trimming
from harkback.models.encoders.exchange_reader import STATEMENT_KINDS, ExchangeReader, Reading
from harkback.models.encoders.reader_input import Exchange, Part, Sentence, typed_sentences

LASTING = 0.5
"""How likely a sentence must be to last."""
SURE = 0.65
"""Below this, an agent is told that it may have been only for the task."""
_HALF, _SETTLES, _BELONGS = 0.2, 0.25, 0.5
_BELONGS_TO_WHOLE = 0.85
"""What lasts by itself seldom needs a sentence of a reply."""
_SURE_KIND = 0.6
"""What the user agrees to is a decision, unless it is this likely to be a lesson or a rule."""
_MOST_CHARS = 500
_MOST_FROM_REPLIES = 3
_LEAST_WORDS = 2
_BULLET = re.compile(r"^(?:[-*•#]+\s+|\d{1,2}[.)]\s+|\d{1,2}、)")
_LABEL = r"(?:option |方案 ?)?([a-e1-5])"
_PICK = re.compile(rf"(?:go with |选 ?)?{_LABEL}\W*", re.IGNORECASE)
_OPTION = re.compile(rf"\W*{_LABEL}\**[:：.)、]\W*\w", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    kind: MemoryKind
    parts: frozenset[Part] = frozenset({"prompt"})
    """The turns of its exchange that it quotes, or that settle it."""
    chance: float = 1
    """That it lasts."""


def read(exchange: Exchange, reading: Reading, *, least: float) -> list[Statement]:
    """What the user says outright is kept, but for an order that the sentences before it show to be dictated."""
    reading = _with_choice(exchange, reading)
    found = [said for rows in _groups(reading, least) if (said := _statement(exchange, reading, rows))]
    typed = [(one.start, reading.lasting[row]) for row, one in enumerate(reading.sentences) if one.part == "prompt"]
    asked = outright(exchange.prompt, {start for start, chance in typed[1:] if chance < _HALF})
    orders = [said.text for said in asked if said.kind == "instruction"]
    found = [
        replace(one, kind="instruction") if one.kind == "decision" and any(text in one.text for text in orders) else one
        for one in found
    ]
    found = [replace(one, chance=1) if any(said.text in one.text for said in asked) else one for one in found]
    return found + [said for said in asked if not any(said.text in one.text for one in found)]


def outright(prompt: str, dictated: Container[int] = ()) -> list[Statement]:
    """All that is learned without the reader. `dictated` has the starts of sentences that are no orders."""
    found = []
    for start, stop, is_order in explicit.marked(prompt, typed_sentences(prompt)):
        text = _BULLET.sub("", prompt[start:stop])
        if not (is_order and start in dictated) and _stands_alone(text):
            found.append(Statement(text, "instruction" if is_order else "fact"))
    return found


def trimmed(reader: ExchangeReader, statement: Statement) -> Statement:
    """Without a request that came in the same breath. What was agreed to stays whole."""
    text = trimming.trimmed(reader, statement.text) if statement.parts == {"prompt"} else statement.text
    return replace(statement, text=text) if _stands_alone(text) else statement


def _with_choice(exchange: Exchange, reading: Reading) -> Reading:
    """Which option "B" or "2" picks is exact, and the reader often takes its neighbour."""
    picked = _PICK.fullmatch(exchange.prompt.strip())
    labels = [
        found[1].upper() if part == "before" and (found := _OPTION.match(exchange.before[start:stop])) else None
        for part, start, stop in reading.sentences
    ]
    if not picked or labels.count(label := picked[1].upper()) != 1:
        return reading
    known = [chance if own is None else own == label for own, chance in zip(labels, reading.belongs, strict=True)]
    return replace(reading, belongs=np.array(known, np.float32))


def _groups(reading: Reading, least: float) -> Iterator[list[int]]:
    """The rows of each statement. Sentences of the replies go with the first."""
    if not reading.sentences:
        return
    quotes_reply = any(
        one.part != "prompt"
        for one, chance in zip(reading.sentences, reading.belongs, strict=True)
        if chance >= _BELONGS
    )
    lasting = (reading.lasting >= least) | (reading.settles * quotes_reply >= _SETTLES)
    # Two neighbours may be the halves of one statement, and last only together: "not moment. date-fns".
    doubts = 1 - reading.lasting * (reading.lasting >= _HALF) * ~lasting
    second_halves = np.append(False, 1 - doubts[:-1] * doubts[1:] >= least)
    lasting |= second_halves | np.roll(second_halves, -1)
    if not lasting.any():
        return
    groups: list[list[int]] = []
    replies = []
    for row, sentence in enumerate(reading.sentences):
        if not lasting[row] and reading.belongs[row] < _BELONGS:
            continue
        if sentence.part != "prompt":
            replies.append(row)
        elif groups and (second_halves[row] or reading.opens[row] < 0.5):
            groups[-1].append(row)
        else:
            groups.append([row])
    replies = sorted(replies, key=lambda row: -reading.belongs[row])[:_MOST_FROM_REPLIES]
    for rows in groups:
        if lasting[rows].any():
            is_whole = (reading.lasting[rows] >= least).any()
            yield rows + [row for row in replies if not is_whole or reading.belongs[row] >= _BELONGS_TO_WHOLE]
            replies = []


def _statement(exchange: Exchange, reading: Reading, rows: Sequence[int]) -> Statement | None:
    def words(row: int) -> str:
        part, start, stop = reading.sentences[row]
        text = _BULLET.sub("", getattr(exchange, part)[start:stop])
        return text if part == "prompt" else text.replace("**", "")

    core = max(rows, key=lambda row: reading.lasting[row] + reading.settles[row])
    # A question that follows a statement is about the task, and would make the whole read as a question.
    rows = [row for row in rows if row <= core or words(row)[-1:] not in "?？"]
    kept, room = [], _MOST_CHARS
    for row in sorted(rows, key=lambda row: (row != core, -reading.belongs[row])):
        if len(words(row)) <= room:
            kept.append(row)
            room -= len(words(row))
    if core not in kept:
        return None
    sentences: list[Sentence] = [reading.sentences[row] for row in kept]
    parts = frozenset(sentence.part for sentence in sentences)
    # "B" or "go with that" settles a proposal, and adds nothing to it.
    told = [row for row in sorted(kept) if len(parts) == 1 or row != core or _says_more(words(row))]
    text = _joined([words(row) for row in told])
    kind = STATEMENT_KINDS[reading.kinds[core].argmax()]
    if "before" in parts and (kind == "fact" or reading.kinds[core].max() < _SURE_KIND):
        kind = "decision"
    chance = 1 - np.prod(1 - reading.lasting[kept]) if parts == {"prompt"} else reading.settles[core]
    return Statement(text, kind, parts, float(chance)) if _stands_alone(text) else None


def _says_more(sentence: str) -> bool:
    return not is_small_talk(sentence) and _stands_alone(sentence)


def _stands_alone(text: str) -> bool:
    return len(text) <= _MOST_CHARS and text[-1:] not in "?？" and len(content_words(text)) >= _LEAST_WORDS


def _joined(sentences: Sequence[str]) -> str:
    """On one line. A sentence that ended with its line gets a semicolon, so that it does not run into the next."""
    closed = [text if text[-1] in ".!?:;,。！？：；，" else f"{text};" for text in sentences[:-1]]
    return " ".join([*closed, *sentences[-1:]])
