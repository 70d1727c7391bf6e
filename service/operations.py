"""What can be asked of a store from outside Python: each of its public methods, for the CLI, HTTP and the console."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Any

from pydantic_core import to_jsonable_python

from harkback.core.requests.admin import ExportRequest
from harkback.core.requests.change import Answer
from harkback.core.requests.types import Request, parse
from harkback.store import Store
from harkback.validation import PUBLIC


@dataclass(frozen=True, slots=True)
class Operation:
    summary: str
    request: type[Request]
    result: Any
    """The type that the handler returns."""
    handler: Callable[[Store, Any], Any]

    def __call__(self, store: Store, arguments: Any) -> Any:
        """JSON in, JSON out."""
        return to_jsonable_python(self.handler(store, parse(self.request, arguments)))


@dataclass(frozen=True, slots=True)
class Export:
    records: int
    text: str


def of_method(method: Callable[..., Any], model: type[Request]) -> Operation:
    described = signature(method)
    taken = described.parameters.keys() & model.model_fields.keys()
    required = {name for name in taken if described.parameters[name].default is described.empty}
    defaults = {"source": "http"} if "source" in taken else {}

    def handler(store: Store, request: Request) -> Any:
        # What was left out stays left out, as a memory that is written again keeps those fields.
        given = {name: getattr(request, name) for name in required | (taken & request.model_fields_set)}
        return getattr(store, method.__name__)(**defaults | given)

    return Operation(method.__doc__ or "", model, described.return_annotation, handler)


def _export(store: Store, request: ExportRequest) -> Export:
    pieces: list[str] = []
    return Export(store.export(pieces.append, **dict(request)), "".join(pieces))


def _answer(store: Store, request: Answer) -> str:
    (store.approve if request.approved else store.reject)([request.id], source=request.source)
    return f"The user {'approved' if request.approved else 'rejected'} {request.id}."


OPERATIONS = {name: of_method(*declared) for name, declared in PUBLIC.items()} | {
    "export": Operation("The store, or one project, as JSON Lines or Markdown.", ExportRequest, Export, _export),
    "answer": Operation(
        "Settle a write that the user was asked about in the turn, and say what to tell the model.",
        Answer,
        str,
        _answer,
    ),
}
