"""Who may ask what. Every request passes here first.

- The owner's token reaches everything: `POST /v1/NAME`, `POST /stop`, and `GET /metrics`, which gives Prometheus the
  request times by path and status, the records, the waiting passages and the memory in use.
- The adapters' token reaches only `POST /adapter/...` and `/mcp`, and so no approval, settings or history.
- `GET /console/`, `/openapi.json`, `/health` and `/hello` need no token.

Before an adapter or the CLI sends a token or a prompt, it sends a random text to `/hello?TEXT`. The listener must
answer with the HMAC-SHA256 of `PORT TEXT` under the adapters' token, and the request then uses the same connection.
"""

import hmac
from dataclasses import dataclass

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from harkback.service.console import site
from harkback.service.console.sign_in import Passes
from harkback.service.http_errors import fault

OPEN_PATHS = ("/", "/console", "/hello", "/health", "/openapi.json")
"""These need no token, and tell nothing of the store."""
ADAPTER_PATHS = ("/adapter/", "/mcp")


@dataclass(frozen=True, slots=True)
class Keys:
    port: int
    owner: str
    adapter: str


class Gate:
    def __init__(self, app: ASGIApp, keys: Keys, passes: Passes) -> None:
        self._app, self._passes = app, passes
        self._owner, self._adapter = keys.owner.encode(), keys.adapter.encode()
        self._hosts = {f"{name}:{keys.port}".encode() for name in ("127.0.0.1", "localhost")}
        self._origins = {None, *(b"http://" + host for host in self._hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope["path"], dict(scope["headers"])) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, path: str, headers: dict[bytes, bytes]) -> Response | None:
        # A web page can reach loopback, directly or through a name of its own that it points here.
        if headers.get(b"host", b"").lower() not in self._hosts:
            return fault(403, "Host: must be 127.0.0.1 or localhost, with the service's port.")
        if headers.get(b"origin") not in self._origins:
            return fault(403, "Origin: only the service's own pages may call it.")
        if path in OPEN_PATHS or path.startswith(site.ROOT):
            return None
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        token = token.strip() if scheme.lower() == b"bearer" else b""
        if hmac.compare_digest(token, self._owner):
            return None
        if path.startswith("/v1/") and self._passes.admits(token):
            return None
        if not hmac.compare_digest(token, self._adapter):
            message = "Authorization: send `Bearer` and the token in the store's file owner.token."
            return fault(401, message, headers={"WWW-Authenticate": "Bearer"})
        if not path.startswith(ADAPTER_PATHS):
            return fault(403, "Authorization: the adapters' token reaches only host events and the model's tools.")
        return None
