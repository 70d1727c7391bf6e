"""Does a hit apply to the work in hand? That is another matter than whether it answers a question.

Most of a project's transcripts are on its topic, and most tool calls resemble some rule, so likeness alone says little.
"""

import json
import math
from collections.abc import Sequence
from functools import cache
from typing import Literal

import numpy as np

from harkback.core.text.sentences import is_question
from harkback.core.vectors import Floats, probability
from harkback.retrieval.networks import WEIGHTS, Network
from harkback.retrieval.query import ORDINARY_BYTES
from harkback.retrieval.ranker import Found, Ranker

Judge = Literal["exchange", "call"]
"""exchange: an earlier exchange, for a prompt. call: a memory, for a tool call's command or code."""
FILE = WEIGHTS / "applies.json"
JUDGED = 4
"""How many of the best hits are judged."""

_COSINE_SCALE = 3
_CAUTION = 1.3
_USEFUL = {"useful": 1.0, "chore": -1.0}


def is_at_work(prompt: str, turns: Sequence[Found]) -> bool:
    """Is it a report or a paste, or are the turns an agent's work that learning has read? Plain chat is neither."""
    return len(prompt.encode()) > ORDINARY_BYTES or any(
        item.record.verdict and not item.record.speaker for item in turns
    )


def chances(judge: Judge, rows: Floats, *, under_way: bool = False) -> list[float]:
    """A session that is `under_way` has its own context, and is interrupted only for what is likelier to help."""
    found: list[float] = probability(_shipped()[judge](rows) - _CAUTION * under_way).tolist() if len(rows) else []
    return found


def of_call(text: str, memories: Sequence[Found]) -> Floats:
    """A row for each of the best hits: its evidence, how it stands among the others, and what was asked."""
    logits = [min(max(item.raw_logit, -12), 6) for item in memories]
    ordered = sorted(logits, reverse=True) + [-12] * (JUDGED + 1)
    shared = (math.log(len(text.encode())), is_question(text), ordered[0], ordered[JUDGED])
    return np.array(
        [[*item.evidence, own, *shared] for item, own in zip(memories[:JUDGED], logits, strict=False)], np.float32
    )


def of_exchanges(ranker: Ranker, prompt: str, vector: Floats | None, turns: Sequence[Found]) -> Floats:
    """As for a call, and what came of each exchange. A chore is very like the last such chore, but not its outcome."""
    judged = turns[:JUDGED]
    outcomes = [
        (cosine * _COSINE_SCALE, math.log1p(size), _USEFUL.get(item.record.verdict or "", 0))
        for item, (cosine, size) in zip(judged, ranker.outcomes(judged, vector), strict=True)
    ]
    return np.column_stack([of_call(prompt, turns), outcomes]).astype(np.float32)


@cache
def _shipped() -> dict[Judge, Network]:
    return {judge: Network.load(saved) for judge, saved in json.loads(FILE.read_bytes()).items()}
