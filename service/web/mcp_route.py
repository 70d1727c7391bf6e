"""MCP over streamable HTTP. The SDK is slow to import, so it waits for its first request."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send


class McpRoute:
    def __init__(self, call: Callable[[str, dict[str, Any]], Awaitable[Any]]) -> None:
        self._call = call
        self._task: asyncio.Task[None] | None = None
        self._ready: asyncio.Future[ASGIApp] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._ready is None:
            self._ready = asyncio.get_running_loop().create_future()
            self._task = asyncio.create_task(self._run(self._ready))
        app = await asyncio.shield(self._ready)
        await app(scope, receive, send)

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            with suppress(asyncio.CancelledError):
                await self._task

    async def _run(self, ready: "asyncio.Future[ASGIApp]") -> None:
        try:
            module = await asyncio.to_thread(import_module, "harkback.service.mcp")
        except ImportError as error:
            ready.set_exception(error)
            return
        manager = module.http_manager(self._call)
        async with manager.run():
            ready.set_result(manager.handle_request)
            await asyncio.Event().wait()
