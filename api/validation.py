"""What every public method does at the edge: validate what comes in, and translate what goes wrong."""

from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import date
from functools import wraps
from inspect import signature
from json import JSONDecodeError
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, cast

from harkback.core.errors import InputError
from harkback.core.requests.types import Model, Request, parse
from harkback.core.settings import Settings
from harkback.indexing.storage.errors import FAILURES, GARBLED, damaged, translate
from harkback.memory.engine import Engine

Project = str | PathLike[str] | None
When = date | str | None


class StoreBase:
    """A group of the store's methods."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        """The parts behind the store. They are no part of the public contract."""

    @property
    def home(self) -> Path:
        return self.engine.home

    @property
    def settings(self) -> Settings:
        return self.engine.settings()


Method = TypeVar("Method", bound=Callable[..., Any])

PUBLIC: dict[str, tuple[Callable[..., Any], type[Request]]] = {}
"""Each operation's method and request model, by its name."""


def public(model: type[Request] = Request, *, name: str = "", but: Collection[str] = ()) -> Callable[[Method], Method]:
    """Make a method of the store an operation. The model has all its arguments, `but` those that JSON cannot hold."""

    def declare(method: Method) -> Method:
        arguments = {*signature(method).parameters} - {"self", *but}
        # An interface may name itself to an operation that keeps no history.
        if odd := (arguments ^ {*model.__pydantic_fields__}) - ({"source"} - arguments):
            raise TypeError(f"{method.__name__} and {model.__name__} do not both have: {', '.join(sorted(odd))}")
        PUBLIC[name or method.__name__] = method, model
        return cast(Method, _translating(method))

    return declare


def _translating(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def translating(owner: StoreBase, /, *args: Any, **kwargs: Any) -> Any:
        try:
            owner.engine.db.follow_file()
            return method(owner, *args, **kwargs)
        except (*FAILURES, UnicodeDecodeError, JSONDecodeError) as error:
            if isinstance(error, GARBLED) and (faults := owner.engine.db.faults()):
                raise damaged(owner.home, faults[0]) from error
            if isinstance(error, ValueError):
                raise
            raise translate(error, owner.home) from error

    return translating


def request(model: type[Model], arguments: Mapping[str, Any], *, but: Collection[str] = ()) -> Model:
    """Validate a method's arguments, `but` those that it checks itself. None means the default."""
    skipped = ("self", *but)
    return parse(model, {name: value for name, value in arguments.items() if value is not None and name not in skipped})


def each(model: type[Model], items: Iterable[Any], defaults: Mapping[str, Any]) -> list[Model]:
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise InputError(f"Expected a list of items, not {type(items).__name__}.")
    parsed = []
    for number, item in enumerate(items, start=1):
        try:
            if defaults and isinstance(item, model):
                item = {name: getattr(item, name) for name in item.model_fields_set}
            if isinstance(item, Mapping):
                item = {**defaults, **{name: value for name, value in item.items() if value is not None}}
            parsed.append(parse(model, item))
        except InputError as error:
            raise InputError(f"Item {number}: {error}. Nothing was written.") from None
    return parsed
