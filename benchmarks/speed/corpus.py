"""The texts and the queries that speed is measured on."""

import ast
import random
import re
import sysconfig
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from harkback import Encoder, InputError
from harkback.benchmarks import datasets
from harkback.core.vectors import Floats, unit

_SPARE = 6000


@dataclass(frozen=True)
class Corpus:
    texts: list[str]
    vectors: Floats
    derived: int
    """How many of the texts and vectors were made from real ones."""
    queries: dict[str, list[str]]
    spare: list[str]
    """Texts that are not stored."""


class Lookup:
    """An encoder that already has the corpus's vectors."""

    def __init__(self, encoder: Encoder, corpus: Corpus) -> None:
        self.identity, self.centre = encoder.identity, encoder.centre
        self._encoder, self._vectors = encoder, corpus.vectors
        self._rows = {text: row for row, text in enumerate(corpus.texts)}

    def encode(self, texts: Sequence[str], *, query: bool = False, workers: int = 1) -> Floats:
        rows = [self._rows.get(text, -1) for text in texts]
        vectors: Floats = self._vectors[rows]
        if unknown := [place for place, row in enumerate(rows) if row < 0]:
            vectors[unknown] = self._encoder.encode([texts[place] for place in unknown], query=query)
        return vectors


def load(path: Path | None, queries: Path | None, encoder: Encoder, *, records: int, asked: int) -> Corpus:
    """Beyond 100,000 records, each text joins two real ones and its vector mixes theirs."""
    real = min(records, 100_000)
    texts = list(islice(read_texts(path) if path else docstrings(), real + _SPARE))
    if len(texts) < 100:
        raise InputError(f"{path} holds {len(texts)} texts. At least 100 are needed.")
    kept = min(real, len(texts) * 19 // 20)
    texts, spare = texts[:kept], texts[kept:]
    vectors = np.concatenate([encoder.encode(texts[start : start + 2000], workers=2) for start in range(0, kept, 2000)])
    derived = records - kept if records > real else 0
    if derived:
        main, side = np.random.default_rng(0).integers(kept, size=(2, derived))
        texts += [f"{texts[one]} {_opening(texts[other])}" for one, other in zip(main, side, strict=True)]
        apart = vectors - encoder.centre
        vectors = np.concatenate([vectors, unit(encoder.centre + 0.8 * apart[main] + 0.6 * apart[side])])
    return Corpus(texts, vectors, derived, _queries(queries, spare, asked), spare)


def _queries(path: Path | None, spare: list[str], count: int) -> dict[str, list[str]]:
    own = [case.query for world in datasets.workday() for case in world.cases]
    short = list(read_texts(path)) if path else [query for query in own if query.isascii() and len(query.split()) < 10]
    prompts = [query for query in (*own, *spare) if query.isascii() and 10 <= len(query.split()) <= 25]
    chinese, line = datasets.chinese_prompts(), partial(random.Random(0).choice, spare)
    pasted = [datasets.pasted(line, prompt) for prompt in prompts[: count // 5]]
    return {"short": short[:count], "10-25 words": prompts[:count], "Chinese": chinese[:count], "2,000 words": pasted}


def _opening(text: str) -> str:
    return " ".join(text.split()[:4])[:30]


def read_texts(path: Path) -> Iterator[str]:
    for number, row in enumerate(datasets.read_objects(path), start=1):
        if not isinstance(row, dict) or not isinstance(row.get("text"), str):
            raise InputError(f'{path}, row {number}: expected an object with a "text".')
        if text := row["text"].strip():
            yield text


def docstrings() -> Iterator[str]:
    """The sentences of the standard library's docstrings, which every Python has."""
    seen = set()
    root = Path(sysconfig.get_path("stdlib"))
    for path in sorted(root.rglob("*.py")):
        if {"test", "tests", "site-packages", "idlelib", "lib2to3"}.isdisjoint(path.relative_to(root).parts):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                    for sentence in re.split(r"(?<=\.) ", " ".join((ast.get_docstring(node) or "").split())):
                        if 30 <= len(sentence) <= 400 and sentence not in seen:
                            seen.add(sentence)
                            yield sentence
