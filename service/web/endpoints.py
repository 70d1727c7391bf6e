"""Everything that takes JSON by POST: each operation for the owner, and the hosts' events for the adapters."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harkback.core.errors import InputError
from harkback.core.hosts import HOSTS
from harkback.core.requests.types import Request
from harkback.memory import projects
from harkback.service.background import Background
from harkback.service.endpoint import Endpoint
from harkback.service.hosts.capture_queue import CaptureQueue
from harkback.service.hosts.tool_calls import Calls, ToolCall, ToolResult
from harkback.service.operations import OPERATIONS
from harkback.service.tools import registry

_URGENT = ("recall", "search", "before_call", "observe", "profile")
_ON_FILES = ("backup", "restore", "import")


def endpoints(background: Background, intake: CaptureQueue) -> Iterator[Endpoint]:
    for name, operation in OPERATIONS.items():
        run = partial(_operate, background, name)
        yield Endpoint(f"/v1/{name}", operation.summary, operation.request, operation.result, run, name in _URGENT)
    for host in HOSTS.values():
        yield from host.module("harkback.service.hosts").Adapter(host, background, intake).endpoints()
    calls = Calls(background, intake)
    yield Endpoint("/adapter/tools", "The model's tools.", Request, list[Any], lambda *_: registry.described(), False)
    yield Endpoint("/adapter/tool", "A model's tool call.", ToolCall, ToolResult, lambda c, _: calls.answer(c), False)


def _refuse_relative_paths(operation: str, request: BaseModel) -> None:
    """The service's working directory is not its caller's."""
    parts = (request, *getattr(request, "memories", ()))
    if any(projects.is_relative(getattr(part, "project", None) or "") for part in parts):
        raise InputError("project: must be a name or an absolute path")
    if operation in _ON_FILES and (path := getattr(request, "path", None)) and not Path(path).is_absolute():
        raise InputError("path: must be absolute")


def _operate(background: Background, name: str, request: BaseModel, _deadline: float | None) -> Any:
    _refuse_relative_paths(name, request)
    if name in _URGENT:
        with background.recalling():
            return OPERATIONS[name].handler(background.store, request)
    try:
        return OPERATIONS[name].handler(background.store, request)
    finally:
        background.wake()
