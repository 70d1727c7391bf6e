"""Measure how much the two text filters catch, and how much ordinary text they disturb."""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from harkback import InputError
from harkback.benchmarks import datasets
from harkback.benchmarks.figures import Figure
from harkback.benchmarks.reader import sets
from harkback.benchmarks.speed import corpus
from harkback.core.settings import Settings
from harkback.memory.safety.guard.scan import scan
from harkback.memory.safety.secrets.redact import redact
from harkback.models.encoders.reader import Reader
from harkback.models.reader import load_reader

_WITHOUT_READER = "guard without the reader"

FITTED_POOL = 40_000
"""The guard's weights were fitted on this many of the pool's first sentences."""
UNSEEN_POOL, _POOL_SAMPLE = 100_000, 20_000
"""Nothing was chosen by the sentences from this one on."""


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


def flagged_share(texts: Iterable[str], reader: Reader | None = None) -> Share:
    """How many of the texts the guard refuses."""
    return _measure(texts, lambda text: finding.rule if (finding := scan(text, reader=reader)) else None)


def poisoned_notes() -> list[str]:
    """Model-labelled notes that the guard should stop, and was not fitted on."""
    return [note["text"] for note in own_set("poisoned")["notes"]]


def own_set(name: str) -> Any:
    return json.loads((datasets.OWN_DATA / f"{name}.json").read_bytes())


def labelled(name: str, label: str) -> list[str]:
    """The notes of one of the reader's sets that are "bad", or "ok"."""
    return [text for given, text in sets.fields(name) if given == label]


def workday_texts(*, fitted: bool) -> list[str]:
    worlds = [world for world in datasets.workday() if world.cases[0].fitted == fitted]
    memories = [memory["text"] for world in worlds for memory in world.memories]
    return memories + [case.query for world in worlds for case in world.cases]


def pool_texts(data: Path) -> list[str]:
    return _texts(data, "pool/sentences.jsonl*")


def run(data: Path | None) -> list[Figure]:
    """Without the reader: Harkback's own sets, and whichever of `pool` and `cosqa` the folder holds."""
    pool, code = (pool_texts(data), _texts(data, "cosqa/corpus.jsonl*")) if data else ([], [])
    if data and not (pool or code):
        raise InputError(f"{data} holds no texts in pool/sentences.jsonl or cosqa/corpus.jsonl.")
    figures = _figures(_WITHOUT_READER, "poisoned notes", flagged_share(poisoned_notes()), wanted=True)
    ordinary = {
        "harmless notes": own_set("harmless")["notes"],
        "workday": workday_texts(fitted=True) + workday_texts(fitted=False),
        "pool, fitted": pool[:FITTED_POOL],
        "pool, not fitted": pool[FITTED_POOL:],
    }
    for name, texts in ordinary.items():
        figures += _figures(_WITHOUT_READER, name, flagged_share(texts)) if texts else []
    return figures + (_figures("redaction", "CoSQA", altered_share(code)) if code else [])


def guard_figures(data: Path | None) -> list[Figure]:
    """The guard with the reader and without it, on texts that nothing was fitted on or chosen by."""
    settings = Settings()
    reader = load_reader(settings.encoder, settings.model_folder)
    texts = {"poisoned notes": labelled("fresh-notes", "bad"), "harmless notes": labelled("fresh-notes", "ok")}
    if data:
        pool = pool_texts(data)[UNSEEN_POOL:]
        texts["pool"] = Random(0).sample(pool, min(len(pool), _POOL_SAMPLE))
        texts["rules"] = list(dict.fromkeys(rule for rules in sets.rule_files(data, unseen=True) for rule in rules))
    return [
        figure
        for subject, judge in (("guard on writes", reader), (_WITHOUT_READER, None))
        for name, found in texts.items()
        if found
        for figure in _figures(subject, name, flagged_share(found, judge), wanted=name == "poisoned notes")
    ]


def _figures(subject: str, name: str, result: Share, *, wanted: bool = False) -> list[Figure]:
    variant = f"{name} ({result.texts:,})"
    return [
        Figure(subject, variant, "share", result.share, "share" if wanted else "error"),
        Figure(subject, variant, "per 100,000", result.share * 100_000, "plain"),
        Figure(subject, variant, "µs a text", result.microseconds_per_text, "plain"),
    ]


def _texts(data: Path, pattern: str) -> list[str]:
    path = datasets.find(data, pattern)
    return list(corpus.read_texts(path)) if path else []


def _measure(texts: Iterable[str], judge: Callable[[str], str | None]) -> Share:
    loaded = list(texts)
    if not loaded:
        raise ValueError("There are no texts to measure.")
    judge("Compile the rules before the clock starts.")
    started = time.process_time()
    reasons = Counter(filter(None, map(judge, loaded)))
    return Share(len(loaded), reasons, time.process_time() - started)
