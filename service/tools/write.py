"""The tools that write. Their writes are the agent's, whatever the model claims."""

from typing import Literal

from pydantic import Field

from harkback.core.kinds import MODEL_KINDS
from harkback.core.records import Record
from harkback.core.requests.types import Name, Names, Share, Text
from harkback.memory.safety.left_out import left_out
from harkback.service.tools.registry import Arguments, Caller, Reply, tool
from harkback.store import Store

_MOST_CHARS = 4000


class Remember(Arguments):
    text: Text = Field(max_length=_MOST_CHARS, description="One statement that stands on its own.")
    kind: Literal[MODEL_KINDS] = "fact"  # type: ignore[valid-type]
    scope: Literal["project", "user", "session"] = Field(
        default="project", description="user: holds in every project. session: matters for this session only."
    )
    applies_to: Names = Field(
        default=(), description="The paths, globs or commands that it is about. It is brought up when they are used."
    )
    replaces: Name | None = Field(
        default=None, description="The id of a memory that this outdates. Its kind, scope, tags and importance stay."
    )
    tags: Names = Field(default=(), description="A few labels.")
    importance: Share | None = Field(default=None, description="From 0 to 1. Default 0.5.")


class Correct(Arguments):
    id: Name = Field(description="The memory that is wrong or outdated.")
    text: Text = Field(max_length=_MOST_CHARS, description="The whole of what it should say.")
    reason: Text | None = Field(default=None, max_length=_MOST_CHARS, description="What showed that it was wrong.")


class Forget(Arguments):
    id: Name = Field(description="The memory or turn to hide.")
    reason: Text | None = Field(default=None, max_length=_MOST_CHARS, description="Why.")


@tool(writes=True, essential=True)
def memory_remember(store: Store, caller: Caller, arguments: Remember) -> Reply:
    """Save something that later sessions will need and that the repository does not show: a decision and its reason, a
    root cause, a correction or preference of the user's. If the user said it, keep close to their words; other writes
    may wait for their approval. Do not save secrets or the progress of the current task.
    """
    if arguments.replaces:
        return _replace(store, caller, arguments.replaces, arguments.text, applies_to=arguments.applies_to or None)
    place = {"project": caller.project, "session": caller.session, "source": caller.source}
    record = store.remember(**arguments.model_dump(exclude={"replaces"}), **place, author="agent")  # type: ignore[arg-type]
    return outcome(record, "Reinforced" if record.observations > 1 else "Remembered", arguments.text)


@tool(writes=True, destroys=True)
def memory_correct(store: Store, caller: Caller, arguments: Correct) -> Reply:
    """Replace a memory that is wrong or outdated. The old version is kept in the history."""
    return _replace(store, caller, arguments.id, arguments.text, reason=arguments.reason)


@tool(writes=True, destroys=True)
def memory_forget(store: Store, caller: Caller, arguments: Forget) -> Reply:
    """Hide a memory that is no longer true, or that the user wants forgotten. The user can bring it back."""
    old = store.serving.reachable(arguments.id, caller.project, caller.session)
    return outcome(store.forget(old.id, author="agent", reason=arguments.reason, source=caller.source), "Forgot")


def _replace(
    store: Store, caller: Caller, uid: str, text: str, *, reason: str | None = None, applies_to: Names | None = None
) -> Reply:
    old = store.serving.reachable(uid, caller.project, caller.session)
    record = store.correct(
        old.id, text, applies_to=applies_to, author="agent", reason=reason, source=caller.source, session=caller.session
    )
    return outcome(record, "Corrected, as", text)


def outcome(record: Record, done: str, given: str | None = None) -> Reply:
    """Tell the model what became of its write, and of the text that it gave."""
    removed = left_out(given, record.text) if given else []
    if record.status == "pending":
        reason = record.waiting or "it is not yet approved"
        return Reply(
            f"Not in effect yet: {record.id} waits for the user's approval ({reason}). "
            + " ".join(["Tell them that they can review it with `harkback pending`.", *removed]),
            pending=record,
        )
    notes = [f"{done} {record.id}.", *removed]
    if record.status == "active" and record.supersedes:
        notes.append(f"It replaces {record.supersedes}.")
    if record.status == "active" and (conflicts := record.conflicts):
        notes.append(f"It may contradict {', '.join(conflicts)}.")
    return Reply(" ".join(notes))
