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
from harkback.core.vectors import Floats
from harkback.retrieval.networks import WEIGHTS, Network, probability
from harkback.retrieval.query import ORDINARY_BYTES
from harkback.retrieval.ranker import Found

Judge = Literal["exchange", "call"]
"""exchange: an earlier exchange, for a prompt. call: a memory, for a tool call's command or code."""
FILE = WEIGHTS / "applies.json"
JUDGED = 4
"""How many of the best hits are judged."""

_USEFUL = {"useful": 1.0, "chore": -1.0}


def is_at_work(prompt: str, turns: Sequence[Found]) -> bool:
    """Is it a report or a paste, or are the turns an agent's work that learning has read? Plain chat is neither."""
    return len(prompt.encode()) > ORDINARY_BYTES or any(
        item.record.verdict and not item.record.speaker for item in turns
    )


def chances(judge: Judge, asked: str, found: Sequence[Found]) -> list[float]:
    """For each of the best hits."""
    return probability(_shipped()[judge](table(asked, found))).tolist() if found else []


def table(asked: str, found: Sequence[Found]) -> Floats:
    """A row for each of the best hits: its evidence, how it stands among the others, and what was asked."""
    logits = sorted((min(max(item.raw_logit, -12), 6) for item in found), reverse=True)
    rest = (logits + [-12] * JUDGED)[JUDGED]
    of_asked = (math.log(len(asked.encode())), is_question(asked), logits[0], rest)
    rows = [
        [*item.evidence, min(max(item.raw_logit, -12), 6), _USEFUL.get(item.record.verdict or "", 0), *of_asked]
        for item in found[:JUDGED]
    ]
    return np.array(rows, np.float32)


@cache
def _shipped() -> dict[Judge, Network]:
    return {judge: Network.load(saved) for judge, saved in json.loads(FILE.read_bytes()).items()}
