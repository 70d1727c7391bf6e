"""Works out all that must go with what is purged."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from harkback.core.kinds import DERIVED_KINDS, SUMMARY_KINDS
from harkback.core.records import Record
from harkback.core.text.relations import content_words
from harkback.indexing.storage import history, purge, reads
from harkback.indexing.storage.database import Database
from harkback.memory.write.quoted_lines import bare, line_of

_DISTINCTIVE_BYTES = 16
"""A shorter text, such as "use npm", turns up by chance."""


@dataclass(frozen=True, slots=True)
class PurgedRows:
    """Records in every version that the store has of them."""

    changes: list[int]
    versions: list[Record]


class DerivationGraph:
    """What each record, in any of its versions, was derived from and where it was."""

    def __init__(self, db: Database) -> None:
        self.kinds: dict[str, str] = {}
        self.in_project: defaultdict[int, set[str]] = defaultdict(set)
        self.in_session: defaultdict[int, set[str]] = defaultdict(set)
        self._citing: defaultdict[str, set[str]] = defaultdict(set)
        self._later: defaultdict[str, set[str]] = defaultdict(set)
        self._earlier: defaultdict[str, set[str]] = defaultdict(set)
        self._users: set[str] = set()
        for link in purge.links(db):
            # The user's own memory gains citations when an agent restates it. It was not made from those.
            if link.id not in self.kinds or link.author == "agent" or link.kind in DERIVED_KINDS:
                for cited in set(link.cites).difference(link.echoes):
                    self._citing[cited].add(link.id)
            if link.supersedes:
                self._later[link.supersedes].add(link.id)
            # An edit that never took effect is no version of the memory that it was aimed at.
            if link.supersedes and link.believed:
                self._earlier[link.id].add(link.supersedes)
            if link.author == "user":
                self._users.add(link.id)
            self.kinds[link.id] = link.kind
            self.in_project[link.project].add(link.id)
            self.in_session[link.session].add(link.id)
        self.shortened = {
            uid for uid, kind in self.kinds.items() if kind == "persona" or (kind == "scene" and uid in self._users)
        }
        """The summaries that only lose a line when what they quote is purged."""
        for citing in self._citing.values():
            citing.difference_update(citing & self.shortened)

    def versions(self, uid: str) -> set[str]:
        return _closure([uid], self._earlier, self._later) & self.kinds.keys()

    def descendants(self, uids: Iterable[str]) -> set[str]:
        """The records, what cites them, and their other versions, but for those that the user wrote earlier."""
        agents = {uid: earlier - self._users for uid, earlier in self._earlier.items()}
        return _closure(uids, self._citing, self._later, agents) & self.kinds.keys()

    def summaries(self, uids: Iterable[str]) -> set[str]:
        return {other for uid in uids for other in self._citing.get(uid, ()) if self.kinds[other] in DERIVED_KINDS}


def remains(db: Database, uids: Collection[str]) -> PurgedRows:
    changes = purge.history_of(db, list(uids))
    earlier = [change.before for change in history.changes(db, changes) if change.before]
    return PurgedRows(changes, [*earlier, *reads.by_ids(db, list(uids))])


def quoted_lines_of(db: Database, kinship: DerivationGraph, uids: set[str], gone: PurgedRows) -> dict[str, set[str]]:
    """The lines that tell of these records, in any version of each summary that stays."""
    memories = [record for record in gone.versions if record.kind not in ("turn", *SUMMARY_KINDS)]
    found: defaultdict[str, set[str]] = defaultdict(set)
    summaries = remains(db, kinship.shortened - uids).versions
    cited = {uid for summary in summaries for uid in summary.cites}
    others = {line_of(member) for member in remains(db, cited - uids).versions}
    for summary in summaries:
        quoted = [record for record in gone.versions if record.id in summary.cites]
        beside = [*quoted, *(memory for memory in memories if memory.project == summary.project)]
        equal = {bare(line_of(record)) for record in beside}
        whole = [text for text in map(wording, quoted) if is_distinctive(text)]
        # Learning makes headings of a memory's words. The user's own lines are theirs, whatever words they share.
        words = {word for record in quoted if summary.author == "agent" for word in content_words(record.text)}
        for line in summary.text.split("\n"):
            tells = any(text in line for text in whole) or not words.isdisjoint(content_words(line))
            if bare(line) in equal or (tells and line not in others):
                found[summary.id].add(line)
    return found


def is_distinctive(text: str) -> bool:
    return len(text.encode()) >= _DISTINCTIVE_BYTES


def wording(record: Record) -> str:
    """A quotation often leaves out the full stop."""
    return record.text.strip().rstrip(".。!！")


def quoting(db: Database, records: Iterable[Record]) -> list[Record]:
    """Those versions of any record that hold one of these texts whole. "port 80" is not in "port 8080"."""
    found = []
    for text in filter(is_distinctive, {wording(record) for record in records}):
        whole = re.compile(rf"(?<!\w){re.escape(text)}(?!\w|\.\d)", re.ASCII)
        holders = remains(db, purge.holding(db, text)).versions
        found += [holder for holder in holders if any(map(whole.search, strings([holder.text, holder.details])))]
    return found


def strings(value: object) -> Iterable[str]:
    """Every string in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from strings(item)


def emptied_places(kinship: DerivationGraph, uids: set[str]) -> tuple[list[int], list[int]]:
    """The sessions and the projects that hold nothing but these records."""
    sessions, projects = (
        [row for row, held in rows.items() if row and held and held <= uids]
        for rows in (kinship.in_session, kinship.in_project)
    )
    return sessions, projects


def _closure(start: Iterable[str], *edges: dict[str, set[str]]) -> set[str]:
    reached, frontier = set(), set(start)
    while frontier:
        reached |= frontier
        frontier = {other for uid in frontier for edge in edges for other in edge.get(uid, ())} - reached
    return reached
