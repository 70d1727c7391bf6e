"""Does a hit apply to the work in hand? That is another matter than whether it answers a question.

Most of a project's transcripts are on its topic, and most tool calls resemble some rule, so likeness alone says little.
"""

import json
import math
from collections.abc import Sequence
from functools import cache
from typing import Literal, Protocol

import numpy as np

from harkback.core.text.sentences import is_question
from harkback.core.vectors import Floats, probability
from harkback.retrieval.exchange_evidence import FEATURES, OF_THE_PAIR
from harkback.retrieval.networks import WEIGHTS, Network

Judge = Literal["same work", "stands out", "call"]
"""same work: an earlier exchange is the same piece of work as a prompt, among many that are alike.
stands out: it is on the prompt's matter, and little else is. One network for both does neither as well.
call: a memory applies to a tool call's command or code."""
FILE = WEIGHTS / "applies.json"
JUDGED = 4
"""How many of the best hits are judged for a call."""

_CAUTION, _AGEING = 1.0, 0.04
"""What "stands out" loses in a session under way, which has its own context, and as further sessions come. It is fitted
on written projects, which cannot teach either."""
_REMARK, _MERE_NOD_BYTES = 0.5, 50
"""What the user said and the agent only nodded at gains this much. If it is missed, the user has to say it again."""


class Ranked(Protocol):
    evidence: Floats
    raw_logit: float


def to_work(table: Floats) -> Floats:
    """The chance that each row of the exchanges' evidence helps."""
    under_way, since, is_reply, outcome_size, cosine = (
        table[:, FEATURES.index(name)] for name in ("under_way", "since", "assistant", "outcome_size", "cosine")
    )
    # The outcome is chosen by its vector, so without vectors its size is not known.
    is_remark = (is_reply == 0) & (cosine != 0) & (outcome_size < math.log(_MERE_NOD_BYTES))
    stands_out = _shipped()["stands out"](table[:, : len(OF_THE_PAIR)]) - _CAUTION * under_way - _AGEING * since
    stands_out[is_remark] += _REMARK
    return probability(np.maximum(_shipped()["same work"](table), stands_out))


def to_call(text: str, memories: Sequence[Ranked]) -> list[float]:
    """The chance that each of the best hits applies."""
    found: list[float] = probability(_shipped()["call"](of_call(text, memories))).tolist() if memories else []
    return found


def of_call(text: str, memories: Sequence[Ranked]) -> Floats:
    """A row for each of the best hits: its evidence, how it stands among the others, and what was asked."""
    logits = [min(max(item.raw_logit, -12), 6) for item in memories]
    ordered = sorted(logits, reverse=True) + [-12] * (JUDGED + 1)
    shared = (math.log(len(text.encode())), is_question(text), ordered[0], ordered[JUDGED])
    return np.array(
        [[*item.evidence, own, *shared] for item, own in zip(memories[:JUDGED], logits, strict=False)], np.float32
    )


@cache
def _shipped() -> dict[Judge, Network]:
    return {judge: Network.load(saved) for judge, saved in json.loads(FILE.read_bytes()).items()}
