"""What the relevance model is told about each candidate."""

import math
import re
from typing import Any

import numpy as np

from harkback.core.settings import Boost
from harkback.core.text.terms import listed
from harkback.core.vectors import Floats, Ints
from harkback.indexing.passage_table import ROLE, PassageTable, is_wide, term_hash
from harkback.retrieval.lexical_channels import Lexical
from harkback.retrieval.query import Query
from harkback.retrieval.shortlist import Shortlist

_QUERY = (
    "has_vector", "terms", "store_size", "unknown_share", "best_cosine", "cosine_lead", "cosine_floor", "best_keyword",
    "best_cover", "keyword_lead", "grammar", "wide", "sentences",
)  # fmt: skip
_TEXT = (
    "cosine", "cosine_behind", "keyword", "keyword_share", "cover", "rarity", "bigram", "bigram_share", "votes",
    "length", "other_script", "turn", "assistant", "asks", "of_self", "of_other", "of_time", "tells_when",
    "rarest_missed", "heft", "heft_share", "whole_match", "sole_match", "opening_cover", "sentence_cover",
    "bigram_mass",
)  # fmt: skip
GROUPS: dict[Boost, tuple[str, ...]] = {
    "neighbours": (
        "before_cosine", "after_cosine", "before2_cosine", "after2_cosine", "before_keyword", "after_keyword",
        "before2_keyword", "after2_keyword", "near_cover", "wide_cover", "answers", "opens",
    ),
    "session": ("session_cosine", "session_keyword", "session_cover", "session_votes"),
    "speaker": ("speaker_named", "other_named"),
    "time": ("in_time", "out_of_time"),
}  # fmt: skip
FEATURES = (*_QUERY, *_TEXT, *(name for names in GROUPS.values() for name in names))
COLUMN = {name: column for column, name in enumerate(FEATURES)}

_MANNERS = (
    "i my we our 我 我们",
    "you your 你 您",
    "yesterday today ago last next week weekend month year recently 昨天 今天 上周 去年",
)
_MANNER_WORDS = [(word, group) for group, words in enumerate(_MANNERS) for word in listed(words)]
_MANNER_HASHES = np.array([term_hash(word) for word, _ in _MANNER_WORDS], np.uint32)
_MANNER_GROUPS = np.eye(len(_MANNERS), dtype=np.float32)[[group for _, group in _MANNER_WORDS]]
_ASKS_WHEN = re.compile(
    r"\bwhen\b|\bhow long\b|\b(?:what|which) (?:day|date|month|year)\b|什么时候|何时|哪天|多久", re.IGNORECASE
)
_EMPTY_FLOOR = 0.1
"""The cosine that stands in for the runners-up that a small store lacks."""


def gather(mirror: PassageTable, query: Query, lexical: Lexical, shortlist: Shortlist, store_size: int) -> Floats:
    """A row for each candidate, a column for each of FEATURES. What does not apply is 0."""
    rows = shortlist.candidates
    ids = shortlist.ids[rows]
    words = lexical.fields["words"]
    weights = lexical.rarity[words]
    whole = max(float(weights.sum()), 1e-6)
    present = (shortlist.strengths[:, words] > 0).astype(np.float32)
    shares = weights / np.float32(whole)
    keyword, cover = shortlist.strengths[:, words] @ shares, present @ shares
    cosine, bigram = shortlist.rankings["vector"].scores, shortlist.rankings["bigram"].scores[rows]
    top = [*cosine[shortlist.rankings["vector"].order[:20]].tolist(), *[_EMPTY_FLOOR] * 20]
    embedded = mirror["scale"][ids] > 0
    best_keyword, role = float(keyword[rows].max()), mirror["role"][ids]
    keyword_share = (keyword / np.float32(best_keyword + 0.02)).clip(0, 1.2)

    found: dict[str, Any] = {
        "has_vector": embedded,
        "terms": math.log1p(len(lexical.words)),
        "store_size": math.log(min(store_size, 100_000)),
        "unknown_share": float(shares @ (lexical.frequencies[words] == 0)),
        "best_keyword": best_keyword,
        "best_cover": float(cover[rows].max()),
        "keyword": keyword[rows],
        "keyword_share": keyword_share[rows],
        "cover": cover[rows],
        "rarity": np.log1p(cover[rows] * np.float32(whole / lexical.rarest)),
        "bigram": bigram,
        "bigram_share": bigram / (bigram.max() + np.float32(0.1)),
        "votes": shortlist.votes[rows],
        "length": np.log(mirror["words"][ids]),
        "other_script": mirror["wide"][ids] != is_wide(query.text),
    }
    found["rarest_missed"] = ((1 - present[rows]) * weights).max(axis=1, initial=0) / np.float32(lexical.rarest)
    whole_match = cover[rows] > 0.999
    opening = -(-len(shares) // 3)
    found |= {
        "whole_match": whole_match,
        "sole_match": whole_match / max(1, int(np.count_nonzero(whole_match))),
        "opening_cover": present[rows, :opening] @ shares[:opening] / (shares[:opening].sum() + 1e-6),
        "keyword_lead": best_keyword - (float(np.partition(keyword[rows], -2)[-2]) if len(rows) > 1 else 0),
        "grammar": min(query.grammar, 3) / 3,
        "wide": is_wide(query.text),
    }
    found["bigram_mass"] = np.log1p((shortlist.strengths[rows, lexical.fields["pairs"]] > 0).sum(axis=1))
    # A small store cannot tell rare words from common ones. Their length can.
    term_length_weight = np.array([min(len(word.encode()), 10) ** 2 / 100 for word in lexical.words], np.float32)
    found |= {
        "heft": np.log1p(matched := present[rows] @ term_length_weight),
        "heft_share": matched / (term_length_weight.sum() + 1e-6),
    }
    if query.sentences and lexical.words:
        # Of a prompt with several topics, a record need answer only one.
        numbers = np.array([query.sentences.get(word, 0) for word in lexical.words])
        parts = (numbers[:, None] == np.arange(numbers.max() + 1)) * term_length_weight[:, None]
        found["sentence_cover"] = (present[rows] @ parts / (parts.sum(axis=0) + 0.5)).max(axis=1)
        found["sentences"] = math.log(np.count_nonzero(parts.any(axis=0)))
    if len(shortlist.rankings["vector"].order):
        found |= {
            "best_cosine": top[0] * embedded,
            "cosine_lead": (top[0] - top[1]) * embedded,
            "cosine_floor": sum(top[5:20]) / 15 * embedded,
            "cosine": cosine[rows],
            "cosine_behind": (top[0] - cosine[rows]) * embedded,
        }
    else:
        found["has_vector"] = 0
    if role.any():
        cosine_share = (cosine / np.float32(max(top[0], 0.1))).clip(0, 1.2)
        found |= {"turn": role != 0, "assistant": role > ROLE["user"], "asks": mirror["asks"][ids]}
        found |= _neighbours(mirror, shortlist, cosine_share, keyword_share, present, shares)
        found |= _session(mirror, shortlist, cosine_share, keyword_share, present, shares)
        manner = mirror.term_counts(ids, _MANNER_HASHES) @ _MANNER_GROUPS > 0
        found |= {"of_self": manner[:, 0], "of_other": manner[:, 1], "of_time": manner[:, 2]}
        found["tells_when"] = manner[:, 2] * bool(_ASKS_WHEN.search(query.text))
        if query.speakers:
            named = np.isin(mirror["speaker"][ids], query.speakers)
            found |= {"speaker_named": named, "other_named": ~named & (role != 0)}
    if query.windows and (timely := shortlist.timeliness[rows]).max() > 0.1:
        found |= {"in_time": timely * (role != 0), "out_of_time": (1 - timely) * (role != 0)}

    table = np.zeros((len(FEATURES), len(rows)), np.float32)
    for name, values in found.items():
        table[COLUMN[name]] = values
    return table.T


def _neighbours(
    mirror: PassageTable, shortlist: Shortlist, cosine: Floats, keyword: Floats, present: Floats, shares: Floats
) -> dict[str, Any]:
    """An answer often shares no word with the question, while the turn before it does."""
    ids, rows = shortlist.ids, shortlist.candidates

    def step(rows: Ints, way: str) -> Ints:
        wanted = mirror[way][ids[rows]]
        places: Ints = np.minimum(ids.searchsorted(wanted), len(ids) - 1)
        places[ids[places] != wanted] = 0
        return places

    before, after = step(rows, "before"), step(rows, "after")
    around = {"before": before, "after": after, "before2": step(before, "before"), "after2": step(after, "after")}
    near = np.maximum(np.maximum(present[before], present[after]), present[rows])
    wide = np.maximum(np.maximum(present[around["before2"]], present[around["after2"]]), near)
    return {
        **{f"{name}_cosine": cosine[others] for name, others in around.items()},
        **{f"{name}_keyword": keyword[others] for name, others in around.items()},
        "near_cover": (near - present[rows]) @ shares,
        "wide_cover": (wide - near) @ shares,
        "answers": mirror["asks"][ids[before]] * (cosine[before] + keyword[before]),
        "opens": (mirror["before"][ids[rows]] == 0) & (after != 0),
    }


def _session(
    mirror: PassageTable, shortlist: Shortlist, cosine: Floats, keyword: Floats, present: Floats, shares: Floats
) -> dict[str, Any]:
    """How well the candidate's whole conversation fits, as far as the shortlist shows it."""
    sessions = mirror["session"][shortlist.ids] * (mirror["role"][shortlist.ids] != 0)
    order = sessions.argsort(kind="stable")
    ordered = sessions[order]
    starts = np.append(0, (ordered[1:] != ordered[:-1]).nonzero()[0] + 1)
    own = ordered[starts].searchsorted(sessions[shortlist.candidates])
    is_turn = own != 0
    votes = np.add.reduceat(shortlist.votes[order], starts)
    return {
        "session_cosine": np.maximum.reduceat(cosine[order], starts)[own] * is_turn,
        "session_keyword": np.maximum.reduceat(keyword[order], starts)[own] * is_turn,
        "session_cover": (np.maximum.reduceat(present[order], starts) @ shares)[own] * is_turn,
        "session_votes": (votes / (votes[1:].max(initial=0) + 1e-6))[own] * is_turn,
    }
