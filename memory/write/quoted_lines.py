"""Scenes and personas quote other memories, a line each. This keeps them from outliving what they quote."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from harkback.core.kinds import SUMMARY_KINDS
from harkback.core.records import RETIRED, Kind, Record
from harkback.core.text.relations import content_words
from harkback.indexing.storage import reads
from harkback.indexing.storage.database import Database
from harkback.memory.write import approval_policy

LINE_CHARS = 240
LEAST_MEMBERS: dict[Kind, int] = {"scene": 2, "persona": 1}

EMPTY = "(empty)"

_QUOTED_BY = ("status", "text", "project", "scope")


def line_of(member: Record) -> str:
    text = " ".join(member.text.split())
    return f"- {text}" if len(text) <= LINE_CHARS else f"- {text[: LINE_CHARS - 1].rstrip()}…"


def bare(line: str) -> str:
    """A line without its bullet, and whatever its spacing."""
    return " ".join(line.split()).removeprefix("- ")


def compose(topics: Sequence[str], members: Sequence[Record]) -> str:
    return "\n".join(filter(None, (", ".join(topics), *map(line_of, members))))


def topics_of(summary: Record) -> list[str]:
    heading = summary.text.partition("\n")[0]
    return [] if heading.startswith("- ") or heading == EMPTY else heading.split(", ")


def is_faithful(db: Database, summary: Record) -> bool:
    """Does it say only what active memories in its place say already? For a persona they must be the user's own."""
    if summary.kind not in SUMMARY_KINDS or not summary.cites:
        return False
    members = [member for member in _members(db, summary, {}) if _belongs(member, summary)]
    if summary.kind == "persona" and any(each.written_by or not approval_policy.is_users(each) for each in members):
        return False
    return summary.text == compose(within(topics_of(summary), members), members)


def within(topics: Sequence[str], members: Sequence[Record]) -> list[str]:
    """The topics that are made of the members' words."""
    known = {word for member in members for word in content_words(line_of(member))}
    return [topic for topic in topics if (words := content_words(topic)) and known.issuperset(words)]


def bears_on_others(old: Record, new: Record) -> bool:
    """Could this change leave a stale quotation, in this record or in one that cites it?"""
    return new.kind in SUMMARY_KINDS or any(getattr(old, name) != getattr(new, name) for name in _QUOTED_BY)


def withdrawals(db: Database, changed: Sequence[Record]) -> Iterator[tuple[Record, dict[str, Any]]]:
    """The records that must follow these, which are given as they were before, each with its new fields."""
    former = {record.id: record for record in reversed(changed)}
    own = reads.by_ids(db, [uid for uid, record in former.items() if record.kind in SUMMARY_KINDS])
    for record in {record.id: record for record in (*own, *reads.citing(db, list(former)))}.values():
        if record.kind in SUMMARY_KINDS and (fields := _pruned(db, record, former)):
            yield record, fields
        elif record.status not in RETIRED and _lost_its_turns(db, record, former):
            yield record, {"status": "forgotten"}


def _lost_its_turns(db: Database, record: Record, former: dict[str, Record]) -> bool:
    """A memory that was only ever a quotation goes with the last turn that it quotes."""
    if not record.extracted or record.author == "user" or record.pinned:
        return False
    return all(turn.status == "forgotten" for turn in _members(db, record, former))


def _pruned(db: Database, summary: Record, former: dict[str, Record]) -> dict[str, Any]:
    members = _members(db, summary, former)
    lines = summary.text.split("\n")
    if summary.author == "agent" and len(members) == len(summary.cites) and "version" in summary.details:
        kept = [member for member in members if _belongs(member, summary) and line_of(member) in lines]
        gone = [member for member in members if member not in kept]
        text = compose(within(topics_of(summary), kept), kept)
        too_few = len(kept) < LEAST_MEMBERS[summary.kind]
    else:
        # Someone has put it in their own words, so only a line that is still the memory's own goes with it.
        gone = [member for member in members if _is_withdrawn(member, former.get(member.id, member), summary)]
        said = {bare(line_of(former.get(member.id, member))) for member in gone}
        standing = {line_of(member) for member in members if member.status == "active"}
        text = "\n".join(line for line in lines if line in standing or bare(line) not in said)
        too_few = not text.strip()
    if not gone:
        return {}
    fields: dict[str, Any] = {
        "text": text if text.strip() else EMPTY,
        "cites": tuple(uid for uid in summary.cites if uid not in {member.id for member in gone}),
        "details": {**summary.details, "version": summary.details.get("version", 0) + 1},
    }
    return fields | ({"status": "archived"} if too_few and summary.status not in RETIRED else {})


def _is_withdrawn(member: Record, before: Record, summary: Record) -> bool:
    return member.status in RETIRED or member.text != before.text or member.project not in (None, summary.project)


def _members(db: Database, summary: Record, former: dict[str, Record]) -> list[Record]:
    """One that has just been removed from the store counts as forgotten."""
    found = {uid: replace(former[uid], status="forgotten") for uid in summary.cites if uid in former}
    found |= {record.id: record for record in reads.by_ids(db, summary.cites)}
    return [found[uid] for uid in summary.cites if uid in found]


def _belongs(member: Record, summary: Record) -> bool:
    return member.kind != "turn" and (member.status, member.project, member.scope) == (
        "active",
        summary.project,
        summary.scope,
    )
