"""What every public method does at the edge: validate what comes in, and translate what goes wrong."""

from collections.abc import Callable, Iterable, Mapping
from datetime import date
from functools import wraps
from json import JSONDecodeError
from os import PathLike
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import apsw
from pydantic import BaseModel

from harkback.core.errors import InputError
from harkback.core.requests.types import Model, Name, ProjectName, parse
from harkback.core.settings import Settings
from harkback.indexing.storage.files import damaged, translate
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


Owner = TypeVar("Owner", bound=StoreBase)
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class CallContext(BaseModel, defer_build=True):
    project: ProjectName | None = None
    session: Name | None = None
    parent: Name | None = None
    source: Name = "library"


def public(method: Callable[Concatenate[Owner, Arguments], Result]) -> Callable[Concatenate[Owner, Arguments], Result]:
    @wraps(method)
    def translating(owner: Owner, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            owner.engine.db.follow_file()
            return method(owner, *args, **kwargs)
        except (apsw.Error, OSError, UnicodeDecodeError, JSONDecodeError) as error:
            # Garbled values, and what sqlite-vec makes of a bad page, do not arrive as corruption.
            if isinstance(error, apsw.SQLError | ValueError) and (faults := owner.engine.db.faults()):
                raise damaged(owner.home, faults[0]) from error
            if isinstance(error, ValueError):
                raise
            raise translate(error, owner.home) from error

    return translating


def request(model: type[Model], arguments: Mapping[str, Any]) -> Model:
    """Validate those of a method's arguments that the model has. None means the default."""
    fields = model.__pydantic_fields__
    return parse(model, {name: value for name, value in arguments.items() if value is not None and name in fields})


def each(model: type[Model], items: Iterable[Any], defaults: Mapping[str, Any]) -> list[Model]:
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise InputError(f"Expected a list of items, not {type(items).__name__}.")
    parsed = []
    for number, item in enumerate(items, start=1):
        try:
            if isinstance(item, Mapping):
                item = {**defaults, **{name: value for name, value in item.items() if value is not None}}
            parsed.append(parse(model, item))
        except InputError as error:
            raise InputError(f"Item {number}: {error}. Nothing was written.") from None
    return parsed
