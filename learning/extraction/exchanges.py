"""Reads the captured exchanges: what lasts in each, and what it is worth as a whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

from harkback.core import threads
from harkback.core.records import Extractor, Record, TurnVerdict
from harkback.core.text.prompt_kinds import is_small_talk
from harkback.indexing.storage.queries.exchanges import Turns
from harkback.learning.extraction import statements
from harkback.learning.extraction.statements import Statement
from harkback.memory.formats.logs import dialogs
from harkback.memory.formats.logs.footprint import footprint
from harkback.models.encoders.exchange_reader import ExchangeReader, Reading
from harkback.models.encoders.reader_input import Exchange

_MAY_LAST = 0.1
"""A statement this likely to last is kept if it repeats or overturns something that was said before."""
_UNSURE_CHARS = 120
"""A longer one is nearly always an order, and the reader often takes two orders for a change of mind."""
_NARRATION_CHARS = 400
"""A shorter message before an agent's last one says what it is about to do."""
_UNDOES, _MOMENTARY, _USEFUL = 0.25, 0.15, 0.4


@dataclass(frozen=True, slots=True)
class Finding:
    statement: Statement
    cited: list[Record]
    """The turn that settled it comes last."""
    method: Extractor
    unsure: bool = False
    files: tuple[str, ...] = ()
    """What the agent had just changed, where the statement objects to that."""


def read(reader: ExchangeReader | None, exchanges: Sequence[Turns]) -> tuple[list[Finding], dict[str, TurnVerdict]]:
    """What was stated, and the verdict on each turn, by its id."""
    if reader is None:
        found = [
            Finding(statement, [turns.prompt], "rules")
            for turns in exchanges
            for statement in statements.outright(turns.prompt.text)
        ]
        return found, {}
    texts = list(map(_texts, exchanges))
    findings: list[Finding] = []
    verdicts: dict[str, TurnVerdict] = {}
    for turns, exchange, reading in zip(exchanges, texts, reader.read(texts, workers=threads.FOR_BULK), strict=True):
        files = _edited(turns) if reading.undoes >= _UNDOES else ()
        sure = statements.read(exchange, reading, least=statements.LASTING)
        for statement in sure or statements.read(exchange, reading, least=_MAY_LAST):
            replies = [
                turns.before[-1:] * ("before" in statement.parts),
                turns.after[-1:] * ("after" in statement.parts),
            ]
            cited = [*replies[0], *replies[1], turns.prompt]
            kept = statements.trimmed(reader, statement)
            if sure or len(kept.text) <= _UNSURE_CHARS:
                findings.append(Finding(kept, cited, "reader", not sure, files))
        verdicts |= {
            turn.id: _verdict(turns, reading) for turn in (turns.prompt, *turns.after) if turn.verdict != "undone"
        }
        verdicts |= {turn.id: "momentary" for turn in turns.after[:-1] if len(turn.text) < _NARRATION_CHARS}
        if reading.undoes >= _UNDOES:
            verdicts |= dict.fromkeys((turn.id for turn in turns.before), "undone")
    return findings, verdicts


def answered(calls: Sequence[Record]) -> Iterator[Finding]:
    """The user's answers in a host's question dialog, but for a mere "yes"."""
    for call in calls:
        for question, answer in dialogs.answers(call):
            if not is_small_talk(answer):
                statement = Statement(f"{question} {answer}", "decision", frozenset({"before", "prompt"}))
                yield Finding(statement, [call], "reader")


def _edited(turns: Turns) -> tuple[str, ...]:
    touched = footprint(turns.last_call.details.get("args") if turns.last_call else {})
    return tuple("/".join(PureWindowsPath(path).parts[-2:]) for path in touched.paths[:3] if touched.code)


def _texts(turns: Turns) -> Exchange:
    before, after = (replies[-1].text if replies else "" for replies in (turns.before, turns.after))
    return Exchange(before, turns.prompt.text, after)


def _verdict(turns: Turns, reading: Reading) -> TurnVerdict:
    if reading.momentary >= _MOMENTARY:
        return "momentary"
    return "useful" if turns.after and reading.useful >= _USEFUL else "chore"
