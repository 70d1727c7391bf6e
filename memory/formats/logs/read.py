"""Session logs of the hosts: read whole, read on from a cursor, or fed with live events.

- DeepSeek Harness: versions 0, 3 and 4, plain or zstd.
- Claude Code: main files, subagent files, and subagents inside a main file. A subagent's id is `SESSION/AGENT`.
- Codex: `item_completed` events, the older message events, and logs without events. In code mode, each command, patch
  and MCP call of a script is a turn, and the script itself is not.
- Qwen Code: chats and their subagents, with forks and rewinds.
- Gemini CLI: the `.jsonl` chats and their subagents, with rewinds. The older `.json` chats are not read.
- OpenCode: every session in its database. A fork gives only what was said in it.
- pi: sessions and forks. A branch that you leave counts as rewound.
- GitHub Copilot CLI: each `events.jsonl`, with its subagents.

A session keeps its host's id and its git branch, and belongs to the folder in which it started. A subagent has a
session of its own that names its parent. Prompts that no person typed have the author `agent`.

A tool call and its result make one turn: a line that sums up the call, then the first and last 1,000 characters of the
output. About 2,000 characters of the arguments and a `failed` flag go in `details`. Secrets are redacted before
anything is cut. A call without a result is not kept, and an answer in a question dialog is kept whole. Left out are:

- thinking, images and `<private>` spans;
- what the host adds: system reminders, IDE and environment context, command wrappers, instruction files, skill bodies,
  compaction summaries, interrupt notices and warm-up requests;
- the history that a fork copies from its parent;
- calls that only keep a to-do list or load tools, and Harkback's own blocks, tools and commands.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from harkback.core.errors import InputError
from harkback.core.hosts import HOSTS
from harkback.indexing.storage.foreign import open_foreign
from harkback.memory.formats.drafts import batched, digest
from harkback.memory.formats.files import Line, json_rows, lines, row_of
from harkback.memory.formats.items import Conversation, Item, Skipped
from harkback.memory.formats.json_values import Json, number
from harkback.memory.formats.logs import dsh, opencode
from harkback.memory.formats.logs.state import Transcript

STEP_BYTES = 16 << 20

_READERS = {name: host.module("harkback.memory.formats.logs") for name, host in HOSTS.items() if host.log_folders}
"""Each has `recognises(record)` and `feed(state, record)`, and perhaps `locate(state, path)`."""


@dataclass(frozen=True, slots=True)
class Progress:
    """What is new. Store the conversations first, then save the cursor."""

    conversations: list[Conversation]
    cursor: Json
    """JSON to pass to the next call."""
    skipped: list[Skipped]
    more: bool = False
    """The step was full: call again at once."""
    compacted: bool = False
    """The lines say that the session's context was compacted."""


class _Cursor(BaseModel, defer_build=True):
    """The last line that was read, and the state after it."""

    start: int = Field(default=0, ge=0, lt=2**62)
    number: int = 0
    check: str = ""
    state: Transcript | None = None


def host_of(record: Json) -> str | None:
    """The host whose logs hold such a record among their first."""
    return next((name for name, reader in _READERS.items() if reader.recognises(record)), None)


def read_whole(path: Path, host: str) -> Iterator[Item]:
    state = _begun(host, path)
    return batched(
        item for row in json_rows(path) for item in ([row] if isinstance(row, Skipped) else _fed(state, *row))
    )


def is_database(path: Path) -> bool:
    """Whether a SQLite file holds OpenCode's sessions."""
    with open_foreign(path) as database:
        return database.tables >= opencode.TABLES


def read_database(path: Path) -> Iterator[Item]:
    state = Transcript(host="opencode")
    with open_foreign(path) as database:
        yield from batched(item for row in opencode.records(database) for item in _fed(state, str(path), row))


def read_session(path: Path, session: str, cursor: Json | None = None) -> Progress:
    """Read what a session in OpenCode's database has gained since `cursor`, whose `start` is a time."""
    position = _loaded(cursor)
    state = position.state = position.state or Transcript(host="opencode")
    with open_foreign(path, in_use=True) as database:
        rows = list(opencode.records(database, session, position.start)) if database.tables >= opencode.TABLES else []
    # A part may yet be written in the millisecond of the latest, so that one is asked for again.
    keyed = {digest(row["id"], row["updated"], len(str(row["part"]))): row for row in rows}
    items = [item for key, row in keyed.items() if key not in state.marks for item in _fed(state, str(path), row)]
    position.start = max([position.start, *(int(number(row["updated"]) or 0) for row in rows)])
    state.marks = {key: "" for key, row in keyed.items() if row["updated"] == position.start}
    return _progress(items, position)


def project_of(path: Path) -> str | None:
    """The working directory that a log names near its start."""
    cursor = _Cursor()
    for line in islice(lines(path), 50):
        if isinstance(record := row_of(path, line), dict):
            _advance(cursor, path, line, record)
        if cursor.state and cursor.state.project:
            return cursor.state.project
    return None


def read_log(path: Path, cursor: Json | None = None) -> Progress:
    """Read what a log has gained since `cursor`, up to STEP_BYTES of it.

    A half-written last line is left for the next call. A log that was rewritten is read again from its start, which
    gives the same refs.
    """
    position, unread = _resume(path, cursor)
    limit = position.start + STEP_BYTES
    items: list[Item] = []
    for line in unread:
        record = row_of(path, line)
        if not line.finished and not isinstance(record, dict):
            break
        if isinstance(record, dict):
            items += _advance(position, path, line, record)
        elif record:
            items.append(record)
        position.start, position.number, position.check = line.start, line.number, _check(line)
        if line.start > limit:
            return _progress(items, position, more=True)
    return _progress(items, position)


def read_events(header: Json, events: Iterable[Json], cursor: Json | None = None) -> Progress:
    """Read live `session/event` records of DeepSeek Harness. `header` is the session's, as `session.header` gives it.

    The turns and their refs are those that the log will give. Keep one cursor per session, apart from the log's.
    """
    position = _loaded(cursor)
    state = position.state = position.state or Transcript(host="dsh")
    dsh.begin(state, header)
    if state.session is None:
        raise InputError("The session's header has no id.")
    return _progress([item for event in events for item in _fed(state, state.session, event)], position)


def _loaded(cursor: Json | None) -> _Cursor:
    try:
        return _Cursor.model_validate(cursor or {})
    except ValidationError:
        return _Cursor()


def _resume(path: Path, cursor: Json | None) -> tuple[_Cursor, Iterator[Line]]:
    position = _loaded(cursor)
    if position.number:
        unread = lines(path, start=position.start, number=position.number - 1)
        if (last := next(unread, None)) and _check(last) == position.check:
            return position, unread
    return _Cursor(), lines(path)


def _check(line: Line) -> str:
    return digest(line.data and line.data.rstrip())


def _begun(host: str, path: Path) -> Transcript:
    state = Transcript(host=host)
    if locate := getattr(_READERS[host], "locate", None):
        locate(state, path)
    return state


def _advance(cursor: _Cursor, path: Path, line: Line, record: Json) -> list[Item]:
    if cursor.state is None and (host := host_of(record)):
        cursor.state = _begun(host, path)
    return _fed(cursor.state, f"{path}:{line.number}", record) if cursor.state else []


def _fed(state: Transcript, place: str, record: Json) -> list[Item]:
    items: list[Item] = []
    try:
        items.extend(_READERS[state.host].feed(state, record))
    except InputError as error:
        items.append(Skipped(place, "bad row", str(error)))
    return items


def _progress(items: list[Item], cursor: _Cursor, *, more: bool = False) -> Progress:
    conversations = [item for item in batched(items) if isinstance(item, Conversation)]
    skipped = [item for item in items if isinstance(item, Skipped)]
    compacted = bool(cursor.state and cursor.state.compacted)
    return Progress(conversations, cursor.model_dump(mode="json"), skipped, more, compacted)
