"""What is the same for every host: a session, and what it is given."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from harkback.core.records import Block
from harkback.core.requests.types import MAX_QUERY_CHARS
from harkback.memory.formats.logs.boilerplate import prompt_text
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
    return [store.profile(session=session.name, project=session.project)]


def prompted(store: Store, session: Session, prompt: str) -> list[Block]:
    """The profile if the session has not had it, and what the prompt recalls."""
    blocks = opening(store, session)
    if text := prompt_text(prompt):
        if len(text) > MAX_QUERY_CHARS:
            text = f"{text[: MAX_QUERY_CHARS // 4]}\n{text[-MAX_QUERY_CHARS // 4 :]}"
        store.prompted(session.name)
        blocks.append(store.recall(text, session=session.name, project=session.project))
    return blocks


def delivered(store: Store, session: Session, blocks: Sequence[Block], deadline: float | None) -> str:
    """The blocks as one text. If the adapter has stopped waiting, they do not count as given."""
    if deadline and time.time() > deadline:
        for block in blocks:
            store.serving.take_back(session.name, block)
        return ""
    return "\n".join(block.text for block in blocks if block)


def probed(store: Store) -> str:
    store.search("Does memory answer?", limit=1)
    return PROBE_ANSWER
