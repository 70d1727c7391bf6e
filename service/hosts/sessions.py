"""What is the same for every host: a session, and what it is given.

- A session keeps the project that it was first seen with. If the host names no folder, that is `unknown project`.
- A subagent gets the profile, and sees its parent's session memories. If a session's start was missed, the profile
  comes with its next prompt.
- A session is read from the host's own log. One without a log is captured from the events. If the service cannot be
  reached, the adapter leaves a note of which log to read. The note holds no text, so a session without a log is not
  captured meanwhile.
- An adapter waits at most 2 s, or 2.9 s while the service starts. Its answer stays under the 10,000 characters at which
  Claude Code cuts it, whatever the settings.
- The model reads what is known of a tool call together with the call's result. So a rule usually arrives when a file is
  read, before it is edited. Claude Code and Codex run the hook before commands, reads, edits and MCP tools. In pi, a
  call that a script makes gets nothing. Copilot denies a call if the hook before it cannot run, so it has none there.
- When writes wait, the model is asked to tell you. Claude Code, Codex and Gemini CLI also show you a line about it.
- Qwen Code and Gemini CLI turn `<` and `>` in what they are given into `&lt;` and `&gt;`.
"""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass

from harkback.core import language
from harkback.core.records import Block
from harkback.core.requests.types import MAX_QUERY_CHARS
from harkback.memory.formats.logs.boilerplate import prompt_text
from harkback.memory.formats.logs.tool_calls import parsed
from harkback.store import Store

PROBE = "harkback-doctor"
"""The session in which `harkback doctor` tries an adapter. It leaves nothing behind."""
PROBE_ANSWER = "Harkback answers."


@dataclass(frozen=True, slots=True)
class Session:
    host: str
    name: str
    project: str
    parent: str | None = None
    """Only a subagent has one."""
    log: str | None = None
    """The host's log or, where its row has a `session_log`, the folder of all its logs."""


def opening(store: Store, session: Session) -> list[Block]:
    return [store.profile(session=session.name, project=session.project, host=session.host)]


def prompted(store: Store, session: Session, prompt: str, most_chars: int = sys.maxsize) -> list[Block]:
    """The profile if the session has not had it, and what the prompt recalls."""
    blocks = opening(store, session)
    if text := prompt_text(prompt):
        if len(text) > MAX_QUERY_CHARS:
            text = f"{text[: MAX_QUERY_CHARS // 4]}\n{text[-MAX_QUERY_CHARS // 4 :]}"
        store.prompted(session.name)
        room = min(store.settings.recall_max_chars, most_chars - sum(len(block.text) + 1 for block in blocks))
        blocks.append(store.recall(text, session=session.name, project=session.project, max_chars=room))
    return blocks


def calling(store: Store, session: Session, tool: str, args: object) -> list[Block]:
    """What is known of the files, commands and code in a call. `args` may be an object or its JSON."""
    return [store.before_call(session.name, tool=tool, args=parsed(args), project=session.project)]


def delivered(
    store: Store, session: Session, blocks: Sequence[Block], deadline: float | None, most_chars: int = sys.maxsize
) -> str:
    """The blocks as one text. One that comes too late, or that the host would cut, does not count as given."""
    late = deadline and time.time() > deadline
    texts: list[str] = []
    for block in blocks:
        if late or len("\n".join([*texts, block.text])) > most_chars:
            store.serving.take_back(session.name, block)
        elif block:
            texts.append(block.text)
    return "\n".join(texts)


def notice(store: Store, session: Session) -> str:
    """What the user is shown when writes wait that they have not been told of in this session."""
    if session.parent or not (count := store.serving.newly_waiting(session.name, session.project)):
        return ""
    if language.resolve(store.settings.language) == "zh":
        return f"Harkback：有 {count} 条记忆等待你批准。请运行 `harkback pending` 查看。"
    writes = "1 write waits" if count == 1 else f"{count} writes wait"
    return f"Harkback: {writes} for your approval. Run `harkback pending` to review."


def probed(store: Store) -> str:
    store.search("Does memory answer?", limit=1)
    return PROBE_ANSWER
