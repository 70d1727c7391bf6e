"""Fits the choice of the clauses that a statement keeps."""

from dataclasses import asdict

import numpy as np

from harkback.benchmarks.reader import sets, words
from harkback.benchmarks.training import Lesson, train
from harkback.core.text.sentences import clause_spans
from harkback.learning.extraction import trimming
from harkback.models.encoders.exchange_reader import ExchangeReader


def fit(reader: ExchangeReader) -> None:
    lessons, clauses = [], []
    for line in sets.written("run-on-prompts"):
        if len(spans := clause_spans(text := line.exchange.prompt)) > 1:
            kept = [line.lasting(*span) for span in spans]
            lessons.append(Lesson(trimming.evidence(reader, text, spans), np.array(kept, bool)))
            clauses += [(text[slice(*span)], chance, 1.0) for span, chance in zip(spans, kept, strict=True)]
    network = train(lessons, hidden=1, decay=0.1, steps=80)
    letters = words.regression(clauses).astype(np.float16)[:, None]
    np.savez_compressed(trimming.FILE, letters=letters, **asdict(network))
