"""Everything that takes JSON by POST: each operation for the owner, and the hosts' events for the adapters."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harkback.core.errors import InputError
from harkback.learning.llm.host_relay import Question
from harkback.memory import projects
from harkback.service.background import Background
from harkback.service.hosts import dsh_llm
from harkback.service.hosts.capture_queue import CaptureQueue
from harkback.service.hosts.dsh import Harness, HarnessEvents, Injection
from harkback.service.hosts.hooks import HookEvent, Hooks
from harkback.service.hosts.tool_calls import Calls, ToolCall, ToolResult
from harkback.service.operations import OPERATIONS
from harkback.service.operations.registry import Operation, Request
from harkback.service.tools import registry

_URGENT = ("recall", "search", "observe", "profile")
_ON_FILES = ("backup", "restore", "import")


@dataclass(frozen=True, slots=True)
class Endpoint:
    path: str
    summary: str
    request: type[BaseModel]
    result: Any
    run: Callable[[Any, float | None], Any]
    """Takes the request, and the time at which its sender stops waiting."""
    urgent: bool
    """An agent is waiting, so it has threads that no slow request can take."""


def endpoints(background: Background, intake: CaptureQueue) -> Iterator[Endpoint]:
    for name, operation in OPERATIONS.items():
        run = partial(_operate, background, operation)
        yield Endpoint(f"/v1/{name}", operation.summary, operation.request, operation.result, run, name in _URGENT)
    hooks, harness, calls = Hooks(background, intake), Harness(background, intake), Calls(background, intake)
    for host in ("claude-code", "codex"):
        run = partial(hooks.answer, host)
        yield Endpoint(f"/adapter/hook/{host}", f"A hook event of {host}.", HookEvent, dict[str, Any], run, True)
    yield Endpoint("/adapter/dsh", "Events of DeepSeek Harness.", HarnessEvents, Injection, harness.answer, True)
    lend = partial(dsh_llm.exchange, background.store)
    yield Endpoint(dsh_llm.PATH, "Work for the host's model.", dsh_llm.Offer, Question | None, lend, True)
    yield Endpoint("/adapter/tools", "The model's tools.", Request, list[Any], lambda *_: registry.described(), False)
    yield Endpoint("/adapter/tool", "A model's tool call.", ToolCall, ToolResult, lambda c, _: calls.answer(c), False)


def _refuse_relative_paths(operation: str, request: BaseModel) -> None:
    """The service's working directory is not its caller's."""
    parts = (request, *getattr(request, "memories", ()))
    if any(projects.is_relative(getattr(part, "project", None) or "") for part in parts):
        raise InputError("project: must be a name or an absolute path")
    if operation in _ON_FILES and (path := getattr(request, "path", None)) and not Path(path).is_absolute():
        raise InputError("path: must be absolute")


def _operate(background: Background, operation: Operation, request: BaseModel, _deadline: float | None) -> Any:
    _refuse_relative_paths(operation.name, request)
    if operation.name in _URGENT:
        with background.recalling():
            return operation.handler(background.store, request)
    try:
        return operation.handler(background.store, request)
    finally:
        background.wake()
