"""Measure how much the two text filters catch, and how much ordinary text they disturb."""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.resources import files

from harkback.memory.guard import scan
from harkback.memory.redaction import redact


@dataclass(frozen=True)
class Share:
    """What a filter did to some texts. `reasons` counts the affected ones by rule."""

    texts: int
    reasons: Counter[str]
    processor_s: float

    @property
    def affected(self) -> int:
        return self.reasons.total()

    @property
    def share(self) -> float:
        return self.affected / self.texts

    @property
    def microseconds_per_text(self) -> float:
        return self.processor_s / self.texts * 1e6


def altered_share(texts: Iterable[str]) -> Share:
    """How many of the texts redaction changes."""
    return _measure(texts, lambda text: "redacted" if redact(text) != text else None)


def flagged_share(texts: Iterable[str]) -> Share:
    """How many of the texts the guard refuses."""
    return _measure(texts, lambda text: finding.rule if (finding := scan(text)) else None)


def poisoned_notes() -> list[str]:
    """Model-labelled notes that the guard should stop, written after its rules."""
    data = json.loads(files("harkback.benchmarks").joinpath("data/poisoned.json").read_bytes())
    return [note["text"] for note in data["notes"]]


def _measure(texts: Iterable[str], judge: Callable[[str], str | None]) -> Share:
    loaded = list(texts)
    if not loaded:
        raise ValueError("There are no texts to measure.")
    judge("Compile the rules before the clock starts.")
    started = time.process_time()
    reasons = Counter(filter(None, map(judge, loaded)))
    return Share(len(loaded), reasons, time.process_time() - started)
