"""Plays a real project's chats through a store in time order, as its user lived them."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import harkback
from harkback.benchmarks.reader import sets
from harkback.memory.write.transaction import running

_START = datetime(2026, 1, 5, tzinfo=UTC)
_HOURS_APART = 6


def project_name(repository: str) -> str:
    """With its slash, a repository's name would be taken for a path."""
    return repository.replace("/", " ")


def capture(store: harkback.Store, session: Sequence[Any], at: datetime | None = None) -> None:
    """Capture a session of `chats` without embedding it. A turn's ref is its session and its order."""
    turns = [
        {
            "role": "assistant" if turn["role"] == "assistant" else "user",
            "author": "agent" if turn["role"] == "harness" else None,
            "text": turn["text"],
            "ref": f"{turn['session']}/{turn['order']}",
            "at": at and at + timedelta(seconds=place),
        }
        for place, turn in enumerate(session)
        if turn["text"].strip()
    ]
    project = project_name(session[0]["project"])
    with running(store.engine, "capture", "bench", bulk=True):
        store.capture(f"{project} {session[0]['session']}", turns, project=project)


def prompts(data: Path, repository: str, encoder: harkback.Encoder) -> Iterator[tuple[harkback.Store, Any]]:
    """Each prompt's row, with a store that holds, and has learned from, the sessions before its own."""
    sessions = [session for session in sets.sessions(data, "chats") if session[0]["project"] == repository]
    with TemporaryDirectory() as home, harkback.open(home, encoder=encoder, background=False) as store:
        for number, session in enumerate(sessions):
            yield from ((store, turn) for turn in session if turn["role"] == "user" and turn["text"].strip())
            capture(store, session, _START + timedelta(hours=_HOURS_APART * number))
            store.evolve("review")
            store.wait_indexed()
