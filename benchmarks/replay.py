"""Plays a real project's chats through a store in time order, as its user lived them."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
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


def session_name(turn: Any) -> str:
    return f"{project_name(turn['project'])} {turn['session']}"


def capture(store: harkback.Store, session: Sequence[Any], at: datetime | None = None) -> None:
    """Capture a session of `chats`, or its next turns, without embedding it. A ref is the session and the order."""
    turns = [
        {
            "role": "assistant" if turn["role"] == "assistant" else "user",
            "author": "agent" if turn["role"] == "harness" else None,
            "text": turn["text"],
            "ref": f"{turn['session']}/{turn['order']}",
            "at": at and at + timedelta(seconds=turn["order"]),
        }
        for turn in session
        if turn["text"].strip()
    ]
    with running(store.engine, "capture", "bench", bulk=True):
        store.capture(session_name(session[0]), turns, project=project_name(session[0]["project"]))


def prompts(data: Path, repository: str, encoder: harkback.Encoder) -> Iterator[tuple[harkback.Store, Any]]:
    """Each prompt's row, with a store that holds all that came before it, and has learned from the ended sessions."""
    sessions = [session for session in sets.sessions(data, "chats") if session[0]["project"] == repository]
    with TemporaryDirectory() as home, harkback.open(home, encoder=encoder, background=False) as store:
        for number, session in enumerate(sessions):
            typed = [place for place, turn in enumerate(session) if turn["role"] == "user" and turn["text"].strip()]
            for start, stop in pairwise(sorted({0, *typed, len(session)})):
                if start in typed:
                    yield store, session[start]
                capture(store, session[start:stop], _START + timedelta(hours=_HOURS_APART * number))
                store.wait_indexed()
            store.evolve("review")
            store.wait_indexed()
