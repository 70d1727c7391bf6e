"""The model's tools are described once, and serve DeepSeek Harness and MCP alike.

They see one project and your user-wide records. The host sets the project, and the model cannot. Before a write is
judged, the latest lines of the transcript are captured, so that what you have just said counts. The MCP server knows
its session in Claude Code and Codex; in other MCP clients the `session` scope is refused. Searches rerank unless `deep`
is false, and `memory_get` gives 8,000 characters at a time.

Claude Code keeps `memory_search` and `memory_remember` loaded, and looks the others up on demand. It and Codex do not
wait for MCP servers, so their first request may go out without the tools. Recall does not depend on them.

With `approval_ask_in_turn`, a write that must wait is put to you at once: as a question in DeepSeek Harness, and as an
elicitation in MCP clients that have them. After `approval_asks_per_hour` questions, or without an answer, it waits in
the queue. Your answer travels with the owner's token. Over MCP's HTTP transport it is taken from the client that was
asked.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints

from pydantic import BaseModel

from harkback.core.errors import InputError, RefusedError
from harkback.core.records import Record
from harkback.core.requests.types import parse
from harkback.store import Store


@dataclass(frozen=True, slots=True)
class Caller:
    """Where a call comes from. The host says so, never the model."""

    project: str
    source: str
    session: str | None = None
    """Not every MCP client says it."""


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    pending: Record | None = None
    """A write that waits for approval, and that the user may be asked about in the turn."""


class Arguments(BaseModel, extra="forbid", defer_build=True):
    """The base of a tool's arguments."""


Handler = TypeVar("Handler", bound=Callable[[Store, Caller, Any], Reply])


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]
    writes: bool
    destroys: bool
    """It can take away or replace what is in force, though that can be undone."""
    essential: bool
    """A host that looks tools up on demand should keep this one before its model."""
    handler: Callable[[Store, Caller, Any], Reply]


TOOLS: dict[str, Tool] = {}


def tool(*, writes: bool = False, destroys: bool = False, essential: bool = False) -> Callable[[Handler], Handler]:
    """Register `handler(store, caller, arguments)`. Its name and docstring are what the model reads."""

    def register(handler: Handler) -> Handler:
        description = " ".join((inspect.getdoc(handler) or "").split())
        name = handler.__name__
        TOOLS[name] = Tool(
            name, description, get_type_hints(handler)["arguments"], writes, destroys, essential, handler
        )
        return handler

    return register


def run(store: Store, caller: Caller, name: str, arguments: Any) -> Reply:
    if name not in TOOLS:
        raise InputError(f"name: {name[:60]!r} is not a tool. There are {', '.join(TOOLS)}.")
    if not store.settings.enabled:
        raise RefusedError("The user has switched memory off.")
    return TOOLS[name].handler(store, caller, parse(TOOLS[name].arguments, arguments))


def described() -> list[dict[str, Any]]:
    """Each tool as JSON, with a schema plain enough for every model provider."""
    return [
        {
            "name": name,
            "description": each.description,
            "parameters": _schema(each.arguments),
            "writes": each.writes,
            "destroys": each.destroys,
            "essential": each.essential,
        }
        for name, each in TOOLS.items()
    ]


def _schema(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema()
    for field in schema["properties"].values():
        field.update(next((form for form in field.pop("anyOf", ()) if form != {"type": "null"}), {}))
        for noise in ("title", "maxLength", *(["default"] if field.get("default") in (None, []) else [])):
            field.pop(noise, None)
    return {name: value for name, value in schema.items() if name not in ("title", "description")}
