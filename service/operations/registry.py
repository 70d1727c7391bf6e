"""An operation is described once, and serves the CLI, HTTP and the console alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints

from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python

from harkback.core.requests.types import Name, parse
from harkback.store import Store

Handler = TypeVar("Handler", bound=Callable[[Store, Any], Any])


class Request(BaseModel, extra="forbid", defer_build=True):
    """An operation's arguments."""


class Sourced(Request):
    source: Name = Field(default="http", description="The interface that asks, for the history.")


class ById(Request):
    id: Name = Field(description="A record's id.")


@dataclass(frozen=True, slots=True)
class Operation:
    name: str
    summary: str
    request: type[BaseModel]
    result: Any
    """The type that the handler returns."""
    handler: Callable[[Store, Any], Any]

    def __call__(self, store: Store, arguments: Any) -> Any:
        """JSON in, JSON out."""
        return to_jsonable_python(self.handler(store, parse(self.request, arguments)))


OPERATIONS: dict[str, Operation] = {}


def operation(*, name: str | None = None) -> Callable[[Handler], Handler]:
    """Register `handler(store, request)`. Its annotations and docstring are the operation's description."""

    def register(handler: Handler) -> Handler:
        hints = get_type_hints(handler)
        key = name or handler.__name__
        OPERATIONS[key] = Operation(key, handler.__doc__ or "", hints["request"], hints["return"], handler)
        return handler

    return register
