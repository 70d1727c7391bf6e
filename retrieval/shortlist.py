"""Runs the channels, and fuses what they find into the candidates that the relevance model sees."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import call
from typing import Any

import numpy as np

from harkback.core import threads
from harkback.core.settings import Channel, Settings
from harkback.core.vectors import Floats, Ints, Mask
from harkback.indexing.passage_table import ROLE, PassageTable
from harkback.retrieval import vector_channel
from harkback.retrieval.filters import Selection
from harkback.retrieval.fusion import Ranking, decisiveness, fuse
from harkback.retrieval.lexical_channels import Lexical
from harkback.retrieval.query import Query

DEPTH = 32
"""How many passages each channel nominates, at least."""
_SEEDS = 16
"""How many of each channel's best bring their neighbouring turns along."""


@dataclass(frozen=True, slots=True)
class Shortlist:
    """Arrays with a row for each passage in `ids`. Row 0 is passage 0, which stands for nothing and scores 0."""

    ids: Ints
    candidates: Ints
    """The rows that may become hits. The others are only their context."""
    strengths: Floats
    rankings: dict[Channel, Ranking]
    votes: Floats
    timeliness: Floats


def draw(
    mirror: PassageTable,
    selection: Selection,
    query: Query,
    lexical: Lexical,
    vector: Floats | None,
    *,
    depth: int,
    settings: Settings,
    for_injection: bool = False,
) -> Shortlist:
    found = _nominate(mirror, selection, lexical, vector, depth)
    if query.windows and "time" in settings.boosts:
        found += _in_time(mirror, selection, query, lexical, vector, depth // 2)
    if "speaker" in settings.boosts and vector is not None:
        found += _by_speaker(mirror, selection, query, vector, found[2], depth)
    candidates = pool = np.concatenate(found)
    if "neighbours" in settings.boosts and (mirror["before"][pool].any() or mirror["after"][pool].any()):
        seeds = np.concatenate([ids[:_SEEDS] for ids in found])
        candidates = np.concatenate([candidates, _beside(mirror, selection, seeds)])
        near = _beside(mirror, selection, candidates)
        pool = np.concatenate([candidates, near, _beside(mirror, selection, near)])
    ids = _distinct(np.append(pool, 0))
    strengths = lexical.strengths(ids)
    cosines = np.zeros(len(ids), np.float32) if vector is None else mirror.cosines(ids, vector)
    eligible = ~_echoes(mirror, ids, cosines, query) if for_injection else np.ones(len(ids), np.bool_)
    embedded = eligible & (mirror["scale"][ids] > 0) & (vector is not None)
    rankings = _rank(lexical, strengths * eligible[:, None], cosines, embedded.nonzero()[0], depth)
    votes = fuse(list(rankings.values()), len(ids), weighted=settings.ranking != "rrf")
    rows = ids.searchsorted(_distinct(candidates))
    return Shortlist(ids, rows[eligible[rows]], strengths, rankings, votes, timeliness(mirror["at"][ids], query))


def timeliness(times: Ints, query: Query) -> Floats:
    """1 inside a period that the query names, fading outside it. Things are often told some days after they happen."""
    found = np.zeros(len(times), np.float32)
    day = 86_400e6
    for start, end, weight in query.windows:
        slack = day + (end - start) / 10
        late, early = np.maximum(times - end, 0) / (slack + 3 * day), np.maximum(start - times, 0) / slack
        outside = np.minimum(late + early, 30)
        found = np.maximum(found, (weight * np.exp(-outside - 0.3 * (outside > 0))).astype(np.float32))
    return found


def _nominate(
    mirror: PassageTable, selection: Selection, lexical: Lexical, vector: Floats | None, depth: int
) -> list[Ints]:
    """The best of the keyword, the bigram and the vector channel."""
    channels: list[Callable[[], list[Ints]]] = [partial(lexical.both, selection, depth)]
    if vector is not None:
        channels.append(lambda: [vector_channel.nearest(mirror, selection, vector, depth)])
    # tantivy and faiss both let go of the GIL.
    found = map(call, channels) if (selection, depth) in lexical.nominated else threads.spread(call, channels)
    return list(chain.from_iterable(found))


def is_echo(asks: Any, size: Any, cosine: Any, prompt: str) -> Any:
    """Did an earlier prompt ask the same? It matches best and tells nothing, but the turn after it may.

    It takes one value of each, or arrays.
    """
    return asks & (size < 1.5 * len(prompt)) & (cosine > 0.6) | (cosine > 0.95)


def _echoes(mirror: PassageTable, ids: Ints, cosines: Floats, query: Query) -> Mask:
    same = is_echo(mirror["asks"][ids], mirror["size"][ids], cosines, query.text)
    found: Mask = same & (mirror["role"][ids] == ROLE["user"])
    return found


def _rank(lexical: Lexical, strengths: Floats, cosines: Floats, embedded: Ints, depth: int) -> dict[Channel, Ranking]:
    """Lexical scores are shares of the query's weight, so that they mean the same for any query and store."""
    rankings: dict[Channel, Ranking] = {}
    for channel, span, trust in (("keyword", lexical.fields["words"], 1.0), ("bigram", lexical.fields["pairs"], 0.4)):
        rarity = lexical.rarity[span]
        scores = strengths[:, span] @ (rarity / rarity.sum()) if len(rarity) else np.zeros_like(cosines)
        order = vector_channel.best_first(scores, depth)
        order = order[scores[order] > 0]
        rankings[channel] = Ranking(scores, order, trust * decisiveness(scores[order]))  # type: ignore[index]
    order = embedded[vector_channel.best_first(cosines[embedded], depth)]
    rankings["vector"] = Ranking(cosines, order, 0.15 + 2 * max(decisiveness(cosines[order]), 0) if len(order) else 0)
    return rankings


def _by_speaker(
    mirror: PassageTable, selection: Selection, query: Query, vector: Floats, nearest: Ints, limit: int
) -> list[Ints]:
    """The best passages of the named speakers, or of the user where an assistant's many words crowd them out."""
    if query.speakers:
        theirs = Selection(mirror, selection.mask & np.isin(mirror["speaker"], query.speakers), None)
    elif np.count_nonzero(mirror["role"][nearest] > ROLE["user"]) > limit // 4:
        theirs = selection.without_replies
    else:
        return []
    return [vector_channel.nearest(mirror, theirs, vector, limit)]


def _in_time(
    mirror: PassageTable, selection: Selection, query: Query, lexical: Lexical, vector: Floats | None, limit: int
) -> list[Ints]:
    """The best passages of the named period, which stronger matches from other times would crowd out."""
    start, end, _ = query.windows[0]
    times = mirror["at"]
    period = Selection(mirror, selection.mask & (times >= start) & (times <= end + (end - start) // 2), None)
    if not period.count or period.count > selection.count * 0.8:
        return []
    if vector is None:
        return [lexical.nominate("words", period, limit)]
    return [vector_channel.nearest(mirror, period, vector, limit)]


def _beside(mirror: PassageTable, selection: Selection, ids: Ints) -> Ints:
    near = np.concatenate([mirror["before"][ids], mirror["after"][ids]])
    allowed: Ints = near[selection.mask[near]]
    return allowed


def _distinct(ids: Ints) -> Ints:
    ids = np.sort(ids)
    first = np.ones(len(ids), np.bool_)
    first[1:] = ids[1:] != ids[:-1]
    return ids[first]
