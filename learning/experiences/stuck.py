"""Tells when an agent is going nowhere. It keeps hashes only, never text.

A step makes progress if it shows something unseen or changes something in a new way. Repetition counts only while
there is none: to run the same test after each of several edits is work, not a loop.

Waiting for a job is not counted, and a new prompt clears the count. A reset fires at:

- the third same error, or the fourth if the calls differ, or the sixth identical failure despite edits;
- the third same or nearly same call with the same result, or the sixth if only numbers change;
- two to four steps that have gone round twice and begin again;
- six steps that show only what was seen, and change nothing.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, Literal, NamedTuple
from zlib import crc32

from harkback.learning.experiences import shell
from harkback.learning.experiences.tool_calls import Step, ends

Signal = Literal["error", "repeat", "cycle", "stale"]

_WINDOW = 16
_SEEN = 60
_REPEATS = 3
_ERRORS_DESPITE_CHANGES = 6
_STALE_STEPS = 6
_LONGEST_CYCLE = 4
_NEAR = 0.7
_SKETCH = 16
_READ_LINES = 12
_LINE_CHARS = 160
_SKIMMED_CHARS = 10_000

_INCIDENTAL = frozenset({"description", "justification", "timeout", "timeout_ms", "yield_time_ms", "max_output_tokens"})
_FILE_PROGRAMS = frozenset({"rm", "mv", "cp", "mkdir", "touch", "chmod", "ln", "sed", "patch", "tee"})
_WAITS = re.compile(r"(?i)wait|poll|output$|stdin|sleep")
_WORD = re.compile(r"[^\s\"',:\\]+")
_VOLATILE = re.compile(
    r"\d(?:x[0-9a-f]+|\d*[:/-]\d\d[:/-][\d:.,T]+|[\d.]* ?(?:ms|s|secs?|seconds)\b|[0-9a-f-]{6,}|\d{4,})"
)


class Verdict(NamedTuple):
    signal: Signal
    times: int


class Mark(NamedTuple):
    """What is kept of a step."""

    tool: int
    call: int
    sketch: list[int]
    """The smallest hashes of its arguments' words."""
    result: int
    gist: int
    """The result without its digits."""
    error: int
    changed: bool
    """It changed something, in a way that no recent step did."""
    new: bool


@dataclass(slots=True)
class Window:
    marks: list[Sequence[Any]] = field(default_factory=list)
    seen: list[int] = field(default_factory=list)


def watch(window: Window, step: Step, args: Mapping[str, Any], output: str) -> Verdict | None:
    """Take one more step into the window, and say whether the agent is now stuck."""
    if _is_waiting(step):
        return None
    marks = [Mark(*mark) for mark in window.marks[1 - _WINDOW :]]
    marks.append(mark := _mark(step, args, output, marks, window.seen))
    window.marks = list(marks)
    window.seen = [*(seen for seen in window.seen if seen != mark.result), mark.result][-_SEEN:]
    if mark.changed or (mark.new and not mark.error):
        return _counting(marks)
    unchanged = marks[max((place + 1 for place, old in enumerate(marks) if old.changed), default=0) :]
    return _same_error(marks, unchanged) or _cycle(marks) or _repeat(unchanged) or _stale(marks)


def _same_error(marks: list[Mark], unchanged: list[Mark]) -> Verdict | None:
    if not (error := marks[-1].error):
        return None
    fruitless = list(takewhile(lambda mark: mark.error or not mark.new, reversed(unchanged[-2 * _REPEATS :])))
    same = [mark for mark in fruitless if mark.error == error]
    # An agent that varies its calls is adapting, and has one more try.
    if len(same) > _REPEATS or sum(_alike(mark, marks[-1]) for mark in same) == _REPEATS:
        return Verdict("error", len(same))
    # Changes that leave the command's whole output as it was are not reaching the fault.
    times = sum((mark.error, mark.result) == (error, marks[-1].result) for mark in marks)
    return Verdict("error", times) if times >= _ERRORS_DESPITE_CHANGES else None


def _cycle(marks: list[Mark]) -> Verdict | None:
    """The same few steps, twice over and begun a third time."""
    steps = [(mark.call, mark.result) for mark in marks]
    for period in range(2, _LONGEST_CYCLE + 1):
        last = steps[-2 * period - 1 :]
        if len(last) > 2 * period and last[period:] == last[:-period] and len(set(last)) > 1:
            return Verdict("cycle", len(last))
    return None


def _repeat(unchanged: list[Mark]) -> Verdict | None:
    last = unchanged[-1]
    times = sum(mark.result == last.result and _alike(mark, last) for mark in unchanged[-2 * _REPEATS :])
    return Verdict("repeat", times) if times >= _REPEATS else None


def _counting(marks: list[Mark]) -> Verdict | None:
    """One call over and over, whose results differ in nothing but their numbers."""
    last = [(mark.call, mark.gist) for mark in marks[-_STALE_STEPS:]]
    return Verdict("repeat", _STALE_STEPS) if last.count(last[-1]) == _STALE_STEPS else None


def _stale(marks: list[Mark]) -> Verdict | None:
    last = marks[-_STALE_STEPS:]
    stale = len(last) == _STALE_STEPS and not any(mark.new or mark.changed for mark in last)
    return Verdict("stale", _STALE_STEPS) if stale else None


def _alike(one: Mark, other: Mark) -> bool:
    shared = len(set(one.sketch) & set(other.sketch))
    return one.call == other.call or (
        one.tool == other.tool and shared > _NEAR * max(len(one.sketch), len(other.sketch))
    )


def _is_waiting(step: Step) -> bool:
    """To ask a running job how far it is, again and again, is patience."""
    if step.failed:
        return False
    return bool(_WAITS.search(step.tool)) or any(part.program == "sleep" for part in shell.parts(step.command))


def _handles_files(step: Step) -> bool:
    return any(part.written or part.program in _FILE_PROGRAMS for part in shell.actions(step.command))


def _mark(step: Step, args: Mapping[str, Any], output: str, earlier: list[Mark], seen: list[int]) -> Mark:
    values = json.dumps([args[name] for name in sorted(args) if name not in _INCIDENTAL], ensure_ascii=False)
    call = checksum(f"{step.tool} {' '.join(values.split())}")
    sketch = sorted({checksum(word) & 0xFFFF for word in set(_WORD.findall(ends(values, 300)))})[:_SKETCH]
    result, gist = _fingerprints(output)
    # A command that prints nothing was run for what it does.
    acts = step.effect == "edit" or (step.effect == "run" and (not output.strip() or _handles_files(step)))
    changed = acts and not step.failed and all(mark.call != call for mark in earlier)
    error = checksum(step.signature) if step.error else 0
    return Mark(checksum(step.tool), call, sketch, result, gist, error, changed, result not in seen)


def _fingerprints(output: str) -> tuple[int, int]:
    """The first is equal for outputs that differ only in times and ids. It reads the digits of the last lines only."""
    # Cuts are made by lines, or once the digits are gone, so that a time that gains a digit does not move them.
    head, tail = (
        part.encode(errors="replace").translate(None, b"0123456789")
        for part in (output[: 2 * _SKIMMED_CHARS], output[-2 * _SKIMMED_CHARS :])
    )
    gist = crc32(head[:_SKIMMED_CHARS] + tail[-_SKIMMED_CHARS:])
    lines = output[-_SKIMMED_CHARS:].rsplit("\n", _READ_LINES)
    read = checksum(_VOLATILE.sub("", "\n".join(line[:_LINE_CHARS] for line in lines[-_READ_LINES:])))
    whole = len(lines) <= _READ_LINES and all(len(line) <= _LINE_CHARS for line in lines)
    return read if whole else read ^ gist, gist


def checksum(text: str) -> int:
    return crc32(text.encode(errors="replace"))
