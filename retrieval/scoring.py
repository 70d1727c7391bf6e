"""Gives the candidates their log-odds and their order, and says why."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from harkback.core.clock import DAY
from harkback.core.settings import Boost, Settings
from harkback.core.vectors import Floats, Ints
from harkback.indexing.passage_table import PassageTable
from harkback.retrieval import networks
from harkback.retrieval.exchange_evidence import Evidence
from harkback.retrieval.features import COLUMN, FEATURES, GROUPS
from harkback.retrieval.shortlist import Shortlist

_WITHOUT = {boost: np.array([name not in names for name in FEATURES], np.float32) for boost, names in GROUPS.items()}
_MEMBERS = 1 - np.stack(list(_WITHOUT.values()))
_TIMELY_MEMORY = 0.8
"""The log-odds that a memory gains by dating from the period asked about. Only turns have labels to fit that on."""


@dataclass(frozen=True, slots=True)
class Candidates:
    """Arrays with a row for each candidate, copied out of the mirror."""

    passages: Ints
    records: Ints
    sessions: Ints
    before: Ints
    evidence: Floats
    priors: Floats
    vectors: Floats
    shortlist: Shortlist
    judged: Evidence | None
    """What the judges of exchanges see, where they are asked."""


def priors(mirror: PassageTable, ids: Ints, now: int) -> Floats:
    """Importance, reinforcement and age, in log-odds. Together they stay far below what an exact match is worth."""
    importance = (mirror["importance"][ids] - 0.5) * 0.5
    reinforced = np.log(np.minimum(mirror["observations"][ids], 8), dtype=np.float32) * 0.1
    years = np.maximum(now - mirror["at"][ids], 0).astype(np.float32) / (365 * DAY)
    # A memory was written to be recalled. A turn that says the same was only said.
    spoken = (mirror["role"][ids] != 0) * np.float32(0.4)
    found: Floats = importance + reinforced - spoken - 0.1 * years / (1 + years)
    return found


class Scores:
    def __init__(self, candidates: Candidates, settings: Settings) -> None:
        self._candidates, self._by_model = candidates, settings.ranking == "model"
        self.evidence = candidates.evidence
        for boost in get_args(Boost) if len(settings.boosts) < len(get_args(Boost)) else ():
            if boost in _WITHOUT and boost not in settings.boosts:
                self.evidence = self.evidence * _WITHOUT[boost]
        self._modelled = networks.raw_logit(self.evidence)
        self._priors = candidates.priors if "priors" in settings.boosts else np.zeros_like(self._modelled)
        self.raw_logits = self._modelled + self._priors
        self._added: dict[Boost, Floats] = {}
        drawn = candidates.shortlist
        if "time" in settings.boosts and (timely := drawn.timeliness[drawn.candidates]).any():
            self._added["time"] = _TIMELY_MEMORY * timely**2 * (1 - self.evidence[:, COLUMN["turn"]])
            self.raw_logits += self._added["time"]
        if "session" in settings.boosts and candidates.sessions.any():
            self._added["session"] = networks.session_pull(self.raw_logits, candidates.sessions)
            self.raw_logits += self._added["session"]

    def best(self, limit: int, *, by: Floats | None = None) -> list[int]:
        """The row of the best passage of each of the best records."""
        candidates, drawn = self._candidates, self._candidates.shortlist
        if by is None:
            by = self.raw_logits if self._by_model else drawn.votes[drawn.candidates]
        # Ties go to the later passage, so that a repeated prompt gives the same block and the host's cache holds.
        order = by.argsort(kind="stable")[::-1]
        best: dict[int, int] = {}
        for row, record in zip(order.tolist(), candidates.records[order].tolist(), strict=True):
            if best.setdefault(record, row) == row and len(best) == limit:
                break
        return list(best.values())

    def odds(self, rows: Ints) -> Floats:
        """The calibrated log-odds of the rows that `best` gave."""
        return networks.calibrated(self.evidence[rows[0]], self.raw_logits[rows])

    def reasons(self, rows: Ints) -> Iterator[dict[str, Any]]:
        """Each hit's `why`. A boost is the log-odds that the hit would lose without it."""
        drawn, table = self._candidates.shortlist, self.evidence[rows]
        places = drawn.candidates[rows]
        boosts = {"priors": self._priors[rows].tolist()}
        for boost, applies in zip(_WITHOUT, (_MEMBERS @ table.any(axis=0)).tolist(), strict=True):
            if applies or boost in self._added:
                lost = self._modelled[rows] - networks.raw_logit(table * _WITHOUT[boost])
                boosts[boost] = (lost + self._added[boost][rows] if boost in self._added else lost).tolist()
        channels = [
            (name, ranking.order.tolist(), ranking.scores[places].tolist()) for name, ranking in drawn.rankings.items()
        ]
        for row, (place, votes) in enumerate(zip(places.tolist(), drawn.votes[places].tolist(), strict=True)):
            why: dict[str, Any] = {
                name: {"rank": order.index(place) + 1, "score": scores[row]}
                for name, order, scores in channels
                if place in order
            }
            why["rrf"] = votes
            why["boosts"] = {name: values[row] for name, values in boosts.items() if abs(values[row]) >= 0.01}
            yield why
