"""The web application. Further pages go in `Web.routes`, and those that need no token in `gate.OPEN_PATHS`."""

import asyncio
import json
import logging
import os
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import cache, partial
from typing import Any, TypeVar

from pydantic_core import to_json, to_jsonable_python
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from harkback import __version__
from harkback.core.errors import HarkbackError
from harkback.core.requests.types import parse
from harkback.service import client, http_errors
from harkback.service.background import Background
from harkback.service.client import MOST_BODY_BYTES
from harkback.service.console import site
from harkback.service.console.sign_in import Passes
from harkback.service.endpoint import Endpoint
from harkback.service.hosts import dsh_llm
from harkback.service.hosts.capture_queue import CaptureQueue
from harkback.service.web import openapi
from harkback.service.web.auth import Gate, Keys
from harkback.service.web.endpoints import endpoints
from harkback.service.web.mcp_route import McpRoute
from harkback.service.web.metrics import Metrics

log = logging.getLogger(__name__)
Result = TypeVar("Result")


class Web:
    def __init__(self, background: Background, intake: CaptureQueue, keys: Keys, stop: Callable[[], None]) -> None:
        self._background, self._keys, self._stop = background, keys, stop
        self._endpoints = {endpoint.path: endpoint for endpoint in endpoints(background, intake)}
        self._metrics = Metrics(background.store)
        self._environment = client.environment()
        self._description = cache(lambda: openapi.describe(list(self._endpoints.values())))
        # These threads last, and so do their connections to SQLite and its cache.
        self._urgent = ThreadPoolExecutor(6, "harkback-recall")
        self._other = ThreadPoolExecutor(8, "harkback-request")
        self._mcp = McpRoute(self._call)
        self._passes = Passes()
        self.unanswered = 0

    def routes(self) -> list[Route]:
        ordered = sorted(self._endpoints.values(), key=lambda endpoint: not endpoint.urgent)
        return [
            Route("/hello", self._hello),
            *(Route(endpoint.path, partial(self._post, endpoint), methods=["POST"]) for endpoint in ordered),
            Route("/health", self._health),
            Route("/metrics", self._measured),
            Route("/openapi.json", self._described),
            Route("/stop", self._stopping, methods=["POST"]),
            Route("/mcp", self._mcp),
            *site.routes(self._passes, self._keys.port, self._background.store.serving.project_name),
        ]

    def app(self) -> ASGIApp:
        app = Starlette(routes=self.routes(), lifespan=self._lifespan, exception_handlers={HTTPException: _refused})
        return Gate(app, self._keys, self._passes)

    @asynccontextmanager
    async def _lifespan(self, _app: Starlette) -> AsyncIterator[None]:
        yield
        await self._mcp.close()
        self._urgent.shutdown(cancel_futures=True)
        self._other.shutdown(cancel_futures=True)

    async def _threaded(self, work: Callable[[], Result], *, urgent: bool = False) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._urgent if urgent else self._other, work)

    async def _post(self, endpoint: Endpoint, request: Request) -> Response:
        began = time.perf_counter()
        if endpoint.path != dsh_llm.PATH:
            self._background.touch()
        self.unanswered += 1
        try:
            work = partial(_answer, endpoint, await _body(request), _deadline(request))
            response = await self._threaded(work, urgent=endpoint.urgent)
        finally:
            self.unanswered -= 1
        self._metrics.count(endpoint.path, response.status_code, time.perf_counter() - began)
        return response

    async def _call(self, path: str, values: dict[str, Any]) -> Any:
        self._background.touch()
        endpoint = self._endpoints[path]
        return to_jsonable_python(await self._threaded(lambda: endpoint.run(parse(endpoint.request, values), None)))

    async def _hello(self, request: Request) -> Response:
        proof = client.proof(self._keys.adapter, self._keys.port, request.scope["query_string"].decode("latin-1"))
        return PlainTextResponse(f"{proof} {__version__} {os.getpid()} {self._environment}")

    async def _health(self, _request: Request) -> Response:
        return JSONResponse({"status": "ok", "version": __version__})

    async def _measured(self, _request: Request) -> Response:
        return Response(await self._threaded(self._metrics.page), media_type="text/plain; version=0.0.4")

    async def _described(self, _request: Request) -> Response:
        return JSONResponse(await self._threaded(self._description))

    async def _stopping(self, _request: Request) -> Response:
        self._stop()
        return JSONResponse({})


async def _refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return http_errors.fault(
        error.status_code, f"{request.method} {request.scope['path'][:80]}: {error.detail}", headers=error.headers
    )


async def _body(request: Request) -> bytes:
    parts, size = [], 0
    with suppress(ClientDisconnect):
        async for part in request.stream():
            # The rest is read and dropped, as a sender that is cut off never sees the answer.
            if (size := size + len(part)) <= MOST_BODY_BYTES:
                parts.append(part)
    if size > MOST_BODY_BYTES:
        raise HTTPException(413, f"the body is larger than {MOST_BODY_BYTES >> 20} MiB")
    return b"".join(parts)


def _deadline(request: Request) -> float | None:
    try:
        return float(request.headers["x-deadline"])
    except (KeyError, ValueError):
        return None


def _answer(endpoint: Endpoint, body: bytes, deadline: float | None) -> Response:
    try:
        values = json.loads(body or b"{}")
    except (ValueError, RecursionError) as error:
        return http_errors.fault(400, f"The body is not JSON in UTF-8: {getattr(error, 'msg', type(error).__name__)}.")
    try:
        result = endpoint.run(parse(endpoint.request, values), deadline)
        return Response(to_json(result, inf_nan_mode="null"), media_type="application/json")
    except HarkbackError as error:
        return http_errors.of_error(error)
    except Exception:
        log.exception("%s failed.", endpoint.path)
        return http_errors.fault(500, f"Harkback has a bug. {client.LOG} in the store's folder has the details.")
