"""How an error travels over HTTP."""

import json
from collections.abc import Mapping

from starlette.responses import Response

from harkback.core.errors import HarkbackError, InputError, NotFoundError, RefusedError

MEANINGS = {
    400: "The body is not JSON.",
    401: "The token is missing or wrong.",
    403: "The token does not reach this, or the Host or Origin is foreign.",
    404: "Nothing has that id.",
    409: "A rule forbids the request.",
    413: "The body is too large.",
    422: "A field is not usable. The message names it.",
    503: "The store or a model cannot be used.",
}
SCHEMA = {
    "type": "object",
    "required": ["error", "message"],
    "properties": {"error": {"type": "string"}, "message": {"type": "string"}},
}
_STATUSES = ((NotFoundError, 404), (RefusedError, 409), (InputError, 422), (HarkbackError, 503))


def fault(status: int, message: str, kind: str = "HttpError", headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps({"error": kind, "message": message}), status, headers, "application/json")


def of_error(error: HarkbackError) -> Response:
    status = next(status for kind, status in _STATUSES if isinstance(error, kind))
    return fault(status, str(error), type(error).__name__)
