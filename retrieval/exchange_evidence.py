"""What the judges of earlier exchanges are told about each.

An exchange helps if it is the same piece of work, and seldom if it is only alike. So beside its likeness count its
outcome, how many sessions have come since, and whether the session that asks is already about the matter.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from harkback.core.text.sentences import is_question
from harkback.core.vectors import Floats, Ints, unit
from harkback.indexing.passage_table import ROLE, PassageTable
from harkback.models.encoder import Encoder
from harkback.retrieval import features, networks, prompt_heads
from harkback.retrieval.filters import Selection
from harkback.retrieval.lexical_channels import Lexical
from harkback.retrieval.shortlist import Shortlist

_BORROWED = (
    "cosine", "cosine_behind", "best_cosine", "cosine_lead", "cosine_floor", "keyword", "cover", "rarity", "bigram",
    "bigram_mass", "heft", "heft_share", "rarest_missed", "unknown_share", "terms", "length", "assistant", "asks",
    "votes", "store_size", "sentence_cover",
)  # fmt: skip
_BORROWED_OF_SESSIONS = ("session_cosine", "session_cover", "session_votes")
OF_THE_PAIR = (
    *_BORROWED, "relevance", "as_memory", "prompt_size", "question", "topical", "singled_words", "singled_pairs",
    "rarest_word", "request", "best_reply", "outcome", "outcome_size",
)  # fmt: skip
FEATURES = (
    *OF_THE_PAIR, *_BORROWED_OF_SESSIONS, "sessions", "later", "replies", "since", "recent", "under_way", "prompts",
    "prompt_said", "prompt_in_hand",
)  # fmt: skip
WIDTH = 384
"""The passage's own vector follows the features. Some matters, such as a release or a review, seldom help again."""

_CONSIDERED, _REACH = 20, 12
"""How many passages are looked at, and how many of their session's on either side."""
_CONTEXT, _LATEST = 48, 12
"""How many of the asking session's passages are compared, and how many of those stand for its present matter."""
_COSINE_SCALE, _VECTOR_SCALE = 3, 0.6
"""The fit does not scale up what varies as little as these do."""


class Work(NamedTuple):
    """A prompt for which earlier exchanges are judged."""

    prompt: str
    under_way: bool
    """Has its session had a prompt before?"""
    is_sure: bool
    """That it is work. Otherwise it is taken for plain chat, unless learning has read the turns that it finds."""


class Evidence(NamedTuple):
    rows: Ints
    """The likeliest of the candidates."""
    table: Floats


def gather(
    mirror: PassageTable,
    selection: Selection,
    lexical: Lexical,
    drawn: Shortlist,
    evidence: Floats,
    work: Work,
    vector: Floats | None,
    encoder: Encoder | None,
) -> Evidence:
    """`evidence` is that of the relevance model. What does not apply is 0."""
    ids = drawn.ids[drawn.candidates]
    cosine, cover = (evidence[:, features.COLUMN[name]] for name in ("cosine", "cover"))
    since = _sessions_since(mirror, selection, ids)
    rows = (0.04 * np.log1p(since) - cosine - 0.4 * cover).argsort(kind="stable")[:_CONSIDERED]
    around, evidence = _around(mirror, ids[rows]), evidence[rows]
    found: dict[str, Any] = {name: evidence[:, features.COLUMN[name]] for name in (*_BORROWED, *_BORROWED_OF_SESSIONS)}
    found |= _shared_words(lexical, drawn, rows, mirror["session"][ids])
    found |= {
        "relevance": networks.raw_logit(evidence).clip(-12, 6),
        "as_memory": networks.shipped("relevance").memories(evidence).clip(-12, 6),
        "since": np.log1p(since[rows]),
        "recent": np.exp(-since[rows] / 4),
        "later": np.log1p(np.count_nonzero(around[:, _REACH + 1 :], axis=1)),
        "prompt_size": math.log(len(work.prompt.encode())),
        "question": is_question(work.prompt),
        "topical": prompt_heads.chance("topical", encoder, vector) or 0,
        "under_way": work.under_way,
    }
    if vector is not None:
        found |= _exchange(mirror, around, vector) | _context(mirror, selection, vector)
    table = np.zeros((len(rows), len(FEATURES) + WIDTH), np.float32)
    for column, name in enumerate(FEATURES):
        table[:, column] = found.get(name, 0)
    if vector is not None and prompt_heads.is_fitted_on(encoder):
        table[:, -WIDTH:] = mirror.vectors(ids[rows]) * _VECTOR_SCALE
    return Evidence(rows, table)


def _sessions_since(mirror: PassageTable, selection: Selection, ids: Ints) -> Ints:
    """How many of the project's sessions began after each passage, apart from the one that asks."""
    openers = ((mirror["before"] == 0) & (mirror["after"] != 0)).nonzero()[0]
    is_other = mirror["session"][openers] != mirror["session"][selection.in_context].max(initial=0)
    starts = np.sort(mirror["at"][openers[is_other & (mirror["project"][openers] == mirror["project"][ids].max())]])
    return len(starts) - starts.searchsorted(mirror["at"][ids], side="right")


def _shared_words(lexical: Lexical, drawn: Shortlist, rows: Ints, sessions: Ints) -> dict[str, Any]:
    """A word that most of the shortlisted sessions have names the project, not the piece of work."""
    present = (drawn.strengths[drawn.candidates] > 0).astype(np.float32)
    words, pairs = lexical.fields["words"], lexical.fields["pairs"]
    members = (np.unique(sessions)[:, None] == sessions).astype(np.float32)
    holders = np.count_nonzero(members @ present, axis=0)
    singling = np.log((len(members) + 1) / (holders + 0.5)) * present[rows]
    rare = present[rows] * (lexical.rarity / lexical.rarest)
    return {
        "singled_words": np.log1p(singling[:, words].sum(axis=1)),
        "singled_pairs": np.log1p(singling[:, pairs].sum(axis=1)),
        "rarest_word": rare[:, words].max(axis=1, initial=0),
        "sessions": math.log(len(members)),
    }


def _around(mirror: PassageTable, ids: Ints) -> Ints:
    """A row for each passage, with it in the middle of what was said before and after. 0 is beyond the session."""
    earlier, later, before, after = [ids], [ids], mirror["before"], mirror["after"]
    for _ in range(_REACH):
        earlier.append(before[earlier[-1]])
        later.append(after[later[-1]])
    return np.column_stack([*earlier[:0:-1], *later])


def _exchange(mirror: PassageTable, around: Ints, vector: Floats) -> dict[str, Any]:
    """A chore is very like the last such chore, but not like its outcome."""
    roles, records = mirror["role"][around], mirror["record"][around]
    typed = roles == ROLE["user"]
    numbers = (typed & (records != np.roll(records, 1, axis=1))).cumsum(axis=1)
    within = (numbers == numbers[:, _REACH, None]) & (around != 0)
    cosines = np.zeros(around.shape, np.float32)
    cosines[within] = mirror.cosines(around[within], vector) * _COSINE_SCALE
    replies = within & ~typed & ~mirror["muted"][around]
    rows, best = np.arange(len(around)), np.where(replies, cosines, -np.inf).argmax(axis=1)
    outcomes, answered = np.where(typed[:, _REACH], best, _REACH), replies.any(axis=1)
    return {
        "request": (cosines * typed).max(axis=1),
        "best_reply": cosines[rows, best] * answered,
        "replies": np.log1p(np.count_nonzero(within & ~typed, axis=1)),
        "outcome": cosines[rows, outcomes] * answered,
        "outcome_size": np.log1p(mirror["size"][around[rows, outcomes]] * answered),
    }


def _context(mirror: PassageTable, selection: Selection, vector: Floats) -> dict[str, Any]:
    """The asking session, up to its last reply. A host may or may not have captured the prompt itself."""
    said = selection.in_context[mirror["role"][selection.in_context] != ROLE["tool"]]
    said = said[said <= said[mirror["role"][said] == ROLE["assistant"]].max(initial=0)]
    if not len(said):
        return {}
    vectors = mirror.vectors(said[-_CONTEXT:])
    return {
        "under_way": True,
        "prompts": math.log1p(len(np.unique(mirror["record"][said[mirror["role"][said] == ROLE["user"]]]))),
        "prompt_said": (vectors @ vector).max() * _COSINE_SCALE,
        "prompt_in_hand": unit(vectors[-_LATEST:].sum(axis=0)) @ vector * _COSINE_SCALE,
    }
