"""The console's routes. Its files hold nothing of the store: the pages get that from the operations under /v1/."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from harkback.core.errors import InputError
from harkback.core.requests.types import ProjectName, parse
from harkback.service import http_errors
from harkback.service.console.sign_in import LINK_S, Passes

ROOT, LINK = "/console/", "/console-link"
"""What is under the first needs no token. The second is the owner's."""
STATIC = Path(__file__).parent / "static"

# `mimetypes` asks the Windows registry, which often calls a script plain text.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Invitation(BaseModel, extra="forbid", defer_build=True):
    project: ProjectName | None = None


def routes(passes: Passes, port: int, project_name: Callable[[str | None], str | None]) -> list[Route]:
    async def link(request: Request) -> Response:
        try:
            project = parse(_Invitation, dict(request.query_params)).project
        except InputError as error:
            return http_errors.of_error(error)
        code = passes.invite(project_name(project))
        # A browser sends a fragment to no server, so it is in no log and no Referer.
        return JSONResponse({"link": f"http://127.0.0.1:{port}{ROOT}#code={code}", "lasts_s": LINK_S})

    async def sign_in(request: Request) -> Response:
        if redeemed := passes.redeem(request.headers.get("x-code", "").encode()):
            return JSONResponse({"token": redeemed[0], "project": redeemed[1]}, headers=_HEADERS)
        return http_errors.fault(401, "The link is old or has been used. `harkback ui` makes another.")

    async def sign_out(request: Request) -> Response:
        passes.revoke(request.headers.get("x-token", "").encode())
        return JSONResponse({})

    return [
        Route(LINK, link, methods=["POST"]),
        Route(f"{ROOT}sign-in", sign_in, methods=["POST"]),
        Route(f"{ROOT}sign-out", sign_out, methods=["POST"]),
        Route(ROOT + "{name:path}", _file),
        Route("/", RedirectResponse(ROOT)),
    ]


async def _file(request: Request) -> Response:
    name = request.path_params["name"] or "index.html"
    if (content := _files().get(name)) is None:
        return http_errors.fault(404, "The console has no such file.")
    return Response(content, headers=_HEADERS, media_type=_TYPES[Path(name).suffix])


@cache
def _files() -> dict[str, bytes]:
    return {
        path.relative_to(STATIC).as_posix(): path.read_bytes() for path in STATIC.rglob("*") if path.suffix in _TYPES
    }
