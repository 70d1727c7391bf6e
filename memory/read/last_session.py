"""Where an earlier session stopped: what it was for, what was last said, and which files it changed."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from harkback.core.records import Record
from harkback.core.text.prompt_kinds import is_small_talk
from harkback.indexing.storage.queries import sessions
from harkback.memory import branches, projects
from harkback.memory.engine import Engine
from harkback.memory.formats.logs.footprint import footprint
from harkback.memory.read import visibility
from harkback.retrieval.briefing import Handover
from harkback.retrieval.filters import Filter

_LOOKED_AT = 5
_LAST_TURNS, _PROMPTS, _LAST_EXCHANGES = 300, 5, 3
_LEAST_REPLY_BYTES = 60
"""A shorter reply is a goodbye or an acknowledgement."""
_MOST_FILES = 6


def handover(engine: Engine, project: str | None, wanted: Filter, *, any_branch: bool = False) -> Handover | None:
    """The latest session that did any work on the branch that is checked out.

    With `any_branch`, and if the user has not been working on this one, the latest on any.
    """
    if not wanted.project:
        return None
    branch = branches.checked_out(project)
    for only in (branch, None) if any_branch and branch else (branch,):
        for row, its_branch in sessions.latest(engine.db, wanted.project, only, wanted.in_context, _LOOKED_AT):
            if found := _of(engine, row, wanted, projects.working_tree(project)):
                return replace(found, branch=its_branch)
    return None


def _of(engine: Engine, session: int, wanted: Filter, root: str | None) -> Handover | None:
    def may_show(turn: Record) -> bool:
        reason = visibility.left_out(engine, turn, wanted)
        # The reply to "let's stop here" is just what is wanted.
        return reason in (None, "momentary" if turn.role == "assistant" else None) and not visibility.guarded(
            engine, turn.text[:4000]
        )

    turns = sessions.last_turns(engine.db, session, _LAST_TURNS)
    said = [turn for turn in turns if turn.role != "tool"]
    closing = [turn for turn, after in zip(said, [*said[1:], None], strict=False) if not after or after.role == "user"]
    replies = [turn for turn in closing if turn.role == "assistant"][-_LAST_EXCHANGES:]
    reply = next(
        (turn for turn in replies[::-1] if len(turn.text.encode()) >= _LEAST_REPLY_BYTES and may_show(turn)), None
    )
    if reply is None:
        return None
    # A long session moves on from its first request, and the report is about the last.
    latest = [turn for turn in said[: said.index(reply)][::-1] if (turn.role, turn.author) == ("user", "user")]
    ends = (
        next((turn for turn in prompts if not is_small_talk(turn.text) and may_show(turn)), None)
        for prompts in (sessions.first_prompts(engine.db, session, _PROMPTS), latest[:_PROMPTS])
    )
    requests = {turn.id: visibility.as_hit(turn) for turn in ends if turn}
    return Handover(tuple(requests.values()), visibility.as_hit(reply), _changed(turns, root))


def _changed(turns: Sequence[Record], root: str | None) -> tuple[str, ...]:
    calls = (
        footprint(turn.details.get("args"))
        for turn in turns[::-1]
        if turn.role == "tool" and not turn.details.get("failed")
    )
    paths = dict.fromkeys(relative(path, root) for call in calls if call.code for path in call.paths)
    return tuple(paths)[:_MOST_FILES]


def relative(path: str, root: str | None) -> str:
    """With forward slashes, and from the top of the working tree if it is in that."""
    inside = PurePath(path)
    return (inside.relative_to(root) if root and inside.is_relative_to(root) else inside).as_posix()
