"""What a reader yields."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from harkback.core.errors import InputError
from harkback.core.records import Status
from harkback.core.requests.write import MemoryDraft, TurnDraft


@dataclass(frozen=True, slots=True)
class Conversation:
    """Consecutive turns of one session. A long session comes as several of these, in order."""

    session: str
    project: str | None
    """None when the source does not tell. That never means the user's own scope."""
    host: str
    parent: str | None
    """The session that started this one, for a subagent."""
    turns: list[TurnDraft]
    branch: str | None = None
    copied_from: str | None = None
    """The session that these turns may be a copy of, at the start of a fork."""
    rewound: tuple[str, str] | None = None
    """The refs of the first and the last of some earlier turns that the user took back before these."""
    remote_url: str | None = None
    """The repository's, by which a folder that is gone is placed."""
    ids_of: Path | None = field(default=None, compare=False)
    """The file within which the turns' refs are unique, if they may not be beyond it."""


class Former(NamedTuple):
    """The ref and the text that a store of format 1 has for a note, if it imported it."""

    ref: str
    text: str


@dataclass(frozen=True, slots=True)
class Note:
    """One memory."""

    draft: MemoryDraft
    status: Status = "active"
    supersedes_ref: str | None = None
    """The `ref` of an earlier note of the same source that this one replaces."""
    trusted: bool = True
    """False for a repository's own files, which must pass the guard and whose instructions wait for approval."""
    place: str = field(default="", compare=False)
    former: Former | None = None
    rule: Literal["line", "section"] | None = field(default=None, compare=False)
    """For a rule file's note, whether it is in the section that Harkback writes."""
    ids_of: Path | None = field(default=None, compare=False)
    """The file within which the ref is unique, if it may not be beyond it."""


@dataclass(frozen=True, slots=True)
class RuleFile:
    """It follows the last note of a rule file that was read whole."""

    source: str
    project: str | None


@dataclass(frozen=True, slots=True)
class Exported:
    """A row of Harkback's own lossless export, not yet validated."""

    values: dict[str, Any]
    place: str


@dataclass(frozen=True, slots=True)
class Skipped:
    """Something that was not read. No field quotes the content, which may hold a secret."""

    place: str
    """The file, or `file:line`."""
    reason: str
    """A short fixed phrase, so that skips can be counted."""
    detail: str = ""


Item = Conversation | Note | RuleFile | Exported | Skipped
Reader = Callable[[Path, str | None], Iterator[Item]]
"""Reads one format, given the file and the default project."""


class UnrecognisedError(InputError):
    """A file is in no format that Harkback reads."""
