"""What a reader knows about the log that it is in the middle of."""

from collections.abc import Iterator
from datetime import datetime
from itertools import takewhile
from typing import Any

from pydantic import BaseModel, Field

from harkback.core.requests.types import HostName, parse
from harkback.core.requests.write import TurnDraft
from harkback.memory.formats.items import Conversation
from harkback.memory.formats.logs.boilerplate import is_synthetic, prompt_text
from harkback.memory.formats.logs.tool_calls import Call, finished_call, kept_call
from harkback.memory.safety.private_spans import without_private

_MOST_WAITING = 100


class Transcript(BaseModel, defer_build=True):
    """The state between two records. It is saved in cursors, so the only text in it is redacted calls."""

    host: HostName
    session: str | None = None
    project: str | None = None
    remote_url: str | None = None
    parent: str | None = None
    delegated: bool = False
    """No person types this session's prompts."""
    started: datetime | None = None
    branch: str | None = None
    copied_from: str | None = None
    """A fork's parent, while the lines may still be the copy of its history."""
    prompts: dict[str, str] = Field(default_factory=dict)
    """The refs of the latest prompts, oldest first, by the key under which a rewind names them."""
    latest: str = ""
    """The ref of the latest turn outside a subagent."""
    compacted: bool = Field(default=False, exclude=True)
    """Set by the reader of a host whose events do not tell. A cursor does not keep it, so it is reported once."""
    calls: dict[str, Call] = Field(default_factory=dict)
    """The calls that wait for their results, by id."""
    marks: dict[str, str] = Field(default_factory=dict)
    """Ids and flags that one host's reader must carry along."""

    def prompt(self, text: str, ref: str, at: datetime | None, *, typed: bool = True) -> Iterator[Conversation]:
        if text := prompt_text(without_private(text)):
            author = "user" if typed and not self.delegated and not is_synthetic(text) else "agent"
            yield from self._said({"role": "user", "text": text, "author": author, "ref": ref}, at)

    def reply(self, text: str, ref: str, at: datetime | None) -> Iterator[Conversation]:
        if text := without_private(text).strip():
            yield from self._said({"role": "assistant", "text": text, "ref": ref}, at)

    def call(self, call_id: str, tool: str, args: object) -> None:
        self.calls.pop(call_id, None)
        if call := kept_call(tool, args):
            hold(self.calls, call_id, call)

    def result(
        self, call_id: str, result: object, ref: str, at: datetime | None, *, failed: bool = False
    ) -> Iterator[Conversation]:
        """The turn of a waiting call. Without its call a result could be Harkback's own, so it gives nothing."""
        if call := self.calls.pop(call_id, None):
            yield from self._piece(finished_call(call, result, failed=failed, ref=ref, at=at or self.started))

    def rewind(self, key: str) -> Iterator[Conversation]:
        """Take back one of `prompts` and all that followed it."""
        if self.session and (first := self.prompts.get(key)):
            self.prompts = dict(takewhile(lambda entry: entry[0] != key, self.prompts.items()))
            yield self._conversation(self.session, [], (first, self.latest))

    def _said(self, values: dict[str, Any], at: datetime | None) -> Iterator[Conversation]:
        return self._piece(parse(TurnDraft, values | {"at": at or self.started}))

    def _piece(self, turn: TurnDraft) -> Iterator[Conversation]:
        if self.session:
            self.latest = self.latest if self.delegated else turn.ref or ""
            yield self._conversation(self.session, [turn])

    def _conversation(
        self, session: str, turns: list[TurnDraft], rewound: tuple[str, str] | None = None
    ) -> Conversation:
        return Conversation(
            session, self.project, self.host, self.parent, turns,
            branch=self.branch, copied_from=self.copied_from, rewound=rewound, remote_url=self.remote_url,
        )  # fmt: skip


def hold(waiting: dict[str, Any], key: str, value: object) -> None:
    """Add to a mapping that lets go of its oldest entry when full, as interrupted calls are never answered."""
    waiting[key] = value
    if len(waiting) > _MOST_WAITING:
        del waiting[next(iter(waiting))]
