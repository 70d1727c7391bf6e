"""Tells when an agent is going nowhere. It keeps hashes only, never text."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from zlib import crc32

from harkback.learning.traces.steps import Step, ends

Signal = Literal["error", "repeat", "cycle", "stale"]


class Verdict(NamedTuple):
    signal: Signal
    times: int


@dataclass(slots=True)
class Window:
    marks: list[list[int]] = field(default_factory=list)


def watch(window: Window, step: Step, arguments: str, output: str) -> Verdict | None:
    window.marks = [
        *window.marks[-2:],
        [crc32(arguments.encode()), crc32(re.sub(r"\d+", "", ends(output)).encode(errors="replace"))],
    ]
    return Verdict("repeat", 3) if window.marks.count(window.marks[-1]) == 3 else None
