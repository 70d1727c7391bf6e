"""What a store holds and what a query returns."""

import os
import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, get_args

MemoryKind = Literal[
    "fact", "preference", "decision", "lesson", "instruction", "event", "todo", "note", "correction",
    "experience", "scene", "persona", "skill", "prompt", "subagent",
]  # fmt: skip
Kind = Literal["turn", MemoryKind]
Scope = Literal["user", "project", "session"]
Status = Literal["active", "pending", "rejected", "superseded", "archived", "forgotten"]
Author = Literal["user", "agent"]
Role = Literal["user", "assistant", "tool"]
Trait = Literal["language", "framework", "package_manager"]
TurnVerdict = Literal["useful", "chore", "momentary", "undone"]
Proposal = Literal["forget", "promote to project", "promote to user"]
Vouched = Literal["said", "agreed", "approved"]
Extractor = Literal["reader", "rules", "llm"]

KINDS: tuple[Kind, ...] = get_args(Kind)
MEMORY_KINDS: tuple[Kind, ...] = get_args(MemoryKind)
STATUSES: tuple[Status, ...] = get_args(Status)
ROLES: tuple[Role, ...] = get_args(Role)
RETIRED: tuple[Status, ...] = ("forgotten", "superseded", "rejected")
"""What has one of these must not come back unasked."""

_ID_ALPHABET = b"0123456789abcdefghjkmnpqrstvwxyz" * 8
# A system call for each id would be a twentieth of an import.
_chance = random.Random()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_chance.seed)


def new_id() -> str:
    """Twelve characters that are short enough for a prompt, and random enough for stores to be merged."""
    return _chance.randbytes(12).translate(_ID_ALPHABET).decode()


# These two are never changed in place. They are not frozen, as that makes them several times as slow to build.
@dataclass(slots=True, kw_only=True)
class Record:
    """A memory, or a captured turn when `kind` is "turn"."""

    id: str
    text: str
    kind: Kind
    scope: Scope
    project: str | None = None
    session: str | None = None
    ref: str | None = None
    tags: tuple[str, ...] = ()
    importance: float = 0.5
    confidence: float
    compatibility: Mapping[Trait, str] = field(default_factory=dict)
    at: datetime
    """When it was said, or became true."""
    created: datetime
    updated: datetime
    expires: datetime | None = None
    ended: datetime | None = None
    """When it stopped being believed, for a record that was superseded or archived."""
    status: Status = "active"
    author: Author
    source: str
    """The interface, host or file that it came through."""
    pinned: bool = False
    observations: int = 1
    supersedes: str | None = None
    cites: tuple[str, ...] = ()
    """The ids of the records that it was derived from."""
    role: Role | None = None
    speaker: str | None = None
    position: int | None = None
    """A turn's place in its session, from 0."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """JSON that belongs to one kind, such as a tool turn's arguments."""
    applies_to: tuple[str, ...] = ()
    """The paths, globs and commands that it bears on."""

    # Only the code sets the rest.
    breadth: float | None = None
    """On how many tasks a memory bears, from 0 to 1."""
    verdict: TurnVerdict | None = None
    """What learning made of a turn."""
    written_by: str | None = None
    """Who wrote it, if that was another person."""
    waiting: str | None = None
    """Why it is pending."""
    proposal: Proposal | None = None
    """What it asks to have done to the record that it `supersedes`."""
    vouched: Vouched | None = None
    """How the user stands behind an agent's write."""
    extracted: Extractor | None = None
    """What found it in the turns that it cites."""
    promoted_from: str | None = None
    """The project that it was in."""
    conflicts: tuple[str, ...] = ()
    """The ids of the memories that it contradicts."""
    compatible: tuple[str, ...] = ()
    """The ids of the memories that the user found it not to contradict."""
    repeats: tuple[str, ...] = ()
    """The ids of the memories that it seems to say again in other words."""
    echoes: tuple[str, ...] = ()
    """Those of its `cites` that only repeat it."""
    paths: tuple[str, ...] = ()
    """The files that it names, and that were seen to exist."""
    stale: tuple[str, ...] = ()
    """Those of its `paths` that are gone."""
    stale_since: datetime | None = None
    """When the curator found a skill unused."""
    decay: float = 1.0
    """The share of its confidence that disuse, or the user's "wrong", has left."""

    @property
    def known_since(self) -> datetime:
        """What tells the newer of two records. One that is dated in the future counts from when it was written."""
        return self.at if self.at <= self.updated else self.created

    def has_expired(self, now: datetime) -> bool:
        return self.expires is not None and self.expires <= now


_FIELDS = tuple(Record.__dataclass_fields__)
OWN_FIELDS = _FIELDS[_FIELDS.index("breadth") :]
"""The fields of a record that only the code sets."""


@dataclass(slots=True, kw_only=True)
class Hit:
    """A record that a query found. `text` is its best passage."""

    id: str
    ref: str | None
    text: str
    kind: Kind
    scope: Scope
    project: str | None
    session: str | None
    at: datetime
    tags: tuple[str, ...]
    status: Status
    author: Author
    role: Role | None
    speaker: str | None
    relevance: float
    """The probability that it answers the query."""
    confidence: float
    """How far it can be taken as true and current."""
    why: dict[str, Any]
    """Each channel's `rank` and `score`, and the `boosts` that applied."""
    applies_to: tuple[str, ...] = ()
    vouched: Vouched | None = None
    written_by: str | None = None
    paired: str | None = None
    """For a turn that was recalled, the reply to it, or the request that it answers."""


@dataclass(frozen=True, slots=True)
class Block:
    """Text for an agent's prompt. It is empty, and false, when there is nothing to say."""

    text: str = ""
    hits: list[Hit] = field(default_factory=list)
    reason: Literal["recall", "profile", "call", "fix", "stuck"] | None = None

    def __bool__(self) -> bool:
        return bool(self.text)
