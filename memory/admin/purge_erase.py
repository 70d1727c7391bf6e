"""Takes purged records out of one database: the store's own, or a copy of it."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import astuple, replace

from harkback.core.records import Record
from harkback.core.text.relations import content_words
from harkback.indexing.storage import project_ids, reads, writes
from harkback.indexing.storage import purge as purge_rows
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.queries import cases
from harkback.memory import projects
from harkback.memory.admin import purge_targets
from harkback.memory.admin.purge_targets import DerivationGraph, PurgedRows
from harkback.memory.write import quoted_lines, tombstones

_ID = re.compile(r"\b[0-9a-z]{12}\b")
_MOST_COMPARED = 200


class LeakCheck:
    """Tells whether a piece of JSON gives away what is purged."""

    def __init__(self, uids: Collection[str], records: Sequence[Record]) -> None:
        self._uids = frozenset(uids)
        texts = {purge_targets.wording(record) for record in records[:_MOST_COMPARED]}
        self.texts = [text for text in texts if purge_targets.is_distinctive(text)]
        self._words = [words for text in texts if (words := frozenset(content_words(text)))]

    def quotes(self, stored: str) -> bool:
        return any(text in value for value in purge_targets.strings(json.loads(stored)) for text in self.texts)

    def touches(self, stored: str) -> bool:
        if not self._uids.isdisjoint(_ID.findall(stored)):
            return True
        for value in purge_targets.strings(json.loads(stored)):
            said = set(content_words(value)) if " " in value or not value.isascii() else set()
            if any(2 * len(said & words) >= min(len(said), len(words)) for words in self._words if said & words):
                return True
        return self.quotes(stored)


def quoting_cases(db: Database, told: LeakCheck, project: str | None) -> list[str]:
    return [
        case.name
        for case in cases.listed(db)
        if (project and case.project == project) or told.quotes(json.dumps(astuple(case)))
    ]


def erase(db: Database, kinship: DerivationGraph, uids: set[str], gone: PurgedRows) -> None:
    """Delete records with their history, and the sessions and projects that had nothing else."""
    sessions, emptied = purge_targets.emptied_places(kinship, uids)
    for record in reads.by_ids(db, list(uids)):
        writes.delete(db, record)
    purge_rows.drop_history(db, gone.changes)
    purge_rows.drop_places(db, sessions, emptied)


def shorten(db: Database, lines: Mapping[str, set[str]], uids: set[str]) -> None:
    """Take these lines, and the citations of these records, out of every version of each summary."""
    for uid, struck in lines.items():

        def without(text: str, struck: set[str] = struck) -> str:
            left = "\n".join(line for line in text.split("\n") if line not in struck)
            return left if left.strip() else quoted_lines.EMPTY

        purge_rows.rewrite_history(db, uid, without, uids)
        if old := reads.by_id(db, uid):
            new = replace(old, text=without(old.text), cites=tuple(cited for cited in old.cites if cited not in uids))
            is_empty = new.text == quoted_lines.EMPTY and new.status in ("active", "pending")
            writes.update(db, old, replace(new, status="archived", waiting=None) if is_empty else new)


def catch_up(copy: Database, live: Database | None, project: str | None = None) -> int:
    """Take out of a copy what has been purged since, and any project that is named. Return how many records went."""
    with copy.transaction():
        projects.join_clones(copy)
        if live:
            purge_rows.add_tombstones(copy, purge_rows.tombstones(live), purge_rows.tombstone_salts(live))
        if not purge_rows.tombstone_salts(copy):
            return 0
        kinship = DerivationGraph(copy)
        keys = {tombstones.of_id(uid): uid for uid in kinship.kinds}
        uids = {keys[key] for key in tombstones.found(copy, list(keys))}
        # The user may have written a purged text again since, and that one stays. So does what the purge left.
        alike = tombstones.blocked(copy, [old for old in reads.everything(copy) if old.role or old.author != "user"])
        uids |= alike - (reads.known_keys(live, list(alike)) if live else set())
        if project:
            uids |= kinship.in_project[project_ids.project_id(copy, project)]
        gone = purge_targets.remains(copy, uids)
        shorten(copy, purge_targets.quoted_lines_of(copy, kinship, uids, gone), uids)
        erase(copy, kinship, uids, gone)
        told = LeakCheck(uids, sorted(gone.versions, key=lambda record: record.kind == "turn"))
        purge_rows.drop_reasons(copy, told.texts)
        standing = {case.name for case in cases.listed(live)} if live else set()
        for name in set(quoting_cases(copy, told, project)) - standing:
            cases.remove(copy, name)
    if uids:
        copy.scrub()
    return len(uids)
