"""Picks the lasting statements out of a prompt, in the user's own words. It would rather miss one than make one up."""

from dataclasses import dataclass, replace
from typing import Literal

from harkback.core.records import MemoryKind
from harkback.core.text import lasting_cues, prose
from harkback.core.text.prose import Sentence
from harkback.core.text.terms import analyse, simplify, topical

Reach = Literal["session", "project", "everywhere"]

_LONGEST = 320


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    kind: MemoryKind
    reach: Reach = "project"


@dataclass(frozen=True, slots=True)
class _Reading:
    statement: Statement | None = None
    needs_no_task: bool = False
    sets_task: bool = False
    objects: bool = False


def statements(prompt: str) -> list[Statement]:
    readings: list[_Reading] = []
    for sentence in prose.sentences(prompt):
        readings.append(_read(sentence, objecting=bool(readings) and readings[-1].objects))
    tasked = any(reading.sets_task for reading in readings)
    kept = [reading.statement for reading in readings if reading.statement and not (tasked and reading.needs_no_task)]
    return list(dict.fromkeys(kept))


def _read(sentence: Sentence, *, objecting: bool) -> _Reading:
    """The first clause that opens like a lasting statement, with what follows it up to a request or a question."""
    if len(sentence.text) > 3 * _LONGEST:
        return _Reading(sets_task=True)
    bare = simplify(sentence.bare)
    bare = bare if len(bare) == len(sentence.text) else sentence.bare
    begin, objected, ordered = _opening(bare, 0)
    if begin >= len(bare):
        return _Reading(objects=objected)
    objected, ordered = objected or objecting, ordered or sentence.listed
    breaks = list(lasting_cues.CLAUSE_BREAK.finditer(bare, begin))
    clauses = list(zip([begin, *(gap.end() for gap in breaks)], [*(gap.start() for gap in breaks), None], strict=True))
    asks = bool(lasting_cues.ASKING.match(bare))
    requests = [start for start, _ in clauses if lasting_cues.REQUEST.match(bare, _opening(bare, start)[0])]
    for place, (start, _) in enumerate(clauses[: -1 if asks else None]):
        start = _opening(bare, start)[0]
        later = _end(bare, clauses, place, requests, asks=asks)
        stop = clauses[later - 1][1]
        cue = next((cue for cue in lasting_cues.CUES if cue.opening.match(bare[start:stop])), None)
        kind = _kind(bare[start:stop], cue, objected=objected, ordered=ordered and not place)
        if kind is None:
            continue
        if place and lasting_cues.CONDITION.match(bare[clauses[place - 1][0] : clauses[place - 1][1]]):
            start = clauses[place - 1][0]
        sure = ordered or bool(
            lasting_cues.HENCEFORTH.search(bare[start:stop]) or lasting_cues.THIS_SESSION.search(bare[start:stop])
        )
        rest = asks or any(request < start or (stop and request > stop) for request in requests)
        statement = _statement(sentence.text[start:stop], bare[start:stop], kind)
        if statement and lasting_cues.PASSING.search(bare[:stop]):
            statement = None
        if statement and objected and kind != "event":
            statement = replace(statement, kind="correction")
        return _Reading(statement, needs_no_task=not sure and (cue is None or cue.alone), sets_task=bool(rest))
    return _Reading(sets_task=asks or bool(requests))


def _opening(bare: str, start: int) -> tuple[int, bool, bool]:
    """Where a clause starts after its lead-in, whether that objects, and whether it asks to have this remembered."""
    seen = set()
    while start < len(bare):
        for pattern in (lasting_cues.TO_KEEP, lasting_cues.OBJECTION, lasting_cues.LEAD_IN):
            if lead := pattern.match(bare, start):
                seen.add(pattern)
                start = lead.end()
                break
        else:
            break
    return start, lasting_cues.OBJECTION in seen, lasting_cues.TO_KEEP in seen


def _end(bare: str, clauses: list[tuple[int, int | None]], first: int, requests: list[int], *, asks: bool) -> int:
    """The first clause that is no longer part of the statement."""
    for place in range(first + 1, len(clauses)):
        start, stop = clauses[place - 1]
        before = bare[_opening(bare, start)[0] : stop]
        # "From now on, run the linter" is one statement, though its second half reads like a request.
        leads_up = place == first + 1 and (lasting_cues.CONDITION.match(before) or _only_says_when(before))
        if not leads_up and lasting_cues.DIGRESSION.match(bare, clauses[place][0]):
            return place
        if (asks and place == len(clauses) - 1) or (clauses[place][0] in requests and not leads_up):
            return place
    return len(clauses)


def _only_says_when(clause: str) -> bool:
    return clause.lower().startswith(("every time", "each time", "any", "每次")) or bool(
        lasting_cues.HENCEFORTH.search(clause) and len(lasting_cues.HENCEFORTH.sub("", clause)) < 4
    )


def _kind(clause: str, cue: lasting_cues.Cue | None, *, objected: bool, ordered: bool) -> MemoryKind | None:
    if cue:
        return (
            None if cue.kind in ("fact", "event") and not ordered and lasting_cues.TROUBLE.search(clause) else cue.kind
        )
    if lasting_cues.RESOLUTION.match(lasting_cues.HENCEFORTH.sub("", clause).lstrip(", ")) and not ordered:
        return None
    if lasting_cues.HENCEFORTH.search(clause) or (
        lasting_cues.THIS_SESSION.match(clause) and lasting_cues.CLAUSE_BREAK.search(clause)
    ):
        return "instruction"
    if ordered:
        return (
            "instruction"
            if lasting_cues.REQUEST.match(clause) or clause.lower().startswith(("use ", "no "))
            else "fact"
        )
    return (
        "correction"
        if objected and lasting_cues.CONTRAST.search(clause) and not lasting_cues.TROUBLE.search(clause)
        else None
    )


def _statement(text: str, bare: str, kind: MemoryKind) -> Statement | None:
    """None if it cannot stand on its own."""
    pointing = lasting_cues.POINTING.search(bare)
    named = lasting_cues.HENCEFORTH.sub("", text[: pointing.start()] if pointing else text)
    # "Never do that again" says nothing once the conversation is gone. In "pin Node, it breaks", "it" has been named.
    if len(text) > _LONGEST or _weight(named) < (3 if pointing else 2):
        return None
    text = " ".join(text.split()).rstrip(",;:，；：")
    if text.split()[0].rstrip(",").replace("'", "").isalpha() and text.split()[0].islower() and _is_plain(text):
        text = text[0].upper() + text[1:]
    if not text.endswith((".", "!", "。", "！")):
        text += "." if text.isascii() or not any("\u4e00" <= letter <= "\u9fff" for letter in text) else "。"
    reach: Reach = "project"
    if lasting_cues.THIS_SESSION.search(bare):
        reach = "session"
    elif lasting_cues.EVERYWHERE.search(bare):
        reach = "everywhere"
    return Statement(text, kind, reach)


def _is_plain(text: str) -> bool:
    """Does it open with an ordinary word? A name such as pnpm keeps its spelling."""
    return not _weight(text.split()[0]) or any(
        pattern.match(text)
        for pattern in (lasting_cues.HENCEFORTH, lasting_cues.REQUEST, *(cue.opening for cue in lasting_cues.CUES))
    )


def _weight(text: str) -> int:
    return len(topical(analyse(text).words))
