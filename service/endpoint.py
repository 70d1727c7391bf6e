"""A path of the service that takes JSON by POST."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel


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
